#include "spank/step_layout.hpp"

#include "base/text.hpp"
#include "layout/layout.hpp"
#include "state/record.hpp"

#include <algorithm>
#include <cerrno>
#include <span>

#include "slurm/libslurm.hpp"

namespace slices {
namespace {

/// Empty if it has none.
Result<std::string> layout_of_job(std::uint32_t job_id, std::uint32_t component) {
    job_info_msg_t* reply = nullptr;
    if (slurm_load_job(&reply, whole_job(job_id), SHOW_ALL) != SLURM_SUCCESS) {
        return refuse("cannot read job {}: {}", job_id, slurm_strerror(errno));
    }
    const OwnedReply<job_info_msg_t> owned(reply);
    for (const job_info_t& job : std::span(reply->job_array, reply->record_count)) {
        if (job.het_job_id == job_id ? job.het_job_offset == component : job.job_id == job_id) {
            return JobRecord::find_in(text_of(job.admin_comment)).value_or(JobRecord()).layout;
        }
    }
    return {};
}

bool repeats_hardware(const Layout& asked, const Layout& job) {
    if (asked.hardware.index() != job.hardware.index()) {
        return std::holds_alternative<std::monostate>(asked.hardware);
    }
    if (const auto* wanted = std::get_if<TpuLayout>(&asked.hardware)) {
        const auto& held = std::get<TpuLayout>(job.hardware);
        return held.family == wanted->family &&
               (!wanted->type || !held.type || wanted->type->shape == held.type->shape);
    }
    if (asked.is_bare_gpu_model) {
        return std::get<GpuLayout>(asked.hardware).model == std::get<GpuLayout>(job.hardware).model;
    }
    return asked.hardware == job.hardware;
}

/// Whether the step's layout asks for nothing that its job's does not have.
bool repeats(const Layout& asked, const Layout& job) {
    const bool is_in_range =
        asked.slices >= job.slices &&
        asked.most_slices.value_or(asked.slices) <= job.most_slices.value_or(job.slices);
    return repeats_hardware(asked, job) &&
           ((asked.slices == 1 && !asked.most_slices) || is_in_range) &&
           (!asked.stall_after || asked.stall_after == job.stall_after) &&
           (!asked.max_cost || asked.max_cost == job.max_cost) && (!asked.twisted || job.twisted) &&
           (asked.limits.empty() || asked.limits == job.limits) &&
           (asked.numa == NumaPolicy() || asked.numa == job.numa) &&
           std::ranges::all_of(asked.other_pairs, [&](const std::string& pair) {
               return std::ranges::count(job.other_pairs, lower(pair), lower) > 0;
           });
}

} // namespace

Result<> check_step_layout(const std::string& text, std::uint32_t job_id, std::uint32_t component) {
    const auto stored = layout_of_job(job_id, component);
    const auto job = stored.and_then([](const std::string& own) { return parse_layout(own); });
    if (!job) {
        return refuse("layout {}: {}", printable(text), job.error().message);
    }
    // The controller has already checked the job's extra keys against LayoutKeys.
    std::vector<std::string> site_keys;
    site_keys.reserve(job->other_pairs.size());
    for (const std::string& pair : job->other_pairs) {
        site_keys.push_back(lower(pair.substr(0, pair.find('='))));
    }
    const auto asked = parse_user_layout(text, site_keys);
    if (!asked) {
        return pass_on(asked);
    }
    const auto is_repeated = [&](const Layout& choice) { return repeats(*asked, choice); };
    if (std::ranges::none_of(job->choices(), is_repeated)) {
        return refuse("layout {}: a step runs on its job's hosts, and this job has {}; leave out "
                      "--layout, or submit a new job with sbatch",
                      printable(text), stored->empty() ? "no layout" : printable(*stored));
    }
    return {};
}

} // namespace slices
