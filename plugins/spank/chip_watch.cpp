#include "spank/chip_watch.hpp"

#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "node/tpu_metrics.hpp"
#include "spank/agent_message.hpp"
#include "spank/hang_watch.hpp"
#include "spank/job_status.hpp"
#include "state/warning.hpp"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <sys/socket.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <thread>

namespace slices {
namespace {

constexpr std::string_view chips_message = "chips ";

struct JobHosts {
    std::string first;
    std::size_t count = 0;
    std::size_t own_rank = 0;
};

JobHosts hosts_of(JobId job, const HostSetup& setup) {
    const Slice& first = setup.job.slices.front();
    JobHosts hosts{setup.name_of(first, first.hosts.front())};
    for (const Slice& slice : setup.job.slices) {
        for (const HostIndex host : slice.hosts) {
            hosts.own_rank =
                setup.name_of(slice, host) == setup.name ? hosts.count : hosts.own_rank;
            ++hosts.count;
        }
    }
    // A job without a layout may have only a part of a slice.
    while (setup.job.layout.empty() && first.hosts.size() > 1) {
        start_libslurm_once();
        if (const auto status = load_job_status(job); status && status->hosts > 0) {
            return {status->batch_host, status->hosts, hosts.own_rank % status->hosts};
        }
        std::this_thread::sleep_for(std::chrono::minutes(1));
    }
    return hosts;
}

/// Slurm names them in the prolog's environment, which the agent inherits.
std::vector<std::uint32_t> gpus_of_job() {
    return parse_ranges(text_of(std::getenv("SLURM_JOB_GPUS")))
        .value_or(std::vector<std::uint32_t>());
}

bool is_listening(std::uint16_t port) {
    const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval timeout{.tv_sec = 1};
    setsockopt(probe.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

/// Each job on the host has a file that is named by its id.
bool is_only_job_on_host(JobId job) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(
             std::filesystem::path(agent_socket(job)).parent_path(), ignored)) {
        if (parse_number(entry.path().filename().native()).value_or(job) != job) {
            return false;
        }
    }
    return true;
}

} // namespace

ChipWatch::ChipWatch(JobId job, const HostSetup& setup)
    : job_(job), setup_(setup), gpus_(gpus_of_job()) {}

void ChipWatch::start() {
    if (setup_.slice()->type.has_tpus() || !gpus_.empty()) {
        std::thread([this] { run(); }).detach();
    }
}

Duration ChipWatch::elapsed() const {
    return std::chrono::floor<Duration>(std::chrono::steady_clock::now() - started_);
}

void ChipWatch::receive(std::string_view message) {
    if (message.starts_with(chips_message)) {
        const std::scoped_lock lock(mutex_);
        if (job_chips_) {
            job_chips_->add(Fields::parse(message).text("host"), ChipUse::parse(message),
                            elapsed());
        }
    }
}

void ChipWatch::run() {
    const auto [first_host, hosts, rank] = hosts_of(job_, setup_);
    const SamplingPlan plan(setup_.job.stall_after, setup_.job.idle_notice, hosts);
    HostChips own(plan, rank);
    {
        const std::scoped_lock lock(mutex_);
        job_chips_.emplace(plan);
    }
    // All agents start at once, and the first host's slurmd forks for each message.
    std::this_thread::sleep_for(between_messages_per_host * static_cast<std::int64_t>(rank) %
                                plan.between_samples);
    for (;;) {
        std::this_thread::sleep_for(plan.between_samples);
        const ChipSample sample = gpus_.empty() ? sample_tpus() : sample_gpus();
        if (sample.is_busy()) {
            is_active_ = true;
        }
        if (const auto use = own.add(sample, elapsed())) {
            const std::string message =
                fmt::format("{}host={} {}", chips_message, setup_.name, use->text());
            if (setup_.name == first_host) {
                receive(message);
            } else {
                start_libslurm_once();
                tell_agent(first_host, job_, message);
            }
        }
        if (setup_.name == first_host) {
            tell_controller();
        }
    }
}

ChipSample ChipWatch::sample_gpus() {
    if (!nvml_) {
        nvml_ = Nvml::open()
                    .map([](Nvml opened) { return std::optional(std::move(opened)); })
                    .value_or(std::nullopt);
    }
    return nvml_ ? nvml_->sample(gpus_) : ChipSample();
}

ChipSample ChipWatch::sample_tpus() const {
    // Nothing says whose a port is, and only a job with a layout has the whole host.
    if (setup_.job.layout.empty() && !is_only_job_on_host(job_)) {
        return {};
    }
    const SliceSpec& type = setup_.slice()->type;
    const std::uint32_t chips = type.machine->chips;
    ChipSample all;
    for (std::uint32_t device = 0; device < chips * type.family->pci_functions_per_chip; ++device) {
        const auto port = static_cast<std::uint16_t>(tpu_metrics_port + device);
        if (!is_listening(port)) {
            continue;
        }
        static void* const module = dlopen("libslices-tpu-metrics.so", RTLD_NOW);
        ChipSample more;
        if (module != nullptr) {
            reinterpret_cast<decltype(&slices_sample_tpus)>(dlsym(module, "slices_sample_tpus"))(
                port, &more);
        }
        if (more.duty.size() >= chips) {
            all = more;
            break;
        }
        all.is_partial = all.is_partial || more.duty.empty();
        all.duty.insert(all.duty.end(), more.duty.begin(), more.duty.end());
        all.memory = std::max(all.memory, more.memory);
    }
    // A chip may have two devices, and a process may answer on several ports.
    if (const auto answers = static_cast<double>(all.duty.size()); answers > chips) {
        all.duty.assign(chips, std::accumulate(all.duty.begin(), all.duty.end(), 0.0) / answers);
    }
    return all;
}

void ChipWatch::tell_controller() {
    std::unique_lock lock(mutex_);
    const auto report = job_chips_->take_report(elapsed());
    lock.unlock();
    if (!report) {
        return;
    }
    start_libslurm_once();
    if (!send_comment(job_, std::string(chip_use_comment) + report->text())) {
        lock.lock();
        job_chips_->put_back(*report);
    } else if (!std::exchange(has_told_of_idling_, report->is_idle) && report->is_idle) {
        // It names no scancel, which given this id might end a whole array.
        const auto status = load_job_status(job_);
        notify_job(
            status ? status->leader : job_,
            fmt::format(
                "slices: the chips of job {} have been idle for {}, and are paid for until it ends",
                job_, elapsed_text(*setup_.job.idle_notice)));
    }
}

} // namespace slices
