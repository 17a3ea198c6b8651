// job_submit/slices: resolves a job's layout, and refuses or sizes the job.
#include "base/text.hpp"
#include "common/guard.hpp"

#include "job_submit/modify.hpp"
#include "job_submit/submit.hpp"

SLICES_PLUGIN("job_submit/slices", "Layouts of TPU slices");

namespace {

using namespace slices;

/// Slurm shows `message` to the user whether or not the request succeeds.
int report(const Result<std::vector<std::string>>& outcome, int refusal, char** message) {
    std::vector<std::string> lines = outcome ? *outcome : std::vector{outcome.error().message};
    if (!outcome) {
        slurm_info("slices: refused: %s", printable(lines.front()).c_str());
    }
    if (message != nullptr && !lines.empty()) {
        if (*message != nullptr) {
            lines.insert(lines.begin(), *message);
        }
        assign(*message, join(lines, "\n"));
    }
    return outcome ? SLURM_SUCCESS : refusal;
}

} // namespace

SLICES_EXPORT int job_submit(job_desc_msg_t* request, uint32_t /*uid*/, char** message) {
    return guarded("job_submit", SLURM_ERROR, [&] {
        // Unlike most codes, this one does not make sbatch try again.
        return report(submit(*request), ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE, message);
    });
}

SLICES_EXPORT int job_modify(job_desc_msg_t* update, job_record_t* job, uint32_t /*uid*/,
                             char** message) {
    return guarded("job_modify", SLURM_ERROR, [&] {
        return report(modify(*update, *job), ESLURM_NOT_SUPPORTED,
                      slurm::modify_has_message ? message : nullptr);
    });
}
