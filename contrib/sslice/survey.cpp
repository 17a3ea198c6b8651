#include "survey.hpp"

#include "base/text.hpp"
#include "common/libslurm.hpp"

#include <algorithm>
#include <cerrno>
#include <map>
#include <memory>
#include <span>

namespace slices {
namespace {

std::string_view text_of(const char* text) {
    return text != nullptr ? text : "";
}

tl::unexpected<Error> slurm_failure(std::string_view what) {
    return fail(ErrorKind::transient, "cannot get the {} from slurmctld: {}", what,
                slurm_strerror(errno));
}

Result<std::string> cluster_name() {
    slurm_conf_t* conf = nullptr;
    if (slurm_load_ctl_conf(0, &conf) != SLURM_SUCCESS) {
        return slurm_failure("configuration");
    }
    const std::unique_ptr<slurm_conf_t, decltype(&slurm_free_ctl_conf)> owner(conf,
                                                                              slurm_free_ctl_conf);
    return std::string(text_of(conf->cluster_name));
}

SurveyedSet& set_named(Survey& survey, std::string_view name, const node_info_t& node) {
    const auto known = std::ranges::find(survey.node_sets, name, &SurveyedSet::name);
    if (known != survey.node_sets.end()) {
        return *known;
    }
    SurveyedSet set{.name = std::string(name)};
    for (const auto feature : split(text_of(node.features), ',')) {
        // A static set's shape is a feature too, as FAMILY_SHAPE.
        const auto family = feature.substr(0, feature.find('_'));
        if (find_tpu_family(family) != nullptr || find_gpu_model(family) != nullptr) {
            set.accelerator = family;
            set.is_static = set.is_static || family != feature;
        }
    }
    return survey.node_sets.emplace_back(std::move(set));
}

void add_node(Survey& survey, std::map<std::string, Slice>& slices, const node_info_t& node) {
    const auto features = split(text_of(node.features), ',');
    const std::string_view name = text_of(node.name);
    const auto dash = name.rfind('-');
    const auto index = parse_number(name.substr(dash + 1));
    if (std::ranges::find(features, our_feature) == features.end() || !index ||
        !name.starts_with(survey.cluster + "-") || dash <= survey.cluster.size()) {
        return;
    }
    SurveyedSet& set =
        set_named(survey, name.substr(0, dash).substr(survey.cluster.size() + 1), node);
    ++set.hosts;
    if (const auto record = HostRecord::find_in(text_of(node.comment))) {
        slices.try_emplace(record->slice.id, record->slice).first->second.hosts.push_back(*index);
        set.ready_hosts += record->slice.state == Slice::State::ready ? 1 : 0;
    }
}

/// Slurm's reasons that have nothing to do with slices. Its own names for them are not public.
const char* in_words(std::uint32_t reason) {
    switch (reason) {
    case WAIT_NO_REASON:
        return "the scheduler has not come to it yet";
    case WAIT_PRIORITY:
        return "jobs of higher priority are ahead of it";
    case WAIT_RESOURCES:
        return "the hosts that it needs are in use or promised";
    case WAIT_DEPENDENCY:
        return "it depends on another job";
    case WAIT_HELD:
    case WAIT_HELD_USER:
        return "it is held";
    case WAIT_TIME:
        return "its time to begin has not come";
    default:
        return "not for want of a slice; squeue gives Slurm's reason";
    }
}

void add_job(Survey& survey, std::map<std::string, Slice>& slices, const slurm_job_info_t& job) {
    const auto record = JobRecord::find_in(text_of(job.admin_comment));
    const auto state = job.job_state & JOB_STATE_BASE;
    if (!record || state > JOB_SUSPENDED) {
        return;
    }
    if (state != JOB_PENDING) {
        for (const std::string& id : record->slice_ids) {
            if (const auto slice = slices.find(id); slice != slices.end()) {
                slice->second.jobs.push_back(job.job_id);
            }
        }
    }
    if (!record->waits.empty()) {
        survey.waiting.push_back({job.job_id, record->layout, record->waits});
    } else if (state == JOB_PENDING && !record->layout.empty()) {
        survey.waiting.push_back({job.job_id, record->layout, in_words(job.state_reason)});
    }
}

} // namespace

Result<Survey> survey_cluster() {
    slurm_init(nullptr);
    auto cluster = cluster_name();
    if (!cluster) {
        return pass_on(cluster);
    }
    Survey survey{.cluster = std::move(*cluster)};
    std::map<std::string, Slice> slices;

    node_info_msg_t* nodes = nullptr;
    if (slurm_load_node(0, &nodes, SHOW_ALL) != SLURM_SUCCESS) {
        return slurm_failure("nodes");
    }
    const std::unique_ptr<node_info_msg_t, decltype(&slurm_free_node_info_msg)> nodes_owner(
        nodes, slurm_free_node_info_msg);
    for (const node_info_t& node : std::span(nodes->node_array, nodes->record_count)) {
        add_node(survey, slices, node);
    }

    job_info_msg_t* jobs = nullptr;
    if (slurm_load_jobs(0, &jobs, SHOW_ALL) != SLURM_SUCCESS) {
        return slurm_failure("jobs");
    }
    const std::unique_ptr<job_info_msg_t, decltype(&slurm_free_job_info_msg)> jobs_owner(
        jobs, slurm_free_job_info_msg);
    for (const slurm_job_info_t& job : std::span(jobs->job_array, jobs->record_count)) {
        add_job(survey, slices, job);
    }

    for (auto& [id, slice] : slices) {
        std::ranges::sort(slice.hosts);
        std::ranges::sort(slice.jobs);
        survey.slices.push_back(std::move(slice));
    }
    std::ranges::sort(survey.slices, {},
                      [](const Slice& slice) { return std::tie(slice.node_set, slice.hosts); });
    std::ranges::sort(survey.waiting, {}, &WaitingJob::id);
    return survey;
}

} // namespace slices
