// Slurm's internal headers as C++. Include it after every other header: Slurm's define macros
// with common names.
#pragma once

#include <config.h>
#include <slurm/slurm_version.h>

#define SLICES_SLURM_AT_LEAST(year, month)                                                         \
    (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))
#define SLICES_SLURM_IS(year, month)                                                               \
    ((SLURM_VERSION_NUMBER & ~0xff) == SLURM_VERSION_NUM(year, month, 0))

#if !SLICES_SLURM_IS(22, 5) && !SLICES_SLURM_IS(24, 11)
#error "slurm-slices knows the plugin interfaces of Slurm 22.05 and 24.11 only"
#endif

// One of Slurm's structures has a member of this name.
// NOLINTNEXTLINE(clang-diagnostic-keyword-macro)
#define operator operator_
extern "C" {
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include <src/common/bitstring.h>
#include <src/common/hostlist.h>
#include <src/common/list.h>
#include <src/common/log.h>
#include <src/common/node_conf.h>
#include <src/common/pack.h>
#include <src/common/read_config.h>
#include <src/common/slurm_protocol_defs.h>
#include <src/common/xmalloc.h>
#include <src/common/xstring.h>
}
#undef operator

#define SLICES_EXPORT extern "C" __attribute__((visibility("default")))

/// The symbols by which Slurm knows a plugin.
#define SLICES_PLUGIN(type, name)                                                                  \
    SLICES_EXPORT const char plugin_type[] = type;                                                 \
    SLICES_EXPORT const char plugin_name[] = name;                                                 \
    SLICES_EXPORT const uint32_t plugin_version = SLURM_VERSION_NUMBER
