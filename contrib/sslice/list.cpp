#include "list.hpp"

#include "base/text.hpp"
#include "catalog/slice_spec.hpp"
#include "machine.hpp"
#include "report.hpp"

#include <algorithm>

namespace slices {
namespace {

std::vector<std::string> texts_of(const std::vector<Shape>& shapes) {
    std::vector<std::string> texts(shapes.size());
    std::ranges::transform(shapes, texts.begin(), &Shape::text);
    return texts;
}

/// The legal shapes of one size, the default first.
std::vector<Shape> shapes_like(const Shape& usual, const std::vector<Shape>& all) {
    std::vector<Shape> shapes{usual};
    std::ranges::copy_if(all, std::back_inserter(shapes), [&](const Shape& shape) {
        return shape.chips() == usual.chips() && shape != usual;
    });
    return shapes;
}

Json family_json(const TpuFamily& family) {
    const TpuChip& chip = family.chip;
    const TpuPod& pod = family.pod;
    Json sizes = Json::array();
    for (const auto& shape : default_shapes(family)) {
        sizes.append(Json::object({{"name", size_name(family, shape.chips())},
                                   {"chips", shape.chips()},
                                   {"topology", shape.text()}}));
    }
    return Json::object({
        {"name", family.name},
        {"alias", or_null(family.alias)},
        {"code_name", or_null(family.code_name)},
        {"api", family.api == TpuApi::compute_engine ? "compute-engine" : "cloud-tpu"},
        {"image", or_null(family.image)},
        {"runtime_version", or_null(family.runtime_version)},
        {"chip", Json::object({{"tensor_cores", chip.tensor_cores},
                               {"sparse_cores", or_null(chip.sparse_cores)},
                               {"devices", family.devices_per_chip},
                               {"bf16_tflops", chip.bf16_tflops},
                               {"fp8_tflops", or_null(chip.fp8_tflops)},
                               {"hbm_gib", chip.hbm_gib},
                               {"hbm_gbytes_per_s", chip.hbm_gbytes_per_s},
                               {"ici_gbytes_per_s", or_null(chip.ici_gbytes_per_s)},
                               {"dcn_gbps", or_null(chip.dcn_gbps)}})},
        {"pod_chips", pod.chips},
        {"pod_bf16_tflops", pod.chips * chip.bf16_tflops},
        {"pod_fp8_tflops", or_null(pod.chips * chip.fp8_tflops)},
        {"max_slice_chips", pod.max_slice_chips},
        {"max_slices", pod.max_slices},
        {"max_multislice_chips", or_null(pod.max_multislice_chips)},
        {"ici_resiliency", pod.ici_resiliency},
        {"sizes", sizes},
        {"shapes", texts_of(legal_shapes(family))},
        {"twisted_shapes", texts_of(twisted_shapes(family))},
    });
}

Json model_json(const GpuModel& model) {
    Json offers = Json::array();
    for (const auto& offer : model.offers) {
        offers.append(Json::object({{"count", offer.count},
                                    {"hosts", offer.hosts},
                                    {"machine_type", offer.machine->name}}));
    }
    return Json::object({{"name", model.name},
                         {"alias", model.accelerator_type},
                         {"title", model.title},
                         {"counts", gpu_counts(model)},
                         {"offers", offers},
                         {"end_date", or_null(model.end_date)}});
}

/// Part of the catalog, with the machine types for which `wanted` holds.
template <typename Predicate>
Json catalog_json(const std::list<TpuFamily>& families, const std::list<GpuModel>& models,
                  Predicate wanted) {
    Json report = Json::object({{"tpu_families", Json::array()},
                                {"gpu_models", Json::array()},
                                {"machine_types", Json::array()}});
    for (const auto& family : families) {
        report["tpu_families"].append(family_json(family));
    }
    for (const auto& model : models) {
        report["gpu_models"].append(model_json(model));
    }
    for (const MachineType& machine : machine_types()) {
        if (wanted(machine)) {
            report["machine_types"].append(machine_json(machine));
        }
    }
    return report;
}

void print_overview() {
    Table tpus{{"TPU", "ALSO", "SMALLEST", "MAX CHIPS", "HBM GiB", "TFLOP/s", "MACHINE TYPE"}};
    for (const auto& family : tpu_families()) {
        tpus.push_back(
            {std::string(family.name), std::string(family.alias),
             family.pod.listed_shapes.front().text(), std::to_string(family.pod.max_slice_chips),
             std::to_string(family.chip.hbm_gib), std::to_string(family.chip.bf16_tflops),
             std::string(usual_machine(family).name)});
    }
    Table gpus{{"GPU", "ALSO", "COUNTS", "RETIRED AS OF"}};
    for (const auto& model : gpu_models()) {
        std::vector<std::string> counts;
        for (const auto count : gpu_counts(model)) {
            counts.push_back(std::to_string(count));
        }
        gpus.push_back({std::string(model.name), std::string(model.accelerator_type),
                        join(counts, " "), std::string(model.end_date)});
    }
    print_table(tpus);
    fmt::print("\n");
    print_table(gpus);
    fmt::print("\ncpu asks for a node without accelerators. HBM and BF16 TFLOP/s are per chip.\n"
               "`sslice list FAMILY` gives the specifications and every legal shape.\n");
}

/// "2 TensorCores, 4 SparseCores", without the figures that are not published.
std::string figures(std::initializer_list<std::pair<std::uint32_t, std::string_view>> all) {
    std::vector<std::string> known;
    for (const auto& [figure, unit] : all) {
        if (figure != 0) {
            known.push_back(fmt::format("{} {}", figure, unit));
        }
    }
    return join(known, ", ");
}

void print_chip(const TpuFamily& family) {
    const TpuChip& chip = family.chip;
    std::vector<std::string> cores{counted(chip.tensor_cores, "TensorCore")};
    if (chip.sparse_cores != 0) {
        cores.push_back(counted(chip.sparse_cores, "SparseCore"));
    }
    cores.push_back(counted(family.devices_per_chip, "JAX device"));
    print_field("Each chip", join(cores, ", "));
    print_field("  Compute",
                figures({{chip.bf16_tflops, "BF16 TFLOP/s"}, {chip.fp8_tflops, "FP8 TFLOP/s"}}));
    print_field("  HBM", figures({{chip.hbm_gib, "GiB"}, {chip.hbm_gbytes_per_s, "GB/s"}}));
    print_field("  Network", figures({{chip.ici_gbytes_per_s, "GB/s of ICI both ways"},
                                      {chip.dcn_gbps, "Gbps of DCN"}}));
}

void print_pod(const TpuFamily& family) {
    const TpuPod& pod = family.pod;
    print_field("Pod", figures({{pod.chips, "chips"},
                                {pod.chips * family.chip.bf16_tflops, "BF16 TFLOP/s"},
                                {pod.chips * family.chip.fp8_tflops, "FP8 TFLOP/s"}}));
    print_field("Largest slice", counted(pod.max_slice_chips, "chip"));
    print_field("Multislice", pod.max_slices == 1
                                  ? "no"
                                  : "up to " + figures({{pod.max_slices, "slices"},
                                                        {pod.max_multislice_chips, "chips"}}));
    if (pod.cube_edge != 0) {
        const std::string from_a_cube = fmt::format("from {0}x{0}x{0} up", pod.cube_edge);
        print_field("Wrap-around", "every axis, " + from_a_cube);
        print_field("ICI resiliency", pod.ici_resiliency.value_or(false) ? from_a_cube : "");
    } else if (pod.wrapping_axis != 0) {
        print_field("Wrap-around", fmt::format("each axis of length {}", pod.wrapping_axis));
    }
    print_field("Twisted tori", join(texts_of(twisted_shapes(family)), " "));
}

void print_family(const TpuFamily& family) {
    print_field("Family", family.name);
    print_field("Alias", family.alias);
    print_field("Code name", family.code_name);
    print_field("Made through",
                family.api == TpuApi::compute_engine ? "Compute Engine" : "the Cloud TPU API");
    print_field("Image family", family.image.substr(family.image.rfind('/') + 1));
    print_field("Runtime version", family.runtime_version);
    print_chip(family);
    print_pod(family);
    for (const MachineType* machine : family.machines) {
        print_field("Host", machine_summary(*machine));
    }
    fmt::print("\n");
    print_field("SIZE", "CHIPS  HOSTS  SHAPES, THE DEFAULT FIRST");
    const auto all = legal_shapes(family);
    for (const auto& usual : default_shapes(family)) {
        constexpr std::size_t shapes_per_line = 5;
        const auto shapes = texts_of(shapes_like(usual, all));
        std::string name = size_name(family, usual.chips());
        std::string counts =
            fmt::format("{:<7}{}", usual.chips(), sized_slice(family, usual).hosts());
        for (auto next = shapes.begin(); next != shapes.end();) {
            const auto first = next;
            std::ranges::advance(next, shapes_per_line, shapes.end());
            print_field(std::exchange(name, ""), fmt::format("{:14}{}", std::exchange(counts, ""),
                                                             join({first, next}, " ")));
        }
    }
}

void print_model(const GpuModel& model) {
    print_field("Model", fmt::format("{}, the {}", model.name, model.title));
    print_field("Alias", model.accelerator_type);
    std::vector<std::string> caveats;
    for (const auto& offer : model.offers) {
        if (offer.is_part_of_vm()) {
            print_field(counted(offer.count, "GPU"),
                        fmt::format("a part of {}", offer.machine->name));
            continue;
        }
        const std::string hosts = offer.hosts == 1 ? "" : fmt::format("{} x ", offer.hosts);
        print_field(counted(offer.count, "GPU"), hosts + machine_summary(*offer.machine));
        for (const auto& caveat : gpu_caveats(model, *offer.machine)) {
            if (std::ranges::count(caveats, caveat) == 0) {
                caveats.push_back(caveat);
            }
        }
    }
    for (const auto& caveat : caveats) {
        print_field("Note", caveat);
    }
}

void list_everything(bool json) {
    if (!json) {
        return print_overview();
    }
    print_json(catalog_json(tpu_families(), gpu_models(), [](const MachineType&) { return true; }));
}

void list_family(const TpuFamily& family, bool json) {
    if (!json) {
        return print_family(family);
    }
    print_json(catalog_json({family}, {}, [&](const MachineType& machine) {
        return tpu_family_of(machine) == &family;
    }));
}

void list_model(const GpuModel& model, bool json) {
    if (!json) {
        return print_model(model);
    }
    print_json(catalog_json({}, {model}, [&](const MachineType& machine) {
        return std::ranges::count(model.offers, &machine, &GpuOffer::machine) > 0;
    }));
}

void list_cpu(bool json) {
    if (!json) {
        print_field("cpu", "a node without accelerators, of any machine type");
        Table table{{"MACHINE TYPE", "CPUS", "GiB", "CPU", "BOOT DISK"}};
        for (const MachineType& machine : machine_types()) {
            if (machine.chips == 0) {
                table.push_back(
                    {std::string(machine.name), std::to_string(machine.vcpus),
                     fmt::format("{:.1f}", static_cast<double>(machine.memory_mib) / mib_per_gib),
                     machine.is_arm ? "Arm" : "x86", std::string(machine.boot_disk)});
            }
        }
        fmt::print("\n");
        return print_table(table);
    }
    print_json(catalog_json({}, {}, [](const MachineType& machine) { return machine.chips == 0; }));
}

} // namespace

Result<> run(const ListOptions& options) {
    if (!options.family) {
        list_everything(options.json);
    } else if (const TpuFamily* family = find_tpu_family(*options.family)) {
        list_family(*family, options.json);
    } else if (const GpuModel* model = find_gpu_model(*options.family)) {
        list_model(*model, options.json);
    } else if (lower(*options.family) == "cpu") {
        list_cpu(options.json);
    } else {
        const auto guess = closest(*options.family, accelerator_names());
        return refuse("{} is not a known TPU family or GPU model; try {}",
                      printable(*options.family), guess.value_or(either(accelerator_names())));
    }
    return {};
}

} // namespace slices
