#include "catalog/catalog.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace slices {
namespace {

template <typename Entry, typename Predicate>
const Entry* find_entry(const std::list<Entry>& entries, const Predicate& matches) {
    const auto found = std::ranges::find_if(entries, matches);
    return found == entries.end() ? nullptr : &*found;
}

} // namespace

const TpuFamily* find_tpu_family(std::string_view name) {
    return find_entry(tpu_families(), [wanted = lower(name)](const TpuFamily& family) {
        return family.name == wanted || (!wanted.empty() && family.alias == wanted);
    });
}

const GpuModel* find_gpu_model(std::string_view name) {
    return find_entry(gpu_models(), [wanted = lower(name)](const GpuModel& model) {
        return model.name == wanted || model.accelerator_type == wanted;
    });
}

const MachineType* find_machine_type(std::string_view name) {
    return find_entry(machine_types(), [wanted = lower(name)](const MachineType& machine) {
        return machine.name == wanted;
    });
}

std::vector<std::string> accelerator_names() {
    std::vector<std::string> names;
    for (const auto& family : tpu_families()) {
        names.emplace_back(family.name);
    }
    for (const auto& model : gpu_models()) {
        names.emplace_back(model.name);
    }
    return names;
}

const TpuFamily* tpu_family_of(const MachineType& machine) {
    return find_entry(tpu_families(), [&](const TpuFamily& family) {
        return std::ranges::count(family.machines, &machine) > 0;
    });
}

const GpuModel* gpu_model_of(const MachineType& machine) {
    return find_entry(gpu_models(), [&](const GpuModel& model) {
        return machine.chips > 0 &&
               std::ranges::count(model.offers, &machine, &GpuOffer::machine) > 0;
    });
}

std::vector<std::uint32_t> gpu_counts(const GpuModel& model) {
    std::vector<std::uint32_t> counts;
    for (const auto& offer : model.offers) {
        if (counts.empty() || counts.back() != offer.count) {
            counts.push_back(offer.count);
        }
    }
    return counts;
}

std::vector<std::string> gpu_caveats(const GpuModel& model, const MachineType& machine) {
    std::vector<std::string> caveats;
    if (!model.end_date.empty()) {
        caveats.push_back(fmt::format("the {} is retired from Google Cloud as of {}", model.title,
                                      model.end_date));
    }
    if (machine.spot_only) {
        caveats.push_back(
            fmt::format("Google Cloud sells {} only as spot or flex-start", machine.name));
    }
    return caveats;
}

} // namespace slices
