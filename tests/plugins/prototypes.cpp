// Compiles only if our declarations agree with those in Slurm's headers. The declarations that are
// in Slurm's .c files are checked by tests/command/test_slurm_source.py.
#include "same_call.hpp"

#include "slurm/slurmctld.hpp"
#include "spank/spank.hpp"

// The headers that declare functions of Slurm's themselves. Two declarations with C linkage must
// agree, and these names show that Slurm's headers above have the other one.
static_assert(sizeof(&slurm_error) + sizeof(&slurm_info) + sizeof(&slurm_xfree) > 0);
#include "slurm/guard.hpp"
#include "slurm/workarounds/leaked_strings.hpp"

// From 24.11 on, the table of entry points is private to select.c.
#if !SLICES_SLURM_AT_LEAST(24, 11)
#include "select/select_interface.cpp" // NOLINT(bugprone-suspicious-include)

#define CHECK_AS(member, name)                                                                     \
    static_assert(is_same_call<decltype(&(name)), decltype(slurm_select_ops_t::member)>)
#define CHECK(member) CHECK_AS(member, select_p_##member)
#define CHECK_INFO(member) CHECK_AS(member, select_p_select_##member)

// clang-format off
CHECK(state_save); CHECK(state_restore); CHECK(node_init); CHECK(reconfigure);
CHECK(job_init); CHECK(job_test); CHECK(job_begin); CHECK(job_ready); CHECK(job_expand);
CHECK(job_resized); CHECK(job_fini); CHECK(job_suspend); CHECK(job_resume);
CHECK(step_pick_nodes); CHECK(step_start); CHECK(step_finish); CHECK(get_info_from_plugin);
CHECK_INFO(nodeinfo_pack); CHECK_INFO(nodeinfo_unpack); CHECK_INFO(nodeinfo_alloc);
CHECK_INFO(nodeinfo_free); CHECK_INFO(nodeinfo_set_all); CHECK_INFO(nodeinfo_set);
CHECK_INFO(nodeinfo_get); CHECK_INFO(jobinfo_alloc); CHECK_INFO(jobinfo_free);
CHECK_INFO(jobinfo_set); CHECK_INFO(jobinfo_get); CHECK_INFO(jobinfo_copy);
CHECK_INFO(jobinfo_pack); CHECK_INFO(jobinfo_unpack);
#if !SLICES_SLURM_AT_LEAST(23, 11)
CHECK(job_signal); CHECK(update_node_config); CHECK(resv_test);
CHECK_INFO(jobinfo_sprint); CHECK_INFO(jobinfo_xstrdup);
#endif
// clang-format on
#endif
