#include "layout/unknown_key.hpp"

#include "base/text.hpp"
#include "layout/hardware.hpp"

#include <algorithm>

namespace slices {
namespace {

bool mentions(std::string_view key, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(
        words, [&](std::string_view word) { return key.find(word) != std::string_view::npos; });
}

/// What to do instead, for keys that ask for something that layouts do not support.
std::optional<std::string_view> advice_for_unsupported(std::string_view key) {
    if (key == "region") {
        return "name its zones, as in zone=us-east5-a|us-east5-b";
    }
    return std::nullopt;
}

/// How to name hardware of the size that the pair gives.
std::optional<std::string> sized_hardware(std::string_view key, std::string_view value,
                                          const Hardware& hardware) {
    const auto count = parse_count(value);
    if (const auto* tpu = std::get_if<TpuLayout>(&hardware)) {
        const TpuFamily& family = *tpu->family;
        if (const auto shape = Shape::parse(value)) {
            return shape_layout(family, *shape);
        }
        if (count && mentions(key, {"core", "size"})) {
            return fmt::format("{}-{}", family.name, *count);
        }
        if (count && mentions(key, {"chip", "tpu", "count", "device"})) {
            return shape_layout(family, nearest_in_size(default_shapes(family), *count).front());
        }
    }
    if (const auto* gpu = std::get_if<GpuLayout>(&hardware);
        gpu != nullptr && count && mentions(key, {"gpu", "chip", "count", "device"})) {
        return fmt::format("{}={}", gpu->model->name, *count);
    }
    return std::nullopt;
}

/// What to write in place of the pair.
std::optional<std::string> replacement_for(std::string_view key, std::string_view value,
                                           const Hardware& hardware,
                                           const std::vector<std::string>& keys) {
    const bool is_off = value == "false" || value == "no" || value == "off" || value == "0";
    if (mentions(key, {"spot", "preempt"})) {
        return fmt::format("capacity={}", name_of(is_off ? Capacity::on_demand : Capacity::spot));
    }
    if (mentions(key, {"flex"}) && !is_off) {
        return fmt::format("capacity={}", name_of(Capacity::flex_start));
    }
    if (parse_capacity(value)) {
        return fmt::format("capacity={}", value);
    }
    if (parse_hardware(value)) {
        return fmt::format("accelerator={}", value);
    }
    if (mentions(key, {"slice"}) && parse_count(value)) {
        return fmt::format("slices={}", value);
    }
    if (mentions(key, {"host", "node", "worker"}) && parse_count(value)) {
        return fmt::format("-N {} beside the layout", value);
    }
    if (auto sized = sized_hardware(key, value, hardware)) {
        return sized;
    }
    const auto within = std::ranges::find_if(
        keys, [&](const std::string& known) { return mentions(key, {known}); });
    if (const auto known = closest(key, keys)) {
        return fmt::format("{}={}", *known, value);
    }
    if (within != keys.end() && within->size() > 3) {
        return fmt::format("{}={}", *within, value);
    }
    if (mentions(key, {"tpu", "gpu", "cpu"})) {
        return "the hardware by its name, such as v5p=2x2x4, a100=4 or cpu";
    }
    return std::nullopt;
}

} // namespace

tl::unexpected<Error> refuse_unknown_key(std::string_view pair, const Hardware& hardware,
                                         const std::vector<std::string>& our_keys,
                                         const std::vector<std::string>& site_keys) {
    const auto key = pair.substr(0, pair.find('='));
    const auto value = pair.substr(key.size() + 1);
    if (const auto advice = advice_for_unsupported(key)) {
        return refuse("{}= is not supported; {}", key, *advice);
    }
    // The name of every accelerator has a digit.
    if (std::holds_alternative<std::monostate>(hardware) &&
        key.find_first_of("0123456789") != std::string_view::npos) {
        const auto guess = correct_spelling(pair);
        return refuse("{} is not a known TPU or GPU; {}", key,
                      guess ? "try " + *guess
                            : "name cpu or one of " + either(accelerator_names()));
    }
    std::vector<std::string> keys = our_keys;
    keys.insert(keys.end(), site_keys.begin(), site_keys.end());
    if (const auto meant = replacement_for(key, value, hardware, keys)) {
        return refuse("{} is not a key of layouts; write {}", key, *meant);
    }
    return refuse("{} is not a key of layouts; use {}, or have the admin list it in LayoutKeys of "
                  "slices.conf",
                  key, either(keys));
}

} // namespace slices
