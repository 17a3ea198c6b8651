// job_submit/slices: resolves a job's layout, and refuses or sizes the job.
#include "slurm/guard.hpp"
#include "slurm/imports.hpp"
#include "slurm/submit/requests.hpp"
#include "slurm/workarounds/stale_errno.hpp"

#include <slurm/slurm_errno.h>

using namespace slices;

SLICES_PLUGIN("job_submit/slices", "Layouts of TPU slices");

SLICES_EXPORT int init() {
    return has_imports_in_slurmctld() ? SLURM_SUCCESS : SLURM_ERROR;
}

SLICES_EXPORT int fini() {
    return SLURM_SUCCESS;
}

SLICES_EXPORT int job_submit(job_desc_msg_t* job_desc, uint32_t uid, char** message) {
    return guarded(__func__, SLURM_ERROR, [&] {
        const auto answered = answer_usage_query(*job_desc, uid, message);
        return answered ? *answered : reply_with(submit(*job_desc), message);
    });
}

#if SLICES_SLURM_AT_LEAST(23, 11)
SLICES_EXPORT int job_modify(job_desc_msg_t* update, job_record_t* job, uint32_t uid,
                             char** message) {
#else
SLICES_EXPORT int job_modify(job_desc_msg_t* update, job_record_t* job, uint32_t uid) {
    char** const message = nullptr;
#endif
    const int result = guarded(__func__, SLURM_ERROR, [&] {
        if (const auto code = take_chip_report(*update, *job, uid, message)) {
            return *code;
        }
        const auto apply = [&] { return modify(*update, *job, uid); };
        const auto note_stall = [&] { return note_if_stalled(*update, *job, uid); };
        return reply_with(mark_if_done(*update, *job, uid).and_then(note_stall).and_then(apply),
                          message);
    });
    slurm::clear_errno_before_update();
    return result;
}
