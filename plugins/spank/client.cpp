// Slurm treats a plugin's option as one value for the whole process and its children: it reads it
// back from the environment, where it beats #SBATCH, and never forgets it between the components
// of a heterogeneous job. So we keep the value ourselves, and send it under a name of our own.
#include "spank/client.hpp"

#include "base/text.hpp"
#include "common/guard.hpp"
#include "common/names.hpp"
#include "layout/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <utility>

namespace slices {
namespace {

constexpr const char* slurms_copy = "SLURM_SPANK__SLURM_SPANK_OPTION_slices_layout";

std::span<char*> command_line;
std::size_t components_sent = 0;
std::string typed;
bool has_asked = false;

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
            return at > components_sent;
        }
        at += std::strcmp(argument, ":") == 0 ? 1 : 0;
    }
    return false;
}

/// Slurm shows plugins none of its own options. This may also match the program's arguments.
bool was_given(std::initializer_list<std::string_view> spellings) {
    std::string line;
    for (const char* argument : command_line) {
        line.append(" ").append(lower(argument != nullptr ? argument : ""));
    }
    return std::ranges::any_of(spellings, [&](std::string_view spelling) {
        return line.find(fmt::format(" {}", spelling)) != std::string::npos;
    });
}

bool is_set(const char* variable) {
    return std::getenv(variable) != nullptr;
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

/// Whether all that the step's layout says is true of its job's.
bool repeats(const Layout& step, const Layout& job) {
    if (step.hardware.index() != job.hardware.index() ||
        (step.slices > 1 && step.slices != job.slices) || (step.twisted && !job.twisted) ||
        (step.capacity && step.capacity != job.capacity) ||
        (step.numa != NumaPolicy() && step.numa != job.numa)) {
        return false;
    }
    if (const auto* wanted = std::get_if<TpuRequest>(&step.hardware)) {
        const auto& held = std::get<TpuRequest>(job.hardware);
        return held.family == wanted->family &&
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
    // A heterogeneous job's variable tells of one component only.
    if (std::holds_alternative<std::monostate>(asked->hardware) || is_set("SLURM_HET_SIZE")) {
        return {};
    }
    const char* jobs = std::getenv(layout_variable);
    const std::string own = jobs != nullptr && *jobs != 0 ? jobs : "no layout";
    const bool is_inside = is_set("SLURM_JOB_ID");
    if (const auto has = parse_layout(own); is_inside && has && repeats(*asked, *has)) {
        return {};
    }
    return refuse("layout {}: a step runs on its job's hosts{}; leave out --layout, or submit a "
                  "new job with sbatch",
                  text, is_inside ? ", and this job has " + own : "");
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
    ++components_sent;
    has_asked = has_asked || !text.empty();
    const bool is_srun = spank_context() == S_CTX_LOCAL;
    if (is_srun) {
        // Slurm's own variables say the same for --cpu-bind as for --hint and its like.
        const bool binds = was_given({"--cpu-b", "--cpu_b"}) || is_set("SLURM_CPU_BIND");
        setenv(user_binding_variable, binds ? "1" : "0", 1);
    }
    if (!text.empty() && is_srun && (is_set("SLURM_JOB_ID") || was_given({"--jobid"}))) {
        if (auto agrees = check_step_layout(text); !agrees) {
            return agrees;
        }
    }
    const bool uses_chips =
        is_srun && !was_given({"--gres=none", "--gres none"}) && !is_set("SLURM_GRES");
    if (spank_job_control_setenv(spank, request_variable, text.c_str(), 1) != ESPANK_SUCCESS ||
        spank_job_control_setenv(spank, one_step_variable, uses_chips ? "1" : "0", 1) !=
            ESPANK_SUCCESS) {
        return refuse("slices: cannot pass --layout on to the controller");
    }
    return {};
}

bool meets_a_layout() {
    return has_asked || is_set(layout_variable);
}

} // namespace slices
