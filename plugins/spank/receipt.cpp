#include "spank/receipt.hpp"

#include "base/text.hpp"
#include "spank/job_files.hpp"
#include "spank/job_status.hpp"
#include "state/warning.hpp"

#include <unistd.h>

#include <array>

#include "slurm/slurm.hpp"

namespace slices {

void log_receipt(spank_t spank) {
    std::uint32_t step = 0;
    std::array<char, 16> choice{};
    if (spank_context() != S_CTX_REMOTE ||
        spank_get_item(spank, S_JOB_STEPID, &step) != ESPANK_SUCCESS ||
        step != SLURM_BATCH_SCRIPT) {
        return;
    }
    // The leader of a heterogeneous job may be on a node of the site's own.
    if (access(agent_socket(job_id_of(spank)).c_str(), F_OK) != 0 &&
        spank_getenv(spank, "SLURM_HET_SIZE", choice.data(), choice.size()) != ESPANK_SUCCESS) {
        return;
    }
    spank_getenv(spank, "SLURM_SLICES_RECEIPT", choice.data(), choice.size());
    const JobId id = job_id_of(spank);
    auto job = lower(choice.data()) != "off" ? load_job_status(id) : std::nullopt;
    if (!job || job->is_requeued ||
        (job->is_interrupted() && job->is_requeueable && job->is_running)) {
        return;
    }
    std::erase(job->histories, JobHistory());
    if (job->histories.empty()) {
        return;
    }
    // Components run for the same time.
    JobHistory& whole = job->histories.front();
    for (JobHistory& history : job->histories) {
        history.close(std::nullopt, wall_clock(), "");
        if (&history != &whole) {
            whole.chips.add(history.chips);
            whole.cost = history.cost ? whole.cost.value_or(0) + *history.cost : whole.cost;
        }
    }
    dprintf(STDERR_FILENO, "slices: job %u %s; see sslice job %u\n", id, summary_of(whole).c_str(),
            id);
}

} // namespace slices
