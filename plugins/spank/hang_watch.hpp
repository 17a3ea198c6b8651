// The parts of slices-job-agent that notice a hang. Each `advance` is called about once a second.
#pragma once

#include "base/time.hpp"
#include "model/slice.hpp"
#include "node/output_watch.hpp"

#include <map>

namespace slices {

/// The agent reads slurm.conf only when it first needs the controller.
void start_libslurm_once();

/// The agent on the batch host tells the controller when the job has had no output for its stall=.
/// Agents on other hosts tell that agent of output that they see, so the controller hears nothing
/// of a job that works. A busy chip counts as output.
class StallWatch {
public:
    /// It does nothing if `stall_after` is 0.
    StallWatch(JobId job, uid_t user, Seconds stall_after)
        : job_(job), stall_after_(stall_after), output_(job, user) {}

    /// `message` is what the agent has just received, if anything.
    void advance(std::string_view message, bool has_busy_chips);

private:
    /// Unlike the wall clock, it is never set.
    using Clock = std::chrono::steady_clock;

    void tell_batch_host();

    JobId job_;
    Seconds stall_after_;
    OutputWatch output_;
    Clock::time_point next_look_;
    Clock::time_point last_output_ = Clock::now();
    Clock::time_point next_message_;
    bool has_busy_chips_ = false; ///< Since the last look.
    bool has_news_ = false;       ///< For the batch host.
    JobId leader_ = 0;
    std::string batch_host_;
};

/// Kills a step that goes on for some time after one of its tasks on this host has failed.
class FailedSteps {
public:
    explicit FailedSteps(JobId job) : job_(job) {}

    void advance();

private:
    JobId job_;
    std::streamoff read_ = 0;
    std::map<std::uint32_t, Time> due_; ///< By step.
};

} // namespace slices
