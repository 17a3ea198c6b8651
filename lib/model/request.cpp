#include "model/request.hpp"

#include "model/pool.hpp"

#include <algorithm>

namespace slices {

bool Request::accepts_hosts(std::uint32_t least, std::uint32_t most) const {
    return std::ranges::any_of(options, [&](const Option& option) {
        const std::uint32_t largest = std::min(option.most, most / option.spec.hosts());
        return largest >= option.least && largest * option.spec.hosts() >= least;
    });
}

const Request::Option* Request::option_for(const NodeSet& set) const {
    const auto found = std::ranges::find_if(options, [&](const Option& option) {
        return can_serve(set, option.spec, option.least, limits);
    });
    return found != options.end() ? &*found : nullptr;
}

std::size_t Request::options_served_by(const NodeSet& set) const {
    return static_cast<std::size_t>(std::ranges::count_if(options, [&](const Option& option) {
        const SliceSpec& spec = option.spec;
        return spec.has_tpus() ? can_serve(set, spec, option.least, limits)
                               : set.family == nullptr && set.gpu == spec.gpu &&
                                     set.chips_per_host >= spec.gpus && has_source(set, limits);
    }));
}

std::optional<Request> to_request(const Layout& layout) {
    Request request{.limits = layout.limits,
                    .restart_cost = layout.restart_cost,
                    .grow_after = layout.grow_after.value_or(default_grow_after),
                    .stall_after = layout.stall_after,
                    .max_cost = layout.max_cost};
    for (const Layout& choice : layout.choices()) {
        const auto add = [&](const SliceSpec& spec, std::uint32_t count) {
            request.options.push_back(
                {spec, count, choice.most_slices.value_or(count), choice.text()});
        };
        if (const auto* tpu = std::get_if<TpuLayout>(&choice.hardware);
            tpu != nullptr && tpu->type) {
            add(*tpu->type, choice.slices);
        } else if (const auto* gpu = std::get_if<GpuLayout>(&choice.hardware)) {
            add({.machine = gpu->machine, .gpu = gpu->model, .gpus = gpu->per_host}, gpu->hosts);
        } else if (const auto* cpu = std::get_if<CpuLayout>(&choice.hardware)) {
            add({}, cpu->hosts);
        } else {
            return std::nullopt;
        }
    }
    return request;
}

} // namespace slices
