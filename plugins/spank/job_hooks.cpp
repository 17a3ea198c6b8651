// A job's prolog and epilog on each of its hosts. They need hwloc and libcurl, which sbatch, srun
// and each step would load too if they were in the plugin, so it loads this module only for them.
//
// A host that cannot serve sets its own node down, and the controller then replaces its slice.
#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "common/names.hpp"
#include "host/chips.hpp"
#include "host/handover.hpp"
#include "host/host_briefing.hpp"
#include "spank/entry.hpp"
#include "spank/job_files.hpp"
#include "spank/metadata.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdlib>

#include "common/node_state.hpp"

namespace slices {
namespace {

namespace fs = std::filesystem;

/// A process takes some seconds to give its chips' memory back.
constexpr Seconds release_patience{10};

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

/// Keeps one job's epilog from cleaning up after another's prolog.
Descriptor lock_job_folder() {
    // Not the folder itself, which any user could open and lock.
    const fs::path file = fs::path(job_folder) / "lock";
    Descriptor lock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    flock(lock.get(), LOCK_EX);
    return lock;
}

Result<> give_up_host(const Error& cause) {
    slurm_init(nullptr);
    const std::string reason = std::string(host_fault_prefix) + cause.message;
    slurm_error("%s", reason.c_str());
    return set_node_down(variable("SLURMD_NODENAME"), reason);
}

/// Hosts must agree on the order, and one that hears nothing cannot know what the others heard. So
/// silence is a fault, and an answer is kept for the slice's later jobs.
Result<std::vector<HostIndex>> learn_workers(const HostBriefing& briefing) {
    const Slice* slice = briefing.slice();
    // The Cloud TPU API's workers take their nodes' names in order.
    if (slice == nullptr || slice->hosts.size() == 1 || !slice->addresses.empty()) {
        return briefing.worker_order("");
    }
    const fs::path kept = fs::path(job_folder) / ("workers-" + slice->id);
    if (const auto endpoints = read_file(kept)) {
        return briefing.worker_order(*endpoints);
    }
    const auto endpoints = worker_endpoints();
    if (!endpoints) {
        return pass_on(endpoints);
    }
    return publish_file(kept, *endpoints).map([&] { return briefing.worker_order(*endpoints); });
}

/// Other hosts may be the site's own, and are never cleaned or set down.
bool has_tpus(const HostBriefing& briefing) {
    return briefing.slice() != nullptr && briefing.slice()->type.is_tpu();
}

Result<> prolog(spank_t spank) {
    auto job = Briefing::parse(variable(briefing_variable));
    if (!job) {
        std::error_code ignored;
        fs::remove(briefing_file(spank), ignored);
        return {};
    }
    const Descriptor lock = lock_job_folder();
    HostBriefing briefing{.job = std::move(*job), .name = variable("SLURMD_NODENAME")};
    const auto workers = learn_workers(briefing);
    const auto host = inspect_host();
    if (!workers || (!host && has_tpus(briefing))) {
        return give_up_host(!workers ? workers.error() : host.error());
    }
    briefing.workers = *workers;
    briefing.learn(host.value_or(Inventory()));
    return publish_file(briefing_file(spank), briefing.text());
}

bool has_jobs() {
    return std::ranges::any_of(fs::directory_iterator(job_folder), [](const auto& entry) {
        return parse_number(entry.path().filename().native()).has_value();
    });
}

/// Of jobs that share a host, each answers for its own processes, and the last for everything.
Result<> clean_chips(spank_t spank) {
    const auto host = inspect_host();
    if (!host) {
        return pass_on(host);
    }
    std::vector<std::string> files;
    for (const Chip& chip : host->chips) {
        files.insert(files.end(), chip.device_files.begin(), chip.device_files.end());
    }
    uid_t user = 0;
    std::uint32_t job = 0;
    spank_get_item(spank, S_JOB_UID, &user);
    spank_get_item(spank, S_JOB_ID, &job);
    if (has_jobs()) {
        return release_files(files, user, release_patience, job);
    }
    return release_files(files, user, release_patience).and_then([] {
        return remove_stale_lock(libtpu_lock_file);
    });
}

Result<> epilog(spank_t spank) {
    const auto text = read_file(briefing_file(spank));
    if (!text) {
        return {};
    }
    const auto briefing = HostBriefing::parse(*text);
    const Descriptor lock = lock_job_folder();
    fs::remove(briefing_file(spank));
    const auto cleaned = briefing && !has_tpus(*briefing) ? Result<>() : clean_chips(spank);
    return cleaned ? cleaned : give_up_host(cleaned.error());
}

} // namespace
} // namespace slices

SLICES_EXPORT int slurm_spank_job_prolog(spank_t spank, int /*count*/, char** /*arguments*/) {
    return slices::run("job_prolog", [&] { return slices::prolog(spank); });
}

SLICES_EXPORT int slurm_spank_job_epilog(spank_t spank, int /*count*/, char** /*arguments*/) {
    return slices::run("job_epilog", [&] { return slices::epilog(spank); });
}
