#include "own_usage.hpp"

#include "base/descriptor.hpp"
#include "base/fields.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "slurm/libslurm.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace slices {

Result<UsagePage> ask_for_own_usage(const UsageQuery& query) {
    constexpr std::size_t largest_answer = 16 << 20;
    slurm_init(nullptr);
    std::string comment = query.text();
    job_desc_msg_t job;
    slurm_init_job_desc_msg(&job);
    job.user_id = getuid();
    job.group_id = getgid();
    job.comment = comment.data();

    // libslurm prints the text of a refusal, and returns only its code.
    const Descriptor printed(memfd_create("slurm-messages", MFD_CLOEXEC));
    const Descriptor terminal(dup(STDERR_FILENO));
    if (!printed || !terminal || dup2(printed.get(), STDERR_FILENO) < 0) {
        return refuse("cannot take Slurm's messages: {}", std::strerror(errno));
    }
    will_run_response_msg_t* estimate = nullptr;
    const bool is_refused = slurm_job_will_run2(&job, &estimate) != SLURM_SUCCESS;
    const std::string cause =
        is_refused ? slurm_strerror(errno) : "job_submit/slices is not loaded";
    std::fflush(stderr);
    dup2(terminal.get(), STDERR_FILENO);

    const std::string text =
        read_text_file(fmt::format("/proc/self/fd/{}", printed.get()), largest_answer).value_or("");
    const std::string_view answer = find_bracket(text, usage_answer);
    if (answer.empty()) {
        return fail(ErrorKind::transient, "cannot get your usage from slurmctld: {}",
                    text.empty() ? cause : printable(trim(text)));
    }
    return parse_usage(Fields::parse(answer.substr(0, answer.size() - 1)).text("page"));
}

} // namespace slices
