#include "explain.hpp"

#include "base/text.hpp"
#include "config/config.hpp"
#include "layout/layout.hpp"
#include "machine.hpp"
#include "report.hpp"
#include "sched/quote.hpp"

namespace slices {
namespace {

constexpr const char* no_hardware = "this asks for no hardware";

/// What every kind of hardware has in common. Counts cover the whole request.
struct Totals {
    std::string_view family;
    std::optional<std::uint64_t> chips;
    std::optional<std::uint32_t> hosts;
    const MachineType* machine = nullptr;
    const SliceSpec* slice = nullptr;
};

Totals totals_of(const Layout& layout) {
    if (const auto* tpu = std::get_if<TpuLayout>(&layout.hardware)) {
        const SliceSpec& slice = *tpu->type;
        return {tpu->family->name, std::uint64_t{slice.shape.chips()} * layout.slices,
                slice.hosts() * layout.slices, slice.machine, &slice};
    }
    if (const auto* gpu = std::get_if<GpuLayout>(&layout.hardware)) {
        return {gpu->model->name, std::uint64_t{gpu->per_host} * gpu->hosts, gpu->hosts,
                gpu->machine};
    }
    if (const auto* cpu = std::get_if<CpuLayout>(&layout.hardware)) {
        return {.family = "cpu", .hosts = cpu->hosts};
    }
    return {};
}

std::string numa_text(const NumaPolicy& numa) {
    if (numa.mode == NumaPolicy::Mode::one_node) {
        return std::to_string(numa.node);
    }
    return numa.mode == NumaPolicy::Mode::off ? "off" : "auto";
}

Json as_json(const Layout& layout, const Totals& totals) {
    const SliceSpec* slice = totals.slice;
    const MachineType* machine = totals.machine;
    Json report = Json::object({
        {"layout", layout.text()},
        {"family", or_null(totals.family)},
        {"topology", slice != nullptr ? Json(slice->shape.text()) : Json()},
        {"chips", totals.chips},
        {"hosts", totals.hosts},
        {"machine_type", machine != nullptr ? Json(machine->name) : Json()},
    });
    if (slice != nullptr) {
        const auto wraps = slice->wraps();
        const TpuFamily& family = *slice->family;
        report.set("google_name", slice->google_name());
        report.set("slices", layout.slices);
        report.set("most_slices", layout.most_slices.value_or(layout.slices));
        report.set("hosts_per_slice", slice->hosts());
        report.set("wrap_around", std::vector(wraps.begin(), wraps.begin() + slice->shape.rank));
        report.set("twisted", slice->twisted);
        report.set("can_twist", can_twist(family, slice->shape));
        report.set("ici_resiliency", slice->ici_resiliency());
        report.set("devices", *totals.chips * family.devices_per_chip);
        report.set("hbm_gib", *totals.chips * family.chip.hbm_gib);
        report.set("bf16_tflops", *totals.chips * family.chip.bf16_tflops);
    }
    report.set("host", machine != nullptr ? machine_json(*machine) : Json());
    report.set("capacity", or_null(join(names_of(layout.limits.capacities), "|")));
    report.set("zones", layout.limits.zones);
    report.set("reservations", layout.limits.reservations);
    Json alternatives = Json::array();
    for (const Layout& alternative : layout.alternatives) {
        alternatives.append(as_json(alternative, totals_of(alternative)));
    }
    report.set("alternatives", alternatives);
    report.set("numa", numa_text(layout.numa));
    report.set("other_pairs", layout.other_pairs);
    report.set("notes", layout.notes);
    report.set("warnings", totals.family.empty() ? std::vector<std::string>{no_hardware}
                                                 : std::vector<std::string>());
    return report;
}

std::string wiring_of(const SliceSpec& slice) {
    std::vector<std::string> axes;
    for (std::uint32_t axis = 0; axis < slice.shape.rank; ++axis) {
        if (slice.wraps().at(axis)) {
            axes.emplace_back(1, "xyz"[axis]);
        }
    }
    std::string wiring = axes.empty() ? "no wrap-around" : "wraps around in " + join(axes, ", ");
    if (slice.twisted) {
        wiring += "; a twisted torus, which only the Cloud TPU API makes";
    } else if (can_twist(*slice.family, slice.shape)) {
        wiring += "; twisted=yes would twist it";
    }
    return slice.ici_resiliency().value_or(false) ? wiring + "; ICI resiliency is on" : wiring;
}

void print_slices(const SliceSpec& slice, std::uint32_t count, std::uint64_t chips) {
    const TpuFamily& family = *slice.family;
    print_field("Topology",
                fmt::format("{}, which Google calls {}", slice.shape.text(), slice.google_name()));
    if (count > 1) {
        print_field("Slices", fmt::format("{}, each of {}", count, counted(slice.hosts(), "host")));
    }
    print_field("Interconnect", wiring_of(slice));
    print_field("In all", fmt::format("{} GiB of HBM, {} BF16 TFLOP/s, {}",
                                      chips * family.chip.hbm_gib, chips * family.chip.bf16_tflops,
                                      counted(chips * family.devices_per_chip, "JAX device")));
}

void print_text(const Layout& layout, const Totals& totals) {
    print_field("Layout", layout.text());
    print_field("Family", totals.family.empty() ? fmt::format("none: {}", no_hardware)
                                                : std::string(totals.family));
    if (totals.chips) {
        print_field(totals.slice != nullptr ? "Chips" : "GPUs", std::to_string(*totals.chips));
    }
    if (totals.hosts) {
        print_field("Hosts", std::to_string(*totals.hosts));
    }
    if (totals.slice != nullptr) {
        print_slices(*totals.slice, layout.slices, *totals.chips);
    }
    if (layout.most_slices) {
        print_field(
            "At most",
            fmt::format("{} slices on {}; the figures above are for {}", *layout.most_slices,
                        counted(std::uint64_t{*layout.most_slices} * totals.slice->hosts(), "host"),
                        layout.slices));
    }
    if (totals.machine != nullptr) {
        print_field("Each host", machine_summary(*totals.machine));
    }
    print_field("Passed on", join(layout.other_pairs, " "));
    for (const auto& note : layout.notes) {
        print_field("Note", note);
    }
    for (const Layout& alternative : layout.alternatives) {
        fmt::print("\nOr else:\n");
        print_text(alternative, totals_of(alternative));
    }
}

std::optional<Quote> quote_in(const Config& config, const Layout& layout) {
    QuotedJob job{layout};
    for (const NodeSet& set : config.node_sets) {
        job.sets.push_back(&set);
    }
    return quote_for(job);
}

Json as_json(const Quote& quote) {
    return Json::object(
        {{"least", quote.least}, {"most", quote.most}, {"complete", quote.is_complete}});
}

} // namespace

Result<> run(const ExplainOptions& options) {
    const auto time_limit = options.time ? parse_time(*options.time) : Result<Seconds>();
    if (!time_limit) {
        return refuse("--time {}: write a time as sbatch takes it, such as 90 or 1-12:00:00",
                      printable(*options.time));
    }
    // As sbatch reads it.
    const Seconds limit = *time_limit == Seconds(0) || *time_limit == forever
                              ? forever
                              : std::chrono::ceil<std::chrono::minutes>(*time_limit);
    // The layout means the same on a machine that has no slices.conf.
    const Config config = load_config(slices_conf_path()).value_or(Config());
    const auto layout =
        parse_user_layout(options.layout, config.layout_keys).and_then([&](Layout parsed) {
            return resolve(std::move(parsed), options.nodes);
        });
    if (!layout) {
        return pass_on(layout);
    }
    const auto quote = quote_in(config, *layout);
    if (options.json) {
        Json report = as_json(*layout, totals_of(*layout));
        report.set("hourly_cost", quote ? as_json(*quote) : Json());
        print_json(report);
    } else {
        print_text(*layout, totals_of(*layout));
        print_field("Cost",
                    quote ? quote->text(options.time ? std::optional(limit) : std::nullopt) : "");
    }
    return {};
}

} // namespace slices
