// Slurm treats a plugin's option as one value for the whole process and its children: it reads it
// back from the environment, where it beats #SBATCH, and never forgets it between the components
// of a heterogeneous job. So we keep the value ourselves, and send it under a name of our own.
#include "spank/client.hpp"

#include "common/guard.hpp"
#include "common/libslurm.hpp"
#include "common/names.hpp"
#include "layout/layout.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <utility>

namespace slices {
namespace {

constexpr const char* slurms_copy = "SLURM_SPANK__SLURM_SPANK_OPTION_slices_layout";

std::span<char*> command_line;
std::size_t component = 0;
std::string typed;
bool has_asked = false;
std::uint32_t own_job = 0;

// glibc tells a library's constructors the program's arguments.
[[gnu::constructor]] void remember_command_line(int count, char** arguments) {
    command_line = std::span(arguments, static_cast<std::size_t>(count));
}

/// sbatch goes over its whole command line once before it reads the first component.
bool belongs_to_later_component(const char* value) {
    std::size_t at = 0;
    for (const char* argument : command_line) {
        if (argument == nullptr) {
            break;
        }
        if (std::less_equal()(argument, value) &&
            std::less_equal()(value, argument + std::strlen(argument))) {
            return at > component;
        }
        at += std::strcmp(argument, ":") == 0 ? 1 : 0;
    }
    return false;
}

int take_option(int /*id*/, const char* value, int remote) {
    return guarded("--layout", -1, [&] {
        if (remote == 0 && value != std::getenv(slurms_copy) &&
            !belongs_to_later_component(value)) {
            typed = value;
        }
        return 0;
    });
}

bool repeats(const Layout& step, const Layout& job) {
    if (step.hardware.index() != job.hardware.index()) {
        return false;
    }
    if (const auto* wanted = std::get_if<TpuRequest>(&step.hardware)) {
        const auto& held = std::get<TpuRequest>(job.hardware);
        return held.family == wanted->family && step.slices <= job.slices &&
               (!wanted->type || !held.type || wanted->type->shape == held.type->shape);
    }
    return step.hardware == job.hardware;
}

/// An srun inside a job makes no allocation, so the controller never sees its layout.
Result<> check_step_layout(const std::string& text) {
    const auto asked = parse_layout(text);
    if (!asked) {
        return pass_on(asked);
    }
    const char* jobs = std::getenv(layout_variable);
    const auto has = parse_layout(jobs != nullptr ? jobs : "");
    if (std::holds_alternative<std::monostate>(asked->hardware) || (has && repeats(*asked, *has))) {
        return {};
    }
    return refuse("layout {}: a step runs on its job's hosts, and this job has {}; leave out "
                  "--layout, or submit a new job with sbatch",
                  text, jobs != nullptr && *jobs != 0 ? jobs : "no layout");
}

} // namespace

Result<> offer_option(spank_t spank) {
    static std::string name = "layout";
    static std::string argument = "LAYOUT";
    static std::string help =
        "a TPU slice, GPUs or neither, such as v5p-32, v6e=4x8, a100x4 or cpu; "
        "see slices-layout(7)";
    static spank_option option{name.data(), argument.data(), help.data(), 1, 0, take_option};
    if (spank_option_register(spank, &option) != ESPANK_SUCCESS) {
        return refuse("slices: cannot add --layout; is spank_slices.so in plugstack.conf twice?");
    }
    if (spank_context() == S_CTX_ALLOCATOR) {
        // A new job is not to inherit the layout of the one that submits it.
        unsetenv(layout_variable);
    }
    return {};
}

Result<> send_option(spank_t spank) {
    const std::string text = std::exchange(typed, {});
    ++component;
    has_asked = has_asked || !text.empty();
    if (!text.empty() && spank_context() == S_CTX_LOCAL && std::getenv("SLURM_JOB_ID") != nullptr &&
        std::getenv("SLURM_HET_SIZE") == nullptr) {
        if (auto agrees = check_step_layout(text); !agrees) {
            return agrees;
        }
    }
    if (spank_job_control_setenv(spank, request_variable, text.c_str(), 1) != ESPANK_SUCCESS) {
        return refuse("slices: cannot pass --layout on to the controller");
    }
    return {};
}

void note_job(spank_t spank) {
    // A batch script goes down with its slice, so its steps need not ask.
    const bool is_in_script = std::getenv("SLURMD_NODENAME") != nullptr;
    if (!is_in_script && (has_asked || std::getenv(layout_variable) != nullptr)) {
        spank_get_item(spank, S_JOB_ID, &own_job);
    }
}

void fail_if_slice_was_lost() {
    job_info_msg_t* found = nullptr;
    if (own_job == 0 || slurm_load_job(&found, own_job, SHOW_ALL) != SLURM_SUCCESS) {
        return;
    }
    const bool was_lost =
        found->record_count > 0 && (found->job_array->job_state & JOB_STATE_BASE) == JOB_NODE_FAIL;
    slurm_free_job_info_msg(found);
    if (was_lost) {
        // At exit, so that srun and the other plugins have cleaned up.
        std::atexit([] {
            std::fflush(nullptr);
            std::_Exit(EXIT_FAILURE);
        });
    }
}

} // namespace slices
