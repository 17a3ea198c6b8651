#include "job_submit/modify.hpp"
#include "controller/controller.hpp"
#include "controller/jobs.hpp"
#include "job_submit/request.hpp"

namespace slices {
namespace {

bool resizes(const job_desc_msg_t& update) {
    return update.min_nodes != NO_VAL || update.max_nodes != NO_VAL || update.req_nodes != nullptr;
}

bool bears_on_layout(const job_desc_msg_t& update) {
    return resizes(update) || update.partition != nullptr || update.num_tasks != NO_VAL ||
           update.tres_per_node != nullptr || update.tres_per_job != nullptr ||
           update.tres_per_task != nullptr || update.tres_per_socket != nullptr ||
           update.features != nullptr || update.kill_on_node_fail != NO_VAL16 ||
           update.shared != NO_VAL16;
}

/// The job as the update would leave it.
Submission updated(const Site& site, const job_desc_msg_t& update, const job_record_t& job,
                   bool new_layout) {
    job_desc_msg_t merged = update;
    const auto keep = [](char*& field, char* present) {
        field = field != nullptr ? field : present;
    };
    keep(merged.tres_per_node, job.tres_per_node);
    keep(merged.req_nodes, job.details->req_nodes);
    // A new layout looks for its partitions afresh, unless the update names them.
    keep(merged.partition, new_layout ? nullptr : job.partition);
    merged.time_limit = update.time_limit != NO_VAL ? update.time_limit : job.time_limit;

    Submission submission = submission_of(site, merged);
    if (update.tres_per_node == nullptr) {
        std::erase_if(submission.gres_per_node,
                      [](const std::string& gres) { return gres.starts_with("tpu:"); });
    }
    submission.nodes.reset();
    if (update.min_nodes != NO_VAL) {
        submission.nodes = {update.min_nodes,
                            update.max_nodes != NO_VAL ? update.max_nodes : update.min_nodes};
    }
    return submission;
}

/// Slurm keeps the task and CPU counts that it worked out for the old size.
void rescale(job_desc_msg_t& update, const job_record_t& job, uint32_t nodes) {
    const uint32_t before = std::max(job.details->min_nodes, 1U);
    const auto scaled = [&](uint32_t total) { return std::max(total / before, 1U) * nodes; };
    if (update.num_tasks == NO_VAL && job.details->num_tasks != 0 &&
        job.details->num_tasks != NO_VAL) {
        update.num_tasks = scaled(job.details->num_tasks);
    }
    if (update.min_cpus == NO_VAL) {
        update.min_cpus = scaled(job.details->min_cpus);
    }
}

} // namespace

Result<std::vector<std::string>> modify(job_desc_msg_t& update, job_record_t& job) {
    JobRecord record = record_of(job);
    const bool is_ours = JobRecord::find_in(text_of(job.admin_comment)).has_value();
    if (update.admin_comment != nullptr) {
        // An admin's words go beside our record, not over it.
        const std::string comment = with_record(update.admin_comment, is_ours ? record.text() : "");
        if (comment != update.admin_comment) {
            assign(update.admin_comment, comment);
        }
    }
    const Site* site = Controller::get().site();
    if (record.layout.empty()) {
        const auto allowed =
            site != nullptr && update.partition != nullptr
                ? admit_without_layout(partitions_named(*site, update.partition, update))
                : Result<>();
        return allowed.map([] { return std::vector<std::string>(); });
    }

    const std::string_view comment = text_of(update.comment);
    const std::string text(comment.starts_with(layout_comment)
                               ? comment.substr(layout_comment.size())
                               : record.layout);
    const bool new_layout = text != record.layout;
    if (!new_layout && !bears_on_layout(update)) {
        return {};
    }
    if (!IS_JOB_PENDING((&job))) {
        return refuse("job {} has its slices of {} and keeps them whole; cancel it, and submit "
                      "another",
                      job.job_id, record.layout);
    }
    if (update.shared != NO_VAL16 && update.shared != JOB_SHARED_NONE) {
        return refuse("layout {}: a slice belongs to one job; leave out OverSubscribe", text);
    }
    const auto layout = parse_layout(text);
    if (!layout) {
        return pass_on(layout);
    }
    if (site == nullptr) {
        return no_site(text);
    }
    Submission submission = updated(*site, update, job, new_layout);
    submission.layout = text;
    const auto admission = admit(*site->config, *layout, submission);
    if (!admission) {
        return pass_on(admission);
    }
    if (!new_layout && admission->nodes != job.details->min_nodes) {
        return refuse("layout {}: it would be another slice there; say which with "
                      "Comment=layout={}",
                      text, admission->layout.text());
    }

    size_job(update, *admission);
    if (new_layout) {
        rescale(update, job, admission->nodes);
        record.layout = admission->layout.text();
        assign(update.comment, std::string(layout_comment).append(record.layout));
        // Slurm sets this last, so it stays as it is if anything else in the update is refused.
        assign(
            update.admin_comment,
            with_record(update.admin_comment != nullptr ? update.admin_comment : job.admin_comment,
                        record.text()));
    }
    return admission->messages;
}

} // namespace slices
