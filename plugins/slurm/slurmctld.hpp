// slurmctld's headers and global data. Only files under plugins/slurm may include this one.
#pragma once

#include "slurm/memory.hpp"

// NOLINTNEXTLINE(clang-diagnostic-keyword-macro)
#define operator operator_
extern "C" {
#include <src/slurmctld/slurmctld.h>

#include <src/slurmctld/acct_policy.h>
#include <src/slurmctld/agent.h>
#include <src/slurmctld/job_scheduler.h>
#include <src/slurmctld/locks.h>
#include <src/slurmctld/node_scheduler.h>
#include <src/slurmctld/ping_nodes.h>
#include <src/slurmctld/reservation.h>
#include <src/slurmctld/state_save.h>
#if SLICES_SLURM_AT_LEAST(23, 11)
#include <src/interfaces/accounting_storage.h>
#include <src/interfaces/gres.h>
#include <src/interfaces/preempt.h>
#include <src/interfaces/select.h>
#include <src/interfaces/topology.h>
#else
#include <src/common/gres.h>
#include <src/common/select.h>
#include <src/common/slurm_accounting_storage.h>
#include <src/slurmctld/preempt.h>
#endif
#if SLICES_SLURM_AT_LEAST(24, 11)
#include <src/stepmgr/srun_comm.h>
#include <src/stepmgr/stepmgr.h>
#else
#include <src/slurmctld/srun_comm.h>
#endif
}
#undef operator

// Clients also load the select and topology plugins, and have none of this data. The loader binds
// data at once, so these references are weak. slurm/imports.hpp checks them in slurmctld.
#pragma weak acct_db_conn
#pragma weak avail_node_bitmap
#pragma weak booting_node_bitmap
#pragma weak cg_node_bitmap
#pragma weak default_part_loc
#pragma weak future_node_bitmap
#pragma weak idle_node_bitmap
#pragma weak job_list
#pragma weak last_job_update
#pragma weak last_node_update
#pragma weak node_record_count
#pragma weak node_record_table_ptr
#pragma weak part_list
#pragma weak rs_node_bitmap
#pragma weak share_node_bitmap
#pragma weak slurmctld_config
#pragma weak slurmctld_diag_stats
#pragma weak slurmctld_primary
#pragma weak slurmctld_tres_cnt
#pragma weak up_node_bitmap
#if SLICES_SLURM_AT_LEAST(24, 11)
#pragma weak power_down_node_bitmap
#pragma weak power_up_node_bitmap
#else
#pragma weak power_node_bitmap
#endif
