// Admission: turns a submitted job into its partitions, size and GRES, or refuses it. Mistakes are
// caught here because a job that fails later has already had a slice created for it.
#pragma once

#include "model/pool.hpp"
#include "sched/node_kind.hpp"
#include "sched/node_needs.hpp"

#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace slices {

struct NodeRange {
    std::uint32_t least = 0;
    std::uint32_t most = 0;
};

struct Partition {
    std::string name;
    std::vector<const NodeSet*> sets; ///< Those that it has hosts of.
    bool has_other_nodes = false;
    bool takes_the_job = true; ///< As far as its state, groups and time limit tell.
    Seconds default_time{0};   ///< The limit of a job that names none; 0 if unlimited.
    /// Whether it is closed to some accounts or QOS. Slurm picks the job's after admission.
    bool is_selective = false;
    bool is_exclusive = false;
    NodeRange job_nodes{0, std::numeric_limits<std::uint32_t>::max()}; ///< MinNodes and MaxNodes.
    std::uint64_t max_memory_mib = std::numeric_limits<std::uint64_t>::max(); ///< MaxMemPerNode.
    /// Those of its nodes, or of the nodes that the job names. For a TPU layout they are filled in
    /// only if the job asks for CPUs, memory, disk or tasks.
    std::vector<NodeKind> kinds;
};

/// The options of a job that affect its layout.
struct Submission {
    std::string layout;
    std::optional<NodeRange> nodes;
    std::optional<std::uint32_t> tasks;
    std::optional<std::uint32_t> tasks_per_node;
    std::optional<Seconds> time_limit; ///< `forever` for UNLIMITED.
    std::optional<Seconds> time_min;
    std::vector<std::string> gres_per_node; ///< Each as NAME[:TYPE][:COUNT].
    std::vector<std::string> gres_per_job;
    std::vector<std::string> gres_per_task_or_socket;
    std::uint32_t gpus_per_task = 0;
    std::uint32_t tasks_per_gpu = 0;
    bool has_one_task_per_core = false;
    NodeNeeds needs;
    std::string constraint;
    std::vector<std::string> required_nodes;
    bool survives_lost_nodes = false; ///< --no-kill
    bool oversubscribes = false;
    bool is_exclusive = false;
    bool is_array = false;
    bool is_component = false; ///< Of a heterogeneous job.
    bool is_batch = true;
    bool is_one_step = false; ///< An srun, whose tasks are to share the chips.
    /// What the job names, or else the partition of each node set. For GPU and CPU layouts the
    /// site's own follow those, the default one first.
    std::vector<Partition> partitions;
    bool names_partitions = false;
    /// The sets among the job's partitions whose own limits keep it out.
    std::vector<std::string> closed_sets;
    /// Set if budgets are to be checked. Slurm gives a job its default account only later.
    std::optional<Payer> payer;
    std::string user_name;
};

/// A GPU layout's part of each of its nodes.
struct GpuShare {
    std::string type;       ///< As Slurm knows the model on those nodes.
    std::uint32_t cpus = 0; ///< 0 if the job's options leave no room for a share of them.
    std::uint64_t memory_mib = 0;
    /// Takes the place of `cpus` for a job that leaves some threads of each core unused. Given CPUs
    /// for each GPU, Slurm 22.05 picks too few cores for such a job, and then holds it.
    std::uint32_t cpus_per_task = 0;
};

struct Admission {
    Layout layout;                          ///< Resolved.
    std::optional<std::uint32_t> nodes;     ///< Empty where the job's own options are to decide.
    std::vector<std::string> partitions;    ///< Best first.
    std::vector<std::string> gres_per_node; ///< The job's own, and the chips.
    std::vector<std::string> messages;      ///< For the user.
    std::optional<GpuShare> share;
    std::optional<Seconds> time_limit; ///< Shorter than the job's own, as its --time-min allows.
    /// Slurm knows no size for our VMs' disks, so it must not see a --tmp that they can meet.
    bool meets_tmp_disk = false;
    /// Its --mem-per-cpu, for every CPU of a whole host, is more than the host has.
    bool takes_all_memory = false;
    /// Set for a range of slices, or if alternatives differ in their hosts. `nodes` is then the
    /// least.
    std::optional<std::uint32_t> most_nodes;
};

/// For a job whose layout names hardware.
Result<Admission> admit(const Config& config, const Layout& layout, const Submission& submission);

/// For a job with no layout, which must not end up waiting for hosts that only layouts can start.
/// The result has partitions only if they differ from the job's.
Result<Admission> admit_without_layout(const Submission& submission);

/// Whether the VMs of any of its partitions can last as long as the job may run.
Result<> admit_time_limit(const Submission& submission, const SourceLimits& limits);

/// The refusal of a job that only these sets could serve, though their limits keep it out.
tl::unexpected<Error> refuse_closed(const std::vector<std::string>& sets);

} // namespace slices
