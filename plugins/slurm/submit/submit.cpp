#include "base/slurm_text.hpp"
#include "sched/submit_rules.hpp"
#include "slurm/names.hpp"

#include "slurm/controller/controller.hpp"
#include "slurm/submit/layout_field.hpp"
#include "slurm/submit/partitions.hpp"
#include "slurm/submit/read_job_desc.hpp"
#include "slurm/submit/requests.hpp"
#include "slurm/submit/write_job_desc.hpp"
#include "slurm/workarounds/guessed_task_count.hpp"

namespace slices {
namespace {

/// Removes whatever the client sent in the places that only the controller may fill.
void clear_controller_fields(job_desc_msg_t& job_desc) {
    if (job_desc.admin_comment != nullptr) {
        assign(job_desc.admin_comment,
               JobHistory::erased_from(with_record(job_desc.admin_comment, "")));
    }
    Variables spank = spank_variables(job_desc);
    spank.unset(admitted_variable);
    // Slurm adds the prefix to names that lack it.
    spank.unset(job_topology_variable);
    spank.unset(std::string_view(job_topology_variable).substr(std::string_view("SPANK_").size()));
}

/// Whether a submit plugin of the site's, which ran before ours, may have chosen the partitions.
bool may_have_default_partition(job_desc_msg_t& job_desc) {
    const auto plugins = split(text_of(slurm_conf.job_submit_plugins), ',');
    return !text_of(job_desc.partition).empty() && !plugins.empty() &&
           !plugins.front().ends_with("slices") &&
           spank_variables(job_desc).get(named_partition_variable) != "1";
}

/// job_submit/all_partitions gives a job every partition, and so ours too.
std::string without_unasked_sets(const ControllerState& state, job_desc_msg_t& job_desc) {
    std::vector<std::string> names;
    for (const auto name : split(text_of(job_desc.partition), ',')) {
        if (state.config->find_node_set(name) == nullptr) {
            names.emplace_back(name);
        }
    }
    const bool has_all = may_have_default_partition(job_desc) &&
                         text_of(slurm_conf.job_submit_plugins).find(slurm_text::all_partitions) !=
                             std::string_view::npos;
    return has_all && !names.empty() &&
                   std::ranges::none_of(
                       all_gres_of(job_desc),
                       [](const std::string& gres) { return Gres::parse(gres).name == "tpu"; })
               ? join(names, ",")
               : std::string(text_of(job_desc.partition));
}

Result<Messages> submit_plain_job(const ControllerState& state, job_desc_msg_t& job_desc) {
    std::string names = without_unasked_sets(state, job_desc);
    // A reservation may bring a partition of its own.
    const bool takes_default =
        names.empty() && job_desc.reservation == nullptr && default_part_loc != nullptr;
    if (takes_default) {
        names = default_part_loc->name;
    }
    const auto routed = partitions_for_plain_job(state, job_desc, names);
    const auto admission = routed.and_then([&](const std::string& partitions) {
        return admit_without_layout(partitions_and_time(state, partitions, job_desc));
    });
    if (!admission) {
        return pass_on(admission);
    }
    if (!takes_default || *routed != names) {
        assign(job_desc.partition, *routed);
    }
    limit_job(job_desc, *admission);
    return admission->messages;
}

void give_whole_hosts(job_desc_msg_t& job_desc, const Admission& admission) {
    const std::uint32_t nodes = *admission.nodes;
    job_desc.shared = JOB_SHARED_NONE;
    if (job_desc.pn_min_memory == NO_VAL64 || admission.takes_all_memory) {
        job_desc.pn_min_memory = 0;
    }
    // A slice's hosts are adjacent whatever their names, so these options can only delay the job.
    job_desc.contiguous = 0;
    job_desc.req_switch = NO_VAL;
    if (job_desc.min_cpus == NO_VAL || job_desc.min_cpus < nodes) {
        job_desc.min_cpus = nodes;
    }
}

bool has_node_range(const Submission& submission) {
    return submission.nodes && submission.nodes->most > submission.nodes->least;
}

/// One way to interpret a job's options, and what admission makes of it.
struct Interpretation {
    Submission submission;
    bool must_recount = false;
    Result<Admission> admission;
};

Interpretation read_and_admit(const ControllerState& state, job_desc_msg_t& job_desc,
                              const Layout& layout, const std::string& text) {
    Interpretation result{submission_of(state, job_desc, layout)};
    result.submission.layout = text;
    result.submission.is_one_step = spank_variables(job_desc).get(one_step_variable) == "1";
    result.submission.is_batch = job_desc.script != nullptr;
    if (!state.config->budgets.empty()) {
        result.submission.payer = {job_desc.user_id, std::string(text_of(job_desc.account))};
        result.submission.user_name = state.cluster.name_of_user(job_desc.user_id);
    }
    // salloc and srun keep using their own count, so only a batch job can be corrected.
    result.must_recount =
        result.submission.is_batch &&
        slurm::has_guessed_tasks(result.submission,
                                 layout.most_slices || has_node_range(result.submission));
    if (result.must_recount) {
        result.submission.tasks.reset();
    }
    result.admission = admit(*state.config, layout, result.submission);
    return result;
}

/// submitit writes --nodes=1 into every script whose user gave no count.
bool has_default_node_count(const job_desc_msg_t& job_desc) {
    return job_desc.min_nodes == 1 && job_desc.max_nodes == 1 &&
           text_of(job_desc.script).find("submitit.core._submit") != std::string_view::npos;
}

/// A partition or a node count that the user did not choose is dropped if the layout needs another.
Interpretation best_interpretation(const ControllerState& state, job_desc_msg_t& job_desc,
                                   const Layout& layout, const std::string& text) {
    const auto in_any_partition = [&](job_desc_msg_t copy) {
        Interpretation result = read_and_admit(state, copy, layout, text);
        if ((result.admission && has_willing_partition(result.submission, *result.admission)) ||
            !may_have_default_partition(copy)) {
            return result;
        }
        copy.partition = nullptr;
        return read_and_admit(state, copy, layout, text);
    };
    Interpretation result = in_any_partition(job_desc);
    if (result.admission || !has_default_node_count(job_desc)) {
        return result;
    }
    job_desc_msg_t unsized = job_desc;
    unsized.min_nodes = unsized.max_nodes = NO_VAL;
    return in_any_partition(unsized);
}

/// Tells a job's steps whether its memory came with the layout. For sbatch our SPANK plugin does
/// that, but not for slurmrestd or scrontab.
void note_memory_for_steps(job_desc_msg_t& job_desc) {
    const bool names_memory =
        job_desc.pn_min_memory != NO_VAL64 && (job_desc.pn_min_memory & MEM_PER_CPU) == 0;
    if (!is_from_our_command(job_desc) && job_desc.script != nullptr) {
        Variables(job_desc.environment, job_desc.env_size)
            .set(layout_memory_variable, names_memory ? "" : "0");
    }
}

Result<Messages> submit_layout_job(const ControllerState& state, job_desc_msg_t& job_desc,
                                   const Layout& layout, const std::string& text) {
    auto [submission, must_recount, admission] = best_interpretation(state, job_desc, layout, text);
    if (!admission) {
        return pass_on(admission);
    }
    // srun may copy its job's typed GPUs into its step, which Slurm then refuses for having untyped
    // ones too.
    if (admission->share && admission->nodes && job_desc.script == nullptr &&
        counts_its_gpus(submission, std::get<GpuLayout>(admission->layout.hardware))) {
        admission->gres_per_node.pop_back();
    }
    size_job(job_desc, *admission);
    if (must_recount &&
        (admission->most_nodes || (!admission->nodes && has_node_range(submission)))) {
        slurm::drop_task_count(job_desc);
    } else if (must_recount && admission->nodes) {
        slurm::recount_tasks(job_desc, *admission->nodes);
    }
    if (admission->share) {
        note_memory_for_steps(job_desc);
        give_share(job_desc, *admission, {.cpus = submission.needs.cpus_per_task != 0});
        // Slurm reduces --mincpus to the tasks' CPUs if the job has a maximum node count.
        if (!submission.nodes && submission.tasks &&
            submission.needs.cpus_per_node > std::max(submission.needs.cpus_per_task, 1U)) {
            job_desc.max_nodes = NO_VAL;
        }
    } else if (admission->nodes) {
        note_memory_for_steps(job_desc);
        give_whole_hosts(job_desc, *admission);
    }
    const JobRecord record{.layout = admission->layout.text()};
    assign(job_desc.admin_comment, with_record(text_of(job_desc.admin_comment), record.text()));
    spank_variables(job_desc).set(admitted_variable, record.layout);
    show_layout(job_desc, record.layout);
    return admission->messages;
}

} // namespace

Result<Messages> submit(job_desc_msg_t& job_desc) {
    clear_controller_fields(job_desc);
    const ControllerState* state = Controller::get().state();
    const auto text = take_requested_layout(job_desc);
    const auto layout = text.and_then([&](const std::string& typed) {
        return typed.empty() ? Layout() : parse_typed_layout(state, typed);
    });
    if (!layout) {
        return pass_on(layout);
    }
    if (std::holds_alternative<std::monostate>(layout->hardware)) {
        if (job_desc.comment == nullptr && !text->empty()) {
            show_layout(job_desc, *text);
        }
        return state != nullptr ? submit_plain_job(*state, job_desc) : Messages();
    }
    return state != nullptr ? submit_layout_job(*state, job_desc, *layout, *text)
                            : refuse_while_broken(*text);
}

} // namespace slices
