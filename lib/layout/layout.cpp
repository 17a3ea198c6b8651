#include "layout/layout.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace slices {
namespace {

std::string tpu_text(const TpuLayout& tpu, bool twisted) {
    if (tpu.type) {
        return tpu.type->text();
    }
    std::string result(tpu.family->name);
    if (tpu.machine != nullptr) {
        result += fmt::format(",machine={}", tpu.machine->name);
    }
    return twisted ? result + ",twisted=yes" : result;
}

/// Empty if it names none.
std::string hardware_text(const Layout& layout) {
    if (const auto* tpu = std::get_if<TpuLayout>(&layout.hardware)) {
        return tpu_text(*tpu, layout.twisted);
    }
    if (const auto* gpu = std::get_if<GpuLayout>(&layout.hardware)) {
        return fmt::format("{}={}", gpu->model->name, gpu->count);
    }
    return std::holds_alternative<CpuLayout>(layout.hardware) ? "cpu" : "";
}

/// Keys hold for all alternatives, so the machine type of one is written after an @.
std::string alternatives_text(const Layout& layout) {
    constexpr std::string_view machine_key = "machine=";
    std::vector<std::string> names;
    for (const Layout& choice : layout.choices()) {
        const std::string text = hardware_text(choice);
        const auto items = split(text, ',');
        names.emplace_back(items.front());
        if (items.size() > 1 && items[1].starts_with(machine_key)) {
            names.back().append("@").append(items[1].substr(machine_key.size()));
        }
    }
    return join(names, "|") + (layout.twisted ? ",twisted=yes" : "");
}

} // namespace

std::vector<Layout> Layout::choices() const {
    std::vector<Layout> all{*this};
    all.front().alternatives.clear();
    all.insert(all.end(), alternatives.begin(), alternatives.end());
    return all;
}

Layout Layout::any_of(std::vector<Layout> choices) {
    Layout first = std::move(choices.front());
    first.alternatives.assign(choices.begin() + 1, choices.end());
    return first;
}

std::string Layout::text() const {
    std::vector<std::string> items{alternatives.empty() ? hardware_text(*this)
                                                        : alternatives_text(*this)};
    std::erase(items, "");
    if (most_slices) {
        items.push_back(fmt::format("slices={}-{}", slices, *most_slices));
    } else if (slices != 1) {
        items.push_back(fmt::format("slices={}", slices));
    }
    std::ranges::copy(limits.items(), std::back_inserter(items));
    for (const auto& [key, time] :
         {std::pair("restart", restart_cost), std::pair("grow", grow_after),
          std::pair("stall", stall_after)}) {
        if (time) {
            items.push_back(fmt::format("{}={}", key, *time == forever ? "off" : time_text(*time)));
        }
    }
    if (max_cost) {
        items.push_back(fmt::format("max-cost={:.2f}", *max_cost));
    }
    if (numa.mode == NumaPolicy::Mode::off) {
        items.emplace_back("numa=off");
    } else if (numa.mode == NumaPolicy::Mode::one_node) {
        items.push_back(fmt::format("numa={}", numa.node));
    }
    items.insert(items.end(), other_pairs.begin(), other_pairs.end());
    return join(items, ",");
}

std::string layout_of_run(std::string_view text, std::uint32_t count) {
    auto layout = parse_layout(text);
    if (!layout) {
        return std::string(text);
    }
    layout->slices = count;
    layout->most_slices.reset();
    layout->grow_after.reset();
    return layout->text();
}

} // namespace slices
