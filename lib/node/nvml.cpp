#include "node/nvml.hpp"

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
