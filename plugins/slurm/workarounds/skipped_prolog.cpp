#include "slurm/workarounds/skipped_prolog.hpp"

#include "base/time.hpp"

#include <map>

#include "slurm/slurmctld.hpp"

namespace slices::slurm {
namespace {

constexpr bool is_affected = !SLICES_SLURM_AT_LEAST(23, 2);
constexpr time_t seconds_between_scans = 2;
constexpr Duration until_second_prolog = Seconds(seconds_between_scans) + Duration(300);

/// Longer than any site lets a credential live.
constexpr Seconds remembered_for = std::chrono::hours(1);

struct Restart {
    Time allowed;
    std::optional<Time> prolog_sent;
};

/// By job. Never destroyed, since our thread runs until the process ends.
auto& restarts() {
    static auto& all = *new std::map<uint32_t, Restart>;
    return all;
}

bool serves_another_job(const node_record_t& node, const job_record_t& job, bool is_counted) {
    return node.boot_time <= job.details->submit_time &&
           (node.run_job_cnt + node.comp_job_cnt + node.sus_job_cnt > (is_counted ? 1 : 0) ||
            time(nullptr) - node.last_busy < seconds_between_scans);
}

} // namespace

void note_early_restart(const job_record_t& job) {
    if (is_affected) {
        const Time now = wall_clock();
        std::erase_if(restarts(),
                      [&](const auto& each) { return now - each.second.allowed > remembered_for; });
        restarts()[job.job_id] = {now};
    }
}

bool may_skip_prolog(const job_record_t& job, bool is_counted) {
    // A controller that has just started knows only the count of restarts.
    if (!is_affected || (job.restart_cnt == 0 && !restarts().contains(job.job_id))) {
        return false;
    }
    for (int index = 0; index < node_record_count; ++index) {
        if (bit_test(job.node_bitmap, index) != 0 &&
            serves_another_job(*node_record_table_ptr[index], job, is_counted)) {
            return true;
        }
    }
    return false;
}

bool send_prolog_ahead(job_record_t& job) {
    if (!may_skip_prolog(job, true)) {
        return false;
    }
    Restart& restart = restarts().try_emplace(job.job_id, Restart{wall_clock()}).first->second;
    if (restart.prolog_sent >= Time(Seconds(job.start_time))) {
        return false;
    }
    restart.prolog_sent = wall_clock();
    // With PrologFlags=Contain it starts a step, which needs addresses and is made again later.
    set_job_alias_list(&job);
    launch_prolog(&job);
    delete_step_records(&job);
    return true;
}

bool awaits_second_prolog(const job_record_t& job) {
    const auto restart = restarts().find(job.job_id);
    return restart != restarts().end() && restart->second.prolog_sent &&
           std::chrono::abs(wall_clock() - *restart->second.prolog_sent) < until_second_prolog;
}

} // namespace slices::slurm
