#include "layout/hardware.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace slices {
namespace {

constexpr std::string_view spot_suffix = ":spot";

/// Takes Kinetic's optional "tpu-" or "tpu:" off `text`, for `kind` "tpu".
std::string_view without_prefix(std::string_view text, std::string_view kind) {
    const bool has_prefix = text.size() > kind.size() && text.starts_with(kind) &&
                            (text[kind.size()] == '-' || text[kind.size()] == ':');
    return has_prefix ? text.substr(kind.size() + 1) : text;
}

/// Also by the names in Google's announcements: "trillium", "ironwood" and "v7x".
const TpuFamily* family_named(std::string_view name) {
    for (const TpuFamily& family : tpu_families()) {
        const bool is_short_form = name.starts_with('v') && family.name.starts_with("tpu") &&
                                   name.substr(1) == family.name.substr(3);
        if (is_short_form || (!name.empty() && name == lower(family.code_name))) {
            return &family;
        }
    }
    return find_tpu_family(name);
}

Result<NamedHardware> one_slice(const TpuFamily& family, const Shape& shape) {
    return tpu_slice_spec(family, shape).map([&](const SliceSpec& type) {
        return NamedHardware{TpuLayout{&family, type}};
    });
}

/// FAMILY=SHAPE.
Result<NamedHardware> parse_shaped(const TpuFamily& family, std::string_view value) {
    const auto shape = Shape::parse(value);
    if (shape) {
        return one_slice(family, *shape);
    }
    // A lone number is most likely a size, with "=" typed for "-".
    const std::uint32_t chips = parse_count(value).value_or(0) / family.chip.tensor_cores;
    return refuse(
        "{}; try {}", shape.error().message,
        shape_layout(family, default_shape(family, chips).value_or(usual_machine(family).shape)));
}

/// FAMILY-N, where N counts TensorCores as it does for Google. Kinetic counts chips, and is
/// followed only for those of its names that mean nothing to Google.
Result<NamedHardware> parse_size(const TpuFamily& family, std::string_view value) {
    const auto count = parse_count(value);
    if (!count) {
        return refuse("a size is a number of TensorCores with no leading zero; try {}",
                      size_name(family, usual_machine(family).chips));
    }
    const std::uint32_t cores = family.chip.tensor_cores;
    const auto for_google =
        *count % cores == 0 ? default_shape(family, *count / cores) : std::nullopt;
    const bool kinetic_differs = cores != 1 && std::ranges::count(family.kinetic_sizes, *count) > 0;
    const auto for_kinetic = kinetic_differs ? default_shape(family, *count) : std::nullopt;

    if (!for_google && !for_kinetic) {
        const std::uint64_t chips = (std::uint64_t{*count} + cores - 1) / cores;
        const auto name = [&](const Shape& shape) { return size_name(family, shape.chips()); };
        return refuse("no {} slice has {}{}; try {}", family.name,
                      counted(*count, cores == 1 ? "chip" : "TensorCore"),
                      cores == 1 ? "" : fmt::format(", at {} to a chip", cores),
                      either(nearest_in_size(default_shapes(family), chips), name));
    }

    auto named = one_slice(family, for_google ? *for_google : *for_kinetic);
    if (named && !for_google) {
        named->notes.push_back(
            fmt::format("{}-{} is Kinetic's name, which counts chips; Google calls this slice {}",
                        family.name, *count, size_name(family, *count)));
    } else if (named && kinetic_differs) {
        named->notes.push_back(fmt::format(
            "{}-{} counts TensorCores, as Google does, and so has {} chips; in Kinetic it means {} "
            "chips, which is {}",
            family.name, *count, for_google->chips(), *count,
            for_kinetic ? shape_layout(family, *for_kinetic) : "more than any slice has"));
    }
    return named;
}

/// FAMILY-N, or Kinetic's FAMILY-SHAPE.
Result<NamedHardware> parse_dashed(const TpuFamily& family, std::string_view value) {
    auto named = value.find('x') == std::string_view::npos ? parse_size(family, value)
                                                           : parse_shaped(family, value);
    if (named) {
        SliceSpec& type = *std::get<TpuLayout>(named->hardware).type;
        type = sized_slice(family, type.shape);
    }
    return named;
}

Result<NamedHardware> parse_gpus(const GpuModel& model, std::string_view value) {
    const auto offer =
        std::ranges::find(model.offers, parse_count(value).value_or(0), &GpuOffer::count);
    if (offer == model.offers.end()) {
        const auto counts = gpu_counts(model);
        const auto enough = std::ranges::lower_bound(counts, parse_number(value).value_or(1));
        return refuse("the {} comes in counts of {}; try {}={}", model.title,
                      either(counts, [](std::uint32_t count) { return std::to_string(count); }),
                      model.name, enough == counts.end() ? counts.back() : *enough);
    }
    const std::uint32_t per_host = offer->count / offer->hosts;
    NamedHardware named{GpuLayout{&model, per_host, offer->hosts, offer->machine, offer->count},
                        gpu_caveats(model, *offer->machine)};
    if (offer->hosts > 1) {
        named.notes.push_back(
            fmt::format("Kinetic takes this for one VM, but none has {} of the {}; it is {} hosts, "
                        "and a process sees the {} of its own",
                        offer->count, model.title, offer->hosts, per_host));
    }
    return named;
}

/// A layout for one VM of this type, if it has accelerators.
std::optional<std::string> layout_for(const MachineType& machine) {
    if (const TpuFamily* family = tpu_family_of(machine)) {
        for (const auto& shape : family->pod.listed_shapes) {
            if (const auto type = tpu_slice_spec(*family, shape, &machine)) {
                return type->text();
            }
        }
    }
    if (const GpuModel* model = gpu_model_of(machine)) {
        return fmt::format("{}={}", model->name, machine.chips);
    }
    return std::nullopt;
}

/// Empty if `item` names no family or model that the catalog has.
std::optional<Result<NamedHardware>> parse_known(std::string_view item) {
    if (item == "cpu") {
        return NamedHardware{CpuLayout{}};
    }
    const auto tpu = without_prefix(item, "tpu");
    const auto tpu_end = tpu.find_first_of("=-");
    if (const TpuFamily* family = family_named(tpu.substr(0, tpu_end))) {
        if (tpu_end == std::string_view::npos) {
            return NamedHardware{TpuLayout{family}};
        }
        const auto value = tpu.substr(tpu_end + 1);
        return tpu[tpu_end] == '=' ? parse_shaped(*family, value) : parse_dashed(*family, value);
    }
    const auto gpu = without_prefix(item, "gpu");
    if (const GpuModel* model = find_gpu_model(gpu)) {
        return parse_gpus(*model, "1").map([](NamedHardware named) {
            named.is_bare_gpu_model = true;
            return named;
        });
    }
    // The count comes after the last separator, since names have dashes of their own.
    for (const auto end : {gpu.find('='), gpu.find_last_of("x-")}) {
        if (const GpuModel* model = find_gpu_model(gpu.substr(0, end))) {
            return parse_gpus(*model, gpu.substr(end + 1));
        }
    }
    return std::nullopt;
}

/// The family or model that `stem` is, is the start of, or is a misspelling of.
std::optional<std::string> name_meant_by(std::string_view stem) {
    if (const GpuModel* model = find_gpu_model(stem)) {
        return std::string(model->name);
    }
    // "tpuv6e", "7x", "v7" and "v6" all name a generation, and must not lead to another.
    std::string_view generation = stem;
    for (const std::string_view prefix : {"tpu", "_", "v"}) {
        generation.remove_prefix(generation.starts_with(prefix) ? prefix.size() : 0);
    }
    const bool is_generation = !generation.empty() &&
                               parse_number(generation.substr(0, 1)).has_value() &&
                               !parse_number(generation.substr(1, 1));
    std::vector<std::string> names;
    if (is_generation) {
        for (const TpuFamily& family : tpu_families()) {
            if (family.name[family.name.find_first_of("0123456789")] != generation.front()) {
                continue;
            }
            if (family.name.ends_with(generation) || family.alias.ends_with(generation) ||
                family.alias.find(generation) == 1) {
                return std::string(family.name);
            }
            names.emplace_back(family.name);
        }
        return names.empty() ? std::nullopt
                             : std::optional(closest(stem, names).value_or(names.front()));
    }
    names = accelerator_names();
    names.emplace_back("cpu");
    for (const TpuFamily& family : tpu_families()) {
        if (!family.code_name.empty()) {
            names.push_back(lower(family.code_name));
        }
    }
    return closest(stem, names);
}

tl::unexpected<Error> refuse_unknown(std::string_view item) {
    const auto stem = item.substr(0, item.find_first_of("=:"));
    if (stem == "cpu") {
        return refuse("cpu takes no count, which is for --cpus-per-task to give; try cpu");
    }
    // Kinetic picks a type for these by a ranking of its own, which says nothing of a cluster.
    const auto rest = item.substr(std::min(stem.size() + 1, item.size()));
    if ((stem == "tpu" || stem == "gpu") && (rest.empty() || parse_number(rest))) {
        auto names = accelerator_names();
        std::erase_if(names, [&](const std::string& name) {
            return (find_tpu_family(name) != nullptr) != (stem == "tpu");
        });
        return refuse("{} does not say which type; name {}", item, either(names));
    }
    const char* what = find_machine_type(item) != nullptr ? "a machine type, not a layout"
                                                          : "not a known TPU or GPU";
    if (const auto guess = correct_spelling(item)) {
        return refuse("{} is {}; try {}", item, what, *guess);
    }
    return refuse("{} is {}; name cpu or one of {}", item, what, either(accelerator_names()));
}

} // namespace

std::optional<std::string> correct_spelling(std::string_view item) {
    std::vector<std::string> machine_names;
    for (const MachineType& machine : machine_types()) {
        if (machine.chips > 0) {
            machine_names.emplace_back(machine.name);
        }
    }
    if (const auto name = closest(item, machine_names)) {
        return layout_for(*find_machine_type(*name));
    }
    const auto word = without_prefix(without_prefix(item, "tpu"), "gpu");
    std::optional<std::string> bare;
    for (const auto end : {word.find_last_of("=-:_"), word.rfind('x'), word.size()}) {
        const auto name = name_meant_by(word.substr(0, end));
        if (!name) {
            continue;
        }
        const std::string rest(word.substr(std::min(end, word.size())));
        for (const std::string& whole :
             {*name + rest, rest.empty() ? *name : *name + "=" + rest.substr(1),
              rest.empty() ? *name : *name + "-" + rest.substr(1)}) {
            if (const auto parsed = parse_known(whole); parsed && *parsed) {
                return whole;
            }
        }
        bare = bare ? bare : name;
    }
    return bare;
}

bool is_about_hardware(std::string_view item) {
    const auto equals = item.find('=');
    const auto key = item.substr(0, equals);
    return equals == std::string_view::npos ||
           family_named(without_prefix(key, "tpu")) != nullptr ||
           find_gpu_model(without_prefix(key, "gpu")) != nullptr ||
           (key.find_first_of("0123456789") != std::string_view::npos &&
            Shape::parse(item.substr(equals + 1)).has_value());
}

Result<NamedHardware> parse_hardware(std::string_view item) {
    const bool spot = item.size() > spot_suffix.size() && item.ends_with(spot_suffix);
    if (spot) {
        item.remove_suffix(spot_suffix.size());
    }
    auto named = parse_known(item);
    if (!named) {
        return refuse_unknown(item);
    }
    if (*named) {
        (*named)->spot = spot;
    }
    return *named;
}

std::optional<std::uint32_t> parse_count(std::string_view text) {
    return text.size() > 1 && text.front() == '0' ? std::nullopt : parse_number(text);
}

} // namespace slices
