#include "slurm/guard.hpp"

#include "slurm/controller/controller_state.hpp"
#include "slurm/controller/jobs.hpp"
#include "slurm/controller/usage_recorder.hpp"

namespace slices {
namespace {

/// A meter that restarts can make up for time in which nothing changed, but not for jobs and slices
/// that have gone. So news is saved about as soon as Slurm saves its own.
constexpr Seconds news_save_interval{5};
constexpr Seconds quiet_interval{60};

/// `rank` is the host's place among the job's.
double chips_held(const job_record_t& job, uint32_t rank) {
    uint64_t chips = 0;
    for (const gres_state_t* gres : items_of<gres_state_t>(job.gres_list_alloc)) {
        const auto& held = *static_cast<const gres_job_state_t*>(gres->gres_data);
        if ((text_of(gres->gres_name) == "tpu" || text_of(gres->gres_name) == "gpu") &&
            held.gres_cnt_node_alloc != nullptr && rank < held.node_cnt) {
            chips += held.gres_cnt_node_alloc[rank];
        }
    }
    return static_cast<double>(chips);
}

/// A shared host is divided by its chips, or by its CPUs if it has none.
double hosts_held(const job_record_t& job, const Hosts& hosts, const NodeSet& set,
                  const Slice& slice) {
    if (has_tpu_layout(job)) {
        return static_cast<double>(slice.hosts.size());
    }
    const job_resources_t* resources = job.job_resrcs;
    if (resources == nullptr || resources->node_bitmap == nullptr || resources->cpus == nullptr) {
        return 0;
    }
    double held = 0;
    for (const HostIndex host : slice.hosts) {
        const int node = hosts.nodes_of(set)[host];
        if (bit_test(resources->node_bitmap, node) == 0) {
            continue;
        }
        const auto rank =
            static_cast<uint32_t>(bit_set_count_range(resources->node_bitmap, 0, node));
        held += set.chips_per_host > 0
                    ? chips_held(job, rank) / set.chips_per_host
                    : static_cast<double>(resources->cpus[rank]) / hosts.node(set, host).cpus;
    }
    return held;
}

std::vector<UsageShare> shares_of(const ControllerState& state) {
    std::vector<UsageShare> shares;
    for (const Pool& pool : state.table.pools()) {
        for (const Slice& slice : pool.slices) {
            std::vector<JobShare> jobs;
            for (const JobId id : slice.jobs) {
                if (const job_record_t* job = running_job(id);
                    job != nullptr && slice.state != Slice::State::deleting &&
                    !state.table.holds_back(id)) {
                    jobs.push_back({job->user_id, std::string(text_of(job->account)),
                                    hosts_held(*job, state.hosts, *pool.set, slice),
                                    from_time_t(job->start_time)});
                }
            }
            add_shares(shares, slice, *pool.set, jobs);
        }
    }
    return shares;
}

} // namespace

void UsageRecorder::look(const ControllerState* state, bool has_changed, Time now) {
    if (state == nullptr) {
        meter_.stop();
    } else if (has_changed || !meter_.is_running() ||
               std::chrono::abs(now - looked_at_) >= quiet_interval) {
        meter_.set(shares_of(*state), now);
        looked_at_ = now;
        has_news_ = true;
    }
}

void UsageRecorder::take_charge() {
    if (!std::exchange(is_in_charge_, true)) {
        // Better to leave time out than to count it twice.
        meter_.skip_to(store_.counted_until().value_or(wall_clock()));
    }
}

void UsageRecorder::stand_by() {
    meter_.stop();
    is_in_charge_ = false;
}

void UsageRecorder::save_if_due(Time now) {
    if (has_news_ && std::chrono::abs(now - saved_at_) >= news_save_interval) {
        save(now);
    }
}

std::string UsageRecorder::answer(std::string_view request, Time now) {
    request == save_meter_call ? save(now) : meter_.advance(now);
    return usage_lines(meter_.totals(), meter_.counted_until());
}

void UsageRecorder::save(Time now) {
    meter_.advance(now);
    saved_at_ = now;
    has_news_ = false;
    const auto saved = store_.save(meter_);
    const std::string trouble = saved ? "" : saved.error().message;
    if (std::exchange(trouble_, trouble) != trouble && !saved) {
        slurm_error("slices: usage is kept only in memory for now: %s", trouble.c_str());
    }
}

} // namespace slices
