// The language of --layout.
#pragma once

#include "base/time.hpp"
#include "catalog/slice_spec.hpp"
#include "layout/capacity.hpp"

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace slices {

inline constexpr std::size_t max_layout_bytes = 1024;
inline constexpr std::size_t most_alternatives = 8;
inline constexpr Seconds default_grow_after = std::chrono::minutes(30);

struct TpuLayout {
    const TpuFamily* family = nullptr;
    std::optional<SliceSpec> type;        ///< Empty for a bare family, until `resolve` chooses.
    const MachineType* machine = nullptr; ///< What machine= asked for, until `type` is chosen.

    bool operator==(const TpuLayout&) const = default;
};

struct GpuLayout {
    const GpuModel* model = nullptr;
    std::uint32_t per_host = 1;
    std::uint32_t hosts = 1;
    const MachineType* machine = nullptr; ///< The smallest that holds `per_host`.
    std::uint32_t count = 1; ///< As asked for: `per_host`, unless no VM holds that many.

    bool operator==(const GpuLayout&) const = default;
};

struct CpuLayout {
    std::uint32_t hosts = 1;

    bool operator==(const CpuLayout&) const = default;
};

/// What the text names, before admission turns it into a `Request`.
/// `monostate` when the text is empty, or holds only pairs that are not ours.
using Hardware = std::variant<std::monostate, TpuLayout, GpuLayout, CpuLayout>;

struct NumaPolicy {
    enum class Mode { beside_chips, off, one_node };
    Mode mode = Mode::beside_chips;
    std::uint32_t node = 0;

    bool operator==(const NumaPolicy&) const = default;
};

struct Layout {
    Hardware hardware;
    std::uint32_t slices = 1;                 ///< The least, if it takes a range.
    std::optional<std::uint32_t> most_slices; ///< Set only for a range.
    SourceLimits limits;
    /// How long a run with less than the most lasts before it may be restarted with more.
    std::optional<Seconds> grow_after;
    /// How long the job may have no output before it is restarted. `forever` turns that off.
    std::optional<Seconds> stall_after;
    /// Set if the job resumes from checkpoints: the time that a restart costs it.
    std::optional<Seconds> restart_cost;
    std::optional<double> max_cost; ///< Over all its runs.
    bool twisted = false;
    bool is_bare_gpu_model = false; ///< It gives no count, so the job's GPU options may give one.
    NumaPolicy numa;
    std::vector<std::string> other_pairs; ///< Exactly as typed.
    std::vector<std::string> notes;       ///< Such as what the name means in Kinetic.
    /// What the job accepts in place of this, best first. They differ from it only in hardware.
    std::vector<Layout> alternatives;

    /// Itself and its alternatives, each as a layout with no alternatives.
    [[nodiscard]] std::vector<Layout> choices() const;
    /// The reverse of `choices`.
    static Layout any_of(std::vector<Layout> choices);

    /// The form that SLURM_JOB_LAYOUT holds: "v5p=2x2x4,slices=2". Defaults are left out, and
    /// parsing it gives the same layout again.
    [[nodiscard]] std::string text() const;
};

/// The text of a layout with a range of slices, for a run that has `count` of them.
std::string layout_of_run(std::string_view text, std::uint32_t count);

/// Whether it is one of our own keys, such as "zone".
bool is_layout_key(std::string_view name);

/// Reads what a user typed. Besides our own keys it allows the `site_keys`, given in lower case.
/// A refusal starts with "layout TEXT: " and names the cause and the nearest legal layout.
Result<Layout> parse_user_layout(std::string_view text, const std::vector<std::string>& site_keys);

/// Reads a layout that was admitted earlier, and so takes any key that is not ours as the site's.
Result<Layout> parse_layout(std::string_view text);

/// The reverse of `SliceSpec::text`.
std::optional<SliceSpec> parse_slice_spec(std::string_view text);

/// Decides what the text left open and checks it against `nodes`, the job's -N. A bare TPU family
/// becomes the default shape of that many hosts (shared among its slices); without -N, `preferred`
/// if given, or else one 4-chip host. A GPU count becomes a count for each node.
Result<Layout> resolve(Layout layout, std::optional<std::uint32_t> nodes = {},
                       const std::optional<SliceSpec>& preferred = {});

} // namespace slices
