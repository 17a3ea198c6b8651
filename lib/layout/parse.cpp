// Splits a layout into items and reads our keys. This runs in slurmctld on whatever a user sends,
// so the length is checked first, and that bounds all the work that follows.
#include "base/text.hpp"
#include "layout/hardware.hpp"
#include "layout/resolve.hpp"
#include "layout/unknown_key.hpp"

#include <algorithm>
#include <cmath>

namespace slices {
namespace {

/// A layout of which only some items have been read.
struct PartialLayout {
    const std::vector<std::string>* site_keys = nullptr; ///< Null for a stored layout.
    bool is_from_first_release = false;
    Layout layout;
    const MachineType* machine = nullptr;
    std::string hardware_item;
    std::vector<std::string_view> keys_seen;
    std::vector<std::string> unknown_pairs;
};

Result<> read_slices(PartialLayout& draft, std::string_view value) {
    const auto ends = split(value, '-');
    const std::uint32_t least = parse_count(ends.front()).value_or(0);
    const std::uint32_t most = parse_count(ends.back()).value_or(0);
    if (ends.size() > 2 || least == 0 || most == 0) {
        return refuse("{} is not a number of slices; use a count such as slices=2, or a range such "
                      "as slices=2-8",
                      value);
    }
    if (least > most) {
        return refuse("a range gives the least first; write slices={}-{}", most, least);
    }
    draft.layout.slices = least;
    draft.layout.most_slices = most > least ? std::optional(most) : std::nullopt;
    return {};
}

/// The alternatives in a key's value, each once.
Result<std::vector<std::string>> read_names(std::string_view value) {
    std::vector<std::string> names;
    for (const auto name : split(value, '|')) {
        if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.:/") !=
                                std::string_view::npos) {
            return refuse("{} is not a list of names; join them with one | each", value);
        }
        if (std::ranges::count(names, name) == 0) {
            names.emplace_back(name);
        }
    }
    return names;
}

Result<> read_capacity(PartialLayout& draft, std::string_view value) {
    const auto names = read_names(value);
    for (const std::string& name : names.value_or(std::vector{std::string(value)})) {
        const auto kind = parse_capacity(name);
        if (!kind) {
            return pass_on(kind);
        }
        draft.layout.limits.capacities.push_back(*kind);
    }
    return {};
}

Result<> read_zones(PartialLayout& draft, std::string_view value) {
    return read_names(value).map([&](const auto& names) { draft.layout.limits.zones = names; });
}

Result<> read_reservations(PartialLayout& draft, std::string_view value) {
    return read_names(value).map(
        [&](const auto& names) { draft.layout.limits.reservations = names; });
}

Result<> read_restart(PartialLayout& draft, std::string_view value) {
    const auto time = parse_time(value);
    if (!time || *time == forever) {
        return refuse("restart cannot be {}; give the time that a restart from a checkpoint costs, "
                      "such as restart=10:00 for ten minutes",
                      value);
    }
    draft.layout.restart_cost = *time;
    return {};
}

Result<Seconds> parse_time_or_off(std::string_view value) {
    return value == "off" || value == "never" || value == "no" ? forever : parse_time(value);
}

Result<> read_grow(PartialLayout& draft, std::string_view value) {
    const auto time = parse_time_or_off(value);
    if (!time) {
        return refuse("grow cannot be {}; give how long a smaller run lasts before it may grow, "
                      "such as grow=30:00 for 30 minutes, or grow=off",
                      value);
    }
    draft.layout.grow_after = *time;
    return {};
}

Result<> read_stall(PartialLayout& draft, std::string_view value) {
    const auto time = parse_time_or_off(value);
    if (!time) {
        return refuse("stall cannot be {}; give how long the job may have no output, such as "
                      "stall=20:00 for 20 minutes, or stall=off",
                      value);
    }
    draft.layout.stall_after = *time == Seconds(0) ? forever : *time;
    return {};
}

Result<> read_max_cost(PartialLayout& draft, std::string_view value) {
    // In cents, so that its text reads back the same.
    constexpr double most = 1e12;
    const double amount = std::round(parse_decimal(value).value_or(0) * 100) / 100;
    if (amount <= 0 || amount > most) {
        return refuse("max-cost cannot be {}; give an amount of at least 0.01 with no currency, "
                      "such as max-cost=250",
                      value);
    }
    draft.layout.max_cost = amount;
    return {};
}

Result<> read_twisted(PartialLayout& draft, std::string_view value) {
    if (value != "yes" && value != "no") {
        return refuse("twisted cannot be {}; use yes or no", value);
    }
    draft.layout.twisted = value == "yes";
    return {};
}

Result<> read_numa(PartialLayout& draft, std::string_view value) {
    if (const auto node = parse_count(value)) {
        draft.layout.numa = {NumaPolicy::Mode::one_node, *node};
    } else if (value == "off") {
        draft.layout.numa = {NumaPolicy::Mode::off};
    } else if (value != "auto") {
        return refuse("numa cannot be {}; use auto, off or the number of a NUMA node", value);
    }
    return {};
}

Result<> read_machine(PartialLayout& draft, std::string_view value) {
    draft.machine = find_machine_type(value);
    if (draft.machine == nullptr) {
        return refuse("{} is not a known machine type; `sslice list FAMILY` shows them", value);
    }
    return {};
}

struct LayoutKey {
    std::string_view name;
    std::string_view example;
    Result<> (*read)(PartialLayout&, std::string_view value);
    bool was_passed_on = false; ///< By release 0.1.0, whose jobs may have any value for it.
};

constexpr std::array known_keys{
    LayoutKey{"slices", "2", read_slices},
    LayoutKey{"capacity", "spot", read_capacity},
    LayoutKey{"twisted", "yes", read_twisted},
    LayoutKey{"numa", "off", read_numa},
    LayoutKey{"machine", "TYPE", read_machine},
    LayoutKey{"zone", "us-east5-a", read_zones, true},
    LayoutKey{"reservation", "NAME", read_reservations, true},
    LayoutKey{"restart", "10:00", read_restart, true},
    LayoutKey{"grow", "30:00", read_grow, true},
    LayoutKey{"stall", "20:00", read_stall, true},
    LayoutKey{"max-cost", "250", read_max_cost, true},
};

const LayoutKey* find_layout_key(std::string_view name) {
    const auto* found = std::ranges::find(known_keys, name, &LayoutKey::name);
    return found == known_keys.end() ? nullptr : found;
}

Result<> read_key(PartialLayout& draft, const LayoutKey& key, std::string_view value) {
    if (value.empty()) {
        return refuse("{0} needs a value, as in {0}={1}", key.name, key.example);
    }
    if (std::ranges::count(draft.keys_seen, key.name) > 0) {
        return refuse("{} is given twice; keep one", key.name);
    }
    draft.keys_seen.push_back(key.name);
    return key.read(draft, value);
}

Result<> read_hardware(PartialLayout& draft, const std::string& item) {
    if (parse_capacity(item)) {
        return refuse("{0} is a kind of capacity; write capacity={0}", item);
    }
    auto named = parse_hardware(item);
    if (!named) {
        return pass_on(named);
    }
    if (!draft.hardware_item.empty()) {
        return refuse("it names hardware twice, as {} and as {}; keep one, or give each its own "
                      "component of a heterogeneous job",
                      draft.hardware_item, item);
    }
    draft.hardware_item = item;
    draft.layout.hardware = named->hardware;
    draft.layout.is_bare_gpu_model = named->is_bare_gpu_model;
    draft.layout.notes = std::move(named->notes);
    return named->spot ? read_key(draft, *find_layout_key("capacity"), name_of(Capacity::spot))
                       : Result<>{};
}

Result<> read_item(PartialLayout& draft, std::string_view typed) {
    if (typed.empty()) {
        return refuse("an item is empty; remove the extra comma");
    }
    const std::string item = lower(typed);
    const auto equals = std::min(item.find('='), item.size());
    const auto key = std::string_view(item).substr(0, equals);
    const auto value = std::string_view(item).substr(std::min(equals + 1, item.size()));
    if (key.empty()) {
        return refuse("{} has no key; write KEY=VALUE, as in v5p=2x2x4", typed);
    }
    const bool is_from_user = draft.site_keys != nullptr;
    const bool is_site_key =
        is_from_user && equals < item.size() && std::ranges::count(*draft.site_keys, key) > 0;
    if (is_from_user && !is_site_key && item.find(';') != std::string::npos) {
        return refuse("it has a semicolon; join the items with commas");
    }
    if (const LayoutKey* ours = find_layout_key(key);
        ours != nullptr && !(draft.is_from_first_release && ours->was_passed_on)) {
        return read_key(draft, *ours, value);
    }
    if (is_from_user && key == "accelerator") {
        return value.empty() ? refuse("accelerator needs a value, as in accelerator=v5p-32")
                             : read_hardware(draft, std::string(value));
    }
    // A stored pair may have a key that has become a name of hardware since it was admitted.
    const bool follows_hardware =
        !is_from_user && !draft.hardware_item.empty() && equals < item.size();
    if (!is_site_key && !follows_hardware && is_about_hardware(item)) {
        return read_hardware(draft, item);
    }
    if (value.empty()) {
        return refuse("{} has no value; give it one, or leave it out", typed);
    }
    if (is_from_user && !is_site_key) {
        draft.unknown_pairs.push_back(item);
    }
    draft.layout.other_pairs.emplace_back(typed);
    return {};
}

std::vector<std::string> key_names() {
    std::vector<std::string> names{"accelerator"};
    for (const LayoutKey& key : known_keys) {
        names.emplace_back(key.name);
    }
    return names;
}

Result<Layout> read_items(const std::vector<std::string>& items, PartialLayout draft) {
    for (const std::string& item : items) {
        if (const auto read = read_item(draft, item); !read) {
            return pass_on(read);
        }
    }
    // This comes last because the advice depends on the hardware, which may be any item.
    if (!draft.unknown_pairs.empty()) {
        return refuse_unknown_key(draft.unknown_pairs.front(), draft.layout.hardware, key_names(),
                                  *draft.site_keys);
    }
    if (draft.hardware_item.empty() && !draft.keys_seen.empty()) {
        return refuse("{}= needs hardware to apply to; put one first, such as v5p=2x2x4",
                      draft.keys_seen.front());
    }
    if (const SourceLimits& limits = draft.layout.limits;
        !limits.reservations.empty() && !limits.allows(Capacity::reservation)) {
        return refuse(
            "capacity= rules out the reservation; add |reservation to it, or leave it out");
    }
    if (const Layout& layout = draft.layout; layout.grow_after && !layout.most_slices &&
                                             !std::holds_alternative<GpuLayout>(layout.hardware)) {
        return refuse(
            "grow= needs a range to grow in; add one such as slices=2-8, or leave it out");
    }
    if (auto* tpu = std::get_if<TpuLayout>(&draft.layout.hardware)) {
        tpu->machine = draft.machine;
    } else if (draft.machine != nullptr) {
        return refuse("machine= is only for TPUs; leave it out");
    }
    return apply_keys(std::move(draft.layout));
}

/// Whether the item has several names of hardware. A site's key can look like one of those.
bool has_alternatives(const std::string& typed, const std::vector<std::string>* site_keys) {
    const std::string item = lower(typed);
    const std::string first = item.substr(0, item.find_first_of("|@"));
    const std::string key = first.substr(0, first.find('='));
    return item.find('|') != std::string::npos && find_layout_key(key) == nullptr &&
           (site_keys == nullptr || std::ranges::count(*site_keys, key) == 0) &&
           (first.empty() || (site_keys != nullptr && key == "accelerator") ||
            is_about_hardware(first));
}

/// Slurm takes one request for GRES and CPUs, which must then serve all alternatives.
Result<> check_alike(const Layout& first, const Layout& other) {
    if (first.hardware.index() != other.hardware.index()) {
        return refuse("its alternatives must all be TPUs, or all be GPUs; submit a job for each");
    }
    return first.limits == other.limits
               ? Result<>()
               : refuse("its alternatives share one kind of capacity; write capacity= once");
}

Result<Layout> read_layout(std::string_view text, const PartialLayout& blank) {
    const std::vector<std::string>* site_keys = blank.site_keys;
    if (text.size() > max_layout_bytes) {
        return refuse("it has {} bytes, and the limit is {}", text.size(), max_layout_bytes);
    }
    if (std::ranges::any_of(text, [](unsigned char c) { return c <= ' ' || c == 0x7f; })) {
        return refuse("it has whitespace or a control character; join the items with commas alone");
    }
    const auto pieces = split(text, ',');
    const std::vector<std::string> items(pieces.begin(), pieces.end());
    // In a stored layout the hardware comes first, and any later item may be a site's.
    const auto end = site_keys != nullptr || items.empty() ? items.end() : items.begin() + 1;
    const auto listing = std::find_if(items.begin(), end, [&](const std::string& item) {
        return has_alternatives(item, site_keys);
    });
    if (listing == end || blank.is_from_first_release) {
        return read_items(items, blank);
    }
    const auto names = split(*listing, '|');
    if (names.size() > most_alternatives || std::ranges::count(names, "") > 0) {
        return refuse("it needs 2 to {} alternatives, with one | each; try v6e=4x4|v5p=2x2x4",
                      most_alternatives);
    }
    std::vector<Layout> choices;
    for (const auto name : names) {
        std::vector<std::string> own = items;
        const auto at = name.find('@');
        own[static_cast<std::size_t>(listing - items.begin())] = name.substr(0, at);
        if (at != std::string_view::npos) {
            own.push_back(fmt::format("machine={}", name.substr(at + 1)));
        }
        auto choice = read_items(own, blank);
        if (!choice) {
            return choice;
        }
        choices.push_back(std::move(*choice));
        if (const auto alike = check_alike(choices.front(), choices.back()); !alike) {
            return pass_on(alike);
        }
    }
    return apply_keys(Layout::any_of(std::move(choices)));
}

} // namespace

bool is_layout_key(std::string_view name) {
    return find_layout_key(name) != nullptr;
}

Result<Layout> parse_user_layout(std::string_view text, const std::vector<std::string>& site_keys) {
    return prefix_refusal(text, read_layout(text, {.site_keys = &site_keys}));
}

Result<Layout> parse_layout(std::string_view text) {
    auto layout = read_layout(text, {});
    if (!layout) {
        // Release 0.1.0 passed on as the site's own some pairs that now have a meaning.
        if (auto older = read_layout(text, {.is_from_first_release = true})) {
            return older;
        }
    }
    return prefix_refusal(text, std::move(layout));
}

std::optional<SliceSpec> parse_slice_spec(std::string_view text) {
    if (const auto layout = parse_layout(text)) {
        if (const auto* tpu = std::get_if<TpuLayout>(&layout->hardware)) {
            return tpu->type;
        }
    }
    constexpr std::string_view key = ",machine=";
    const auto at = text.find(key);
    if (at == std::string_view::npos) {
        return std::nullopt;
    }
    const auto layout = parse_layout(text.substr(0, at));
    SliceSpec type{.machine = find_machine_type(text.substr(at + key.size()))};
    if (!layout || type.machine == nullptr) {
        return std::nullopt;
    }
    if (const auto* gpu = std::get_if<GpuLayout>(&layout->hardware)) {
        type.gpu = gpu->model;
        type.gpus = gpu->per_host;
    }
    return type.text() == text ? std::optional(type) : std::nullopt;
}

} // namespace slices
