// The inside of slurmctld, made to look the same in every release that we support.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "common/memory.hpp"

// NOLINTNEXTLINE(clang-diagnostic-keyword-macro)
#define operator operator_
extern "C" {
#include <src/slurmctld/slurmctld.h>

#include <src/slurmctld/agent.h>
#include <src/slurmctld/job_scheduler.h>
#include <src/slurmctld/locks.h>
#include <src/slurmctld/ping_nodes.h>
#include <src/slurmctld/state_save.h>
#if SLICES_SLURM_AT_LEAST(24, 11)
#include <src/interfaces/accounting_storage.h>
#include <src/interfaces/preempt.h>
#include <src/interfaces/select.h>
#include <src/stepmgr/srun_comm.h>
#else
#include <src/common/select.h>
#include <src/common/slurm_accounting_storage.h>
#include <src/common/slurm_topology.h>
#include <src/slurmctld/preempt.h>
#include <src/slurmctld/srun_comm.h>
#endif
}
#undef operator

// Clients load our plugins too, and have none of this data.
#pragma weak acct_db_conn
#pragma weak avail_node_bitmap
#pragma weak booting_node_bitmap
#pragma weak cg_node_bitmap
#pragma weak default_part_loc
#pragma weak idle_node_bitmap
#pragma weak job_list
#pragma weak last_job_update
#pragma weak last_node_update
#pragma weak node_record_count
#pragma weak node_record_table_ptr
#pragma weak rs_node_bitmap
#pragma weak share_node_bitmap
#pragma weak slurmctld_config
#pragma weak up_node_bitmap
#if SLICES_SLURM_AT_LEAST(24, 11)
#pragma weak power_down_node_bitmap
#pragma weak power_up_node_bitmap
#else
#pragma weak power_node_bitmap
#pragma weak switch_record_cnt
#endif

namespace slices::slurm {

/// What Slurm puts before "tpu:v5p:4" in a list of trackable resources.
inline constexpr std::string_view gres_prefix = SLICES_SLURM_AT_LEAST(24, 11) ? "gres/" : "gres:";

/// Whether job_modify has a fourth argument, for a message to the user.
inline constexpr bool modify_has_message = SLICES_SLURM_AT_LEAST(24, 11);

class Locks {
public:
    explicit Locks(slurmctld_lock_t levels) : levels_(levels) { lock_slurmctld(levels_); }
    Locks(const Locks&) = delete;
    ~Locks() { unlock_slurmctld(levels_); }

private:
    slurmctld_lock_t levels_;
};

inline void set_job_flag(job_record_t& job, uint32_t flag) {
#if SLICES_SLURM_AT_LEAST(24, 11)
    job_state_set_flag(&job, flag);
#else
    job.job_state |= flag;
#endif
}

/// Keeps Slurm's bitmaps of power states in step with a node's flags.
inline void index_power_state(const node_record_t& node) {
    const auto put = [&](bitstr_t* bitmap, bool member) {
        member ? bit_set(bitmap, node.index) : bit_clear(bitmap, node.index);
    };
    const bool is_down = IS_NODE_POWERED_DOWN((&node)) || IS_NODE_POWERING_DOWN((&node));
    put(booting_node_bitmap, IS_NODE_POWERING_UP((&node)));
#if SLICES_SLURM_AT_LEAST(24, 11)
    put(power_down_node_bitmap, is_down);
    put(power_up_node_bitmap, !is_down);
#else
    put(power_node_bitmap, is_down);
#endif
    last_node_update = time(nullptr);
}

/// Drops what Slurm learnt from a VM that is gone, its address above all.
inline void forget_vm(node_record_t& node) {
    set_node_comm_name(&node, node.name, node.name);
#if SLICES_SLURM_AT_LEAST(24, 11)
    node_mgr_reset_node_stats(&node);
    reset_node_instance(&node);
#endif
}

inline bool may_use(part_record_t& partition, uid_t user) {
    return validate_group(&partition, user) != 0;
}

/// While it lives, cons_tres pays no heed to the site's switches, which know nothing of our hosts.
/// From 24.11 on, topology/slices sees to that.
class IgnoreSwitches {
#if !SLICES_SLURM_AT_LEAST(24, 11)
public:
    IgnoreSwitches() : count_(std::exchange(switch_record_cnt, 0)) {}
    IgnoreSwitches(const IgnoreSwitches&) = delete;
    ~IgnoreSwitches() { switch_record_cnt = count_; }

private:
    int count_;
#endif
};

} // namespace slices::slurm
