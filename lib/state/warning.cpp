#include "state/warning.hpp"

#include "base/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace slices {
namespace {

constexpr std::array<std::string_view, 3> target_names{"programs", "script", "script-programs"};

} // namespace

std::optional<Warning> Warning::parse(std::string_view text) {
    const Fields fields = Fields::parse(text);
    const auto* const name = std::ranges::find(target_names, fields.text("target"));
    const auto number = fields.number("signal");
    const auto time = fields.time("deadline");
    if (name == target_names.end() || !number || *number == 0 || *number >= NSIG || !time) {
        return std::nullopt;
    }
    return Warning{static_cast<Target>(name - target_names.begin()), static_cast<int>(*number),
                   *time, fields.text("cause")};
}

std::string Warning::text() const {
    return Fields()
        .add("target", target_names.at(static_cast<std::size_t>(target)))
        .add("signal", static_cast<std::uint64_t>(signal))
        .add("deadline", deadline)
        .add("cause", cause)
        .line();
}

std::string agent_socket(std::uint32_t job) {
    return fmt::format("/run/slurm-slices-jobs/{}.socket", job);
}

std::string failed_steps_file(std::uint32_t job) {
    return fmt::format("/run/slurm-slices-jobs/{}.failed", job);
}

std::string warning_file(std::uint32_t job) {
    return fmt::format("/run/slurm-slices-jobs/{}.warning", job);
}

} // namespace slices
