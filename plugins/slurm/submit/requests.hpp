// What job_submit's entry points call. They see Slurm's records only as incomplete types.
#pragma once

#include "base/result.hpp"
#include "slurm/plugin.hpp"

#include <optional>
#include <string>
#include <vector>

namespace slices {

/// Lines to show to the user.
using Messages = std::vector<std::string>;

/// Makes a new job's description agree with its layout, or refuses the job.
Result<Messages> submit(job_desc_msg_t& job_desc);

/// If the update comes from `sslice done`, marks the job as done and removes the request's comment.
Result<> mark_if_done(job_desc_msg_t& update, job_record_t& job, uid_t user);

/// The same for an agent's report of a stall.
Result<> note_if_stalled(job_desc_msg_t& update, job_record_t& job, uid_t user);

/// If the update is an agent's report of the job's chips, returns the code that refuses it. After
/// an update that succeeds, Slurm saves its state and schedules.
std::optional<int> take_chip_report(const job_desc_msg_t& update, const job_record_t& job,
                                    uid_t user, char** message);

/// If the job is a `UsageQuery`, puts the answer in `message` and returns the code that refuses it.
std::optional<int> answer_usage_query(const job_desc_msg_t& job_desc, uid_t user, char** message);

/// Refuses an update that would make a job contradict its layout. `Comment=layout=...` gives a
/// pending job another layout.
Result<Messages> modify(job_desc_msg_t& update, job_record_t& job, uid_t user);

/// Returns Slurm's code for `outcome`, and appends its text to `message` unless that is null.
int reply_with(const Result<Messages>& outcome, char** message);

} // namespace slices
