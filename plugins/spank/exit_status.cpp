#include "spank/exit_status.hpp"

#include "base/text.hpp"
#include "common/libslurm.hpp"
#include "lifecycle/record.hpp"
#include "spank/client.hpp"

#include <cstdio>
#include <cstdlib>

namespace slices {
namespace {

std::uint32_t own_job = 0;

} // namespace

void note_job(spank_t spank) {
    // A batch script goes down with its slice, so its steps need not ask.
    const bool is_in_script = std::getenv("SLURMD_NODENAME") != nullptr;
    if (!is_in_script && meets_a_layout()) {
        spank_get_item(spank, S_JOB_ID, &own_job);
    }
}

void fail_if_slice_was_lost() {
    job_info_msg_t* found = nullptr;
    if (own_job == 0 || slurm_load_job(&found, own_job, SHOW_ALL) != SLURM_SUCCESS) {
        return;
    }
    const bool was_lost =
        found->record_count > 0 && (found->job_array->job_state & JOB_STATE_BASE) == JOB_NODE_FAIL;
    const auto record =
        was_lost ? JobRecord::find_in(text_of(found->job_array->admin_comment)) : std::nullopt;
    slurm_free_job_info_msg(found);
    if (record && !record->lost.empty()) {
        // The controller has sent this too, but srun may have left before it came.
        slurm_error("job %u has ended: %s", own_job, printable(record->lost).c_str());
    }
    if (was_lost) {
        // At exit, so that srun and the other plugins have cleaned up.
        std::atexit([] {
            std::fflush(nullptr);
            std::_Exit(EXIT_FAILURE);
        });
    }
}

} // namespace slices
