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
#include <thread>

namespace slices {
namespace {

constexpr std::string_view chips_message = "chips ";

std::size_t host_count(const JobTopology& job) {
    std::size_t count = 0;
    for (const Slice& slice : job.slices) {
        count += slice.hosts.size();
    }
    return count;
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
    : job_(job), setup_(setup), gpus_(gpus_of_job()),
      plan_(setup.job.stall_after, setup.job.idle_notice, host_count(setup.job)),
      job_chips_(plan_) {}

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
        job_chips_.add(Fields::parse(message).text("host"), ChipUse::parse(message), elapsed());
    }
}

void ChipWatch::run() {
    const Slice& first = setup_.job.slices.front();
    const std::string first_host = setup_.name_of(first, first.hosts.front());
    HostChips own(plan_);
    for (;;) {
        std::this_thread::sleep_for(plan_.between_samples);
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
    for (std::uint32_t device = 0;
         device < chips * type.family->pci_functions_per_chip && all.duty.size() < chips;
         ++device) {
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
        all.duty.insert(all.duty.end(), more.duty.begin(), more.duty.end());
        all.memory = std::max(all.memory, more.memory);
    }
    all.duty.resize(std::min<std::size_t>(all.duty.size(), chips));
    return all;
}

void ChipWatch::tell_controller() {
    std::unique_lock lock(mutex_);
    const auto report = job_chips_.take_report(elapsed());
    lock.unlock();
    if (!report) {
        return;
    }
    start_libslurm_once();
    if (!send_comment(job_, std::string(chip_use_comment) + report->text())) {
        lock.lock();
        job_chips_.put_back(*report);
    } else if (!std::exchange(has_told_of_idling_, report->is_idle) && report->is_idle) {
        notify_job(job_,
                   fmt::format("slices: the chips of job {0} have been idle for {1}, and are paid "
                               "for all the same; scancel {0} frees them",
                               job_, elapsed_text(*plan_.idle_after)));
    }
}

} // namespace slices
