#include "node/nvml.hpp"

#include "base/text.hpp"

#include <dlfcn.h>

#include <algorithm>

namespace slices {
namespace {

// As in nvml.h, which only NVIDIA's toolkit has.
struct NvmlUtilization {
    unsigned gpu = 0;
    unsigned memory = 0;
};

struct NvmlMemory {
    unsigned long long total = 0;
    unsigned long long free = 0;
    unsigned long long used = 0;
};

} // namespace

template <typename... Arguments>
bool Nvml::call(const char* function, Arguments... arguments) const {
    auto* const entry = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, function));
    return entry != nullptr && entry(arguments...) == 0;
}

Result<Nvml> Nvml::open() {
    Nvml nvml(dlopen("libnvidia-ml.so.1", RTLD_NOW));
    if (nvml.library_ == nullptr) {
        return fail(ErrorKind::not_found, "{}", dlerror());
    }
    unsigned count = 0;
    if (!nvml.call("nvmlInit_v2") || !nvml.call("nvmlDeviceGetCount_v2", &count)) {
        return fail(ErrorKind::transient, "NVIDIA's driver does not answer");
    }
    for (unsigned index = 0; index < count; ++index) {
        void* device = nullptr;
        if (unsigned minor = 0; nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &device) &&
                                nvml.call("nvmlDeviceGetMinorNumber", device, &minor)) {
            nvml.devices_[minor] = device;
        }
    }
    return nvml;
}

Result<> Nvml::check(std::size_t count) const {
    // As in nvml.h. Errors are those since the driver was loaded.
    constexpr int uncorrected = 1;
    constexpr int volatile_count = 0;
    constexpr unsigned most_links = 18;
    constexpr unsigned least_switched_links = 12;
    if (devices_.size() != count) {
        return refuse("NVIDIA's driver has {} of {} GPUs", devices_.size(), count);
    }
    std::map<std::uint32_t, unsigned> links;
    for (const auto& [number, device] : devices_) {
        if (unsigned long long errors = 0;
            call("nvmlDeviceGetTotalEccErrors", device, uncorrected, volatile_count, &errors) &&
            errors > 0) {
            return refuse("GPU {} has had {}", number,
                          counted(errors, "uncorrectable memory error"));
        }
        for (unsigned link = 0; link < most_links; ++link) {
            int is_up = 0;
            links[number] +=
                call("nvmlDeviceGetNvLinkState", device, link, &is_up) && is_up != 0 ? 1 : 0;
        }
    }
    // Behind NVSwitches all GPUs have as many links. Older ones are wired to each other unevenly.
    const auto [fewest, most] =
        std::ranges::minmax_element(links, {}, [](const auto& each) { return each.second; });
    if (fewest != links.end() && most->second >= least_switched_links &&
        fewest->second < most->second) {
        return refuse("GPU {} has {} of {} NVLinks up", fewest->first, fewest->second,
                      most->second);
    }
    return {};
}

ChipSample Nvml::sample(const std::vector<std::uint32_t>& gpus) const {
    ChipSample sample;
    NvmlMemory all;
    for (const auto& [number, device] : devices_) {
        NvmlUtilization percent;
        if (std::ranges::count(gpus, number) == 0 ||
            !call("nvmlDeviceGetUtilizationRates", device, &percent)) {
            continue;
        }
        sample.duty.push_back(std::min(percent.gpu / 100.0, 1.0));
        if (NvmlMemory memory; call("nvmlDeviceGetMemoryInfo", device, &memory)) {
            all.total += memory.total;
            all.used += memory.used;
        }
    }
    sample.is_partial = sample.duty.size() < gpus.size();
    sample.memory =
        all.total > 0 ? static_cast<double>(all.used) / static_cast<double>(all.total) : 0;
    return sample;
}

} // namespace slices
