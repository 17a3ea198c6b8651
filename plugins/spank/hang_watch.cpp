#include "spank/hang_watch.hpp"

#include "base/text.hpp"
#include "spank/agent_message.hpp"
#include "spank/job_status.hpp"
#include "state/warning.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <mutex>
#include <thread>

#include "slurm/libslurm.hpp"

namespace slices {
namespace {

constexpr std::string_view output_message = "output";

/// Other hosts tell of their output this many times in each stall=, so one message may be lost.
constexpr int messages_in_stall = 4;
constexpr int looks_in_stall = 10;
constexpr Duration most_between_looks = Seconds(30);

/// Time for the other tasks to fail by themselves, and to say why.
constexpr Seconds wait_for_other_tasks{30};

} // namespace

void start_libslurm_once() {
    static std::once_flag once;
    std::call_once(once, [] { slurm_init(nullptr); });
}

void StallWatch::advance(std::string_view message, bool has_busy_chips) {
    const Clock::time_point now = Clock::now();
    if (message == output_message) {
        last_output_ = now;
    }
    has_busy_chips_ = has_busy_chips_ || has_busy_chips;
    if (stall_after_ == Seconds(0) || now < next_look_) {
        return;
    }
    next_look_ = now + std::min(Duration(stall_after_) / looks_in_stall, most_between_looks);
    const Processes all = read_processes();
    const bool has_output = output_.has_new_output(all) || has_busy_chips_;
    has_busy_chips_ = false;
    const auto is_script = [&](const Process& each) { return is_stepd_of(each, job_, "batch"); };
    if (std::ranges::none_of(all, is_script)) {
        // If this is the batch host, its time counts from the start of the script.
        last_output_ = now;
        has_news_ = has_news_ || has_output;
        if (has_news_ && now >= next_message_) {
            has_news_ = false;
            next_message_ = now + Duration(stall_after_) / messages_in_stall;
            tell_batch_host();
        }
    } else if (has_output) {
        last_output_ = now;
    } else if (now - last_output_ >= stall_after_) {
        start_libslurm_once();
        send_comment(job_, std::string(stalled_comment));
        // The report is repeated, as a controller that restarts forgets it.
        next_look_ = now + most_between_looks;
    }
}

void StallWatch::tell_batch_host() {
    start_libslurm_once();
    if (batch_host_.empty()) {
        const auto own = load_job_status(job_);
        const auto leader = own && own->leader != job_ ? load_job_status(own->leader) : own;
        if (!leader) {
            return;
        }
        leader_ = leader->leader;
        batch_host_ = leader->batch_host;
    }
    // A dead host would keep the agent from passing on a warning.
    std::thread(tell_agent, batch_host_, leader_, std::string(output_message)).detach();
}

void FailedSteps::advance() {
    std::ifstream file(failed_steps_file(job_));
    file.seekg(read_);
    for (std::string line; std::getline(file, line) && !file.eof(); read_ = file.tellg()) {
        if (const auto step = parse_number(line)) {
            due_.try_emplace(*step, wall_clock() + wait_for_other_tasks);
        }
    }
    std::erase_if(due_, [&](const auto& entry) {
        if (wall_clock() < entry.second) {
            return false;
        }
        start_libslurm_once();
        // The tasks of a job that has been warned may be saving its work.
        if (const auto job = load_job_status(job_);
            job && !job->record.warned && !job->is_preempted) {
            kill_step(job->leader, entry.first,
                      fmt::format("slices: a task of step {} failed {} seconds ago, so its other "
                                  "tasks are killed; srun --kill-on-bad-exit=0 lets them run on",
                                  entry.first, wait_for_other_tasks.count()));
        }
        return true;
    });
}

} // namespace slices
