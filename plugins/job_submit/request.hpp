// Between Slurm's description of a job and admission's.
#pragma once

#include "placement/admission.hpp"

#include "controller/site.hpp"

namespace slices {

/// What a job's Comment starts with when it holds the layout.
inline constexpr std::string_view layout_comment = "layout=";

/// Reads both a new job and an update, which Slurm describes alike.
Submission submission_of(const Site& site, const job_desc_msg_t& request, const Layout& layout);

/// Each as NAME[:TYPE][:COUNT]; what is no GRES is left out.
std::vector<std::string> gres_in(const char* tres);

/// All that matters of a job with no layout. A partition that does not exist is left for Slurm to
/// refuse.
Submission partitions_and_time(const Site& site, std::string_view partitions,
                               const job_desc_msg_t& request);

/// Sets the node count, partitions and chips.
void size_job(job_desc_msg_t& request, const Admission& admission);

/// What a job has chosen for itself, in place of its layout's share.
struct OwnAmounts {
    bool cpus = false;
    bool memory = false;
};

/// All that differs from the share in `admission`, which is of the job's present GPU layout.
OwnAmounts own_amounts(const job_record_t& job, const Admission& admission);

/// Sets the CPUs and memory of a GPU layout, where the job names none.
void give_share(job_desc_msg_t& request, const Admission& admission, OwnAmounts own);

/// The refusal of a layout while there is no site.
tl::unexpected<Error> no_site(std::string_view layout);

} // namespace slices
