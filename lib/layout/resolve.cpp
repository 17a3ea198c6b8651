#include "layout/resolve.hpp"

#include "base/text.hpp"

namespace slices {
namespace {

Result<> apply_to_slice(const Layout& layout, TpuLayout& tpu) {
    auto type = tpu.machine == nullptr ? *tpu.type
                                       : tpu_slice_spec(*tpu.family, tpu.type->shape, tpu.machine);
    if (layout.twisted) {
        type = type.and_then(twist);
    }
    if (!type) {
        return pass_on(type);
    }
    tpu = {tpu.family, *type};
    const MachineType& machine = *type->machine;
    if (layout.numa.mode == NumaPolicy::Mode::one_node && layout.numa.node >= machine.numa_nodes) {
        return refuse("{} has {}, numbered from 0; try {},numa={}", machine.name,
                      counted(machine.numa_nodes, "NUMA node"), type->text(),
                      machine.numa_nodes - 1);
    }
    return check_multislice(*type, layout.most_slices.value_or(layout.slices));
}

/// Refuses at once what no shape of a bare family could satisfy.
Result<> check_bare_family(const Layout& layout, const TpuLayout& tpu) {
    const TpuFamily& family = *tpu.family;
    if (tpu.machine != nullptr && tpu_family_of(*tpu.machine) != &family) {
        return refuse("{0} is not a {1} machine type; try {1},machine={2}", tpu.machine->name,
                      family.name, usual_machine(family).name);
    }
    if (layout.twisted && !family.pod.twists) {
        return refuse("{0} has no twisted torus; try {0}", family.name);
    }
    return tpu_slice_spec(family, usual_machine(family).shape)
        .and_then([&](const SliceSpec& smallest) {
            return check_multislice(smallest, layout.most_slices.value_or(layout.slices));
        });
}

/// The shape that a bare family takes when `nodes` hosts are shared among its slices.
Result<Shape> shape_for_nodes(const TpuLayout& tpu, std::uint32_t slices, std::uint32_t nodes) {
    const TpuFamily& family = *tpu.family;
    if (nodes % slices != 0) {
        return refuse("-N {} does not divide among {} slices; -N counts the hosts of them all",
                      nodes, slices);
    }
    const MachineType& machine = tpu.machine != nullptr ? *tpu.machine : usual_machine(family);
    const std::uint32_t hosts = nodes / slices;
    if (hosts > 1 && &machine != &usual_machine(family)) {
        return refuse("one {} is a whole slice; use -N {}", machine.name, slices);
    }
    const std::uint64_t chips = std::uint64_t{hosts} * machine.chips;
    const auto nearest = nearest_in_size(default_shapes(family), chips);
    if (nearest.front().chips() == chips) {
        return nearest.front();
    }
    const auto option = [&](const Shape& shape) {
        return fmt::format("-N {} ({})", shape.chips() / machine.chips * slices,
                           shape_layout(family, shape));
    };
    return refuse("no {} slice has {}; use {}", family.name, counted(hosts, "host"),
                  either(nearest, option));
}

Result<SliceSpec> choose_slice(const TpuLayout& tpu, std::uint32_t slices,
                               std::optional<std::uint32_t> nodes,
                               const std::optional<SliceSpec>& preferred) {
    const TpuFamily& family = *tpu.family;
    if (!nodes && preferred && preferred->family == &family &&
        (tpu.machine == nullptr || tpu.machine == preferred->machine)) {
        return *preferred;
    }
    return shape_for_nodes(tpu, slices, nodes.value_or(slices)).and_then([&](const Shape& shape) {
        return tpu_slice_spec(family, shape, tpu.machine);
    });
}

Result<> resolve_tpus(Layout& layout, TpuLayout& tpu, std::optional<std::uint32_t> nodes,
                      const std::optional<SliceSpec>& preferred) {
    if (!tpu.type) {
        const auto type = choose_slice(tpu, layout.slices, nodes, preferred);
        if (!type) {
            return pass_on(type);
        }
        tpu.type = *type;
        layout.twisted = layout.twisted || type->twisted;
    }
    if (const auto hosts = tpu.type->hosts() * layout.slices; nodes && *nodes != hosts) {
        return refuse("that is {}, but -N asks for {}; use -N {}, or leave -N out",
                      counted(hosts, "host"), *nodes, hosts);
    }
    return {};
}

Result<> resolve_gpus(GpuLayout& gpu, std::uint32_t nodes) {
    if (gpu.count != gpu.per_host && nodes != gpu.hosts) {
        return refuse("no node has {} of the {}; use -N {}, or ask for {}={} on each node",
                      gpu.count, gpu.model->title, gpu.hosts, gpu.model->name, gpu.per_host);
    }
    gpu.hosts = nodes;
    return {};
}

Result<> resolve_hardware(Layout& layout, std::optional<std::uint32_t> nodes,
                          const std::optional<SliceSpec>& preferred) {
    if (nodes == 0U && !std::holds_alternative<std::monostate>(layout.hardware)) {
        return refuse("a job has at least one node; leave -N 0 out");
    }
    if (auto* tpu = std::get_if<TpuLayout>(&layout.hardware)) {
        return resolve_tpus(layout, *tpu, nodes, preferred);
    }
    if (auto* gpu = std::get_if<GpuLayout>(&layout.hardware)) {
        return resolve_gpus(*gpu, nodes.value_or(gpu->hosts));
    }
    if (auto* cpu = std::get_if<CpuLayout>(&layout.hardware)) {
        cpu->hosts = nodes.value_or(cpu->hosts);
    }
    return {};
}

} // namespace

Result<Layout> apply_keys(Layout layout) {
    if (auto* tpu = std::get_if<TpuLayout>(&layout.hardware)) {
        const auto suits =
            tpu->type ? apply_to_slice(layout, *tpu) : check_bare_family(layout, *tpu);
        if (!suits) {
            return pass_on(suits);
        }
    } else if (layout.slices != 1 || layout.most_slices) {
        return refuse("slices= is only for TPUs; ask for more nodes with -N");
    } else if (layout.twisted) {
        return refuse("twisted= is only for TPUs; leave it out");
    }
    // The resolved form is parsed again on the controller and the hosts.
    if (const auto bytes = layout.text().size(); bytes > max_layout_bytes) {
        return refuse("spelt out it has {} bytes, and the limit is {}; shorten the other pairs",
                      bytes, max_layout_bytes);
    }
    return layout;
}

Result<Layout> prefix_refusal(std::string_view text, Result<Layout> result) {
    if (result) {
        return result;
    }
    constexpr std::size_t shown = 100;
    return refuse("layout {}{}: {}", printable(text.substr(0, shown)),
                  text.size() > shown ? "..." : "", printable(result.error().message));
}

Result<Layout> resolve(Layout layout, std::optional<std::uint32_t> nodes,
                       const std::optional<SliceSpec>& preferred) {
    const std::string asked = layout.text();
    for (Layout& alternative : layout.alternatives) {
        auto resolved = resolve(std::move(alternative), nodes, preferred);
        if (!resolved) {
            return resolved;
        }
        alternative = std::move(*resolved);
    }
    if (const auto resolved = resolve_hardware(layout, nodes, preferred); !resolved) {
        return prefix_refusal(asked, pass_on(resolved));
    }
    return prefix_refusal(asked, apply_keys(std::move(layout)));
}

} // namespace slices
