// Stands in for NVIDIA's libnvidia-ml on the lab's VMs. A GPU is a file /dev/nvidiaN, and is as
// busy as use-chips has written in /dev/shm/lab-gpu-N. As on real hosts, NVML's own order of the
// GPUs is not that of those files. It has a fault while /dev/shm/lab-gpu-N-ecc, -link or -lost
// exists.
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

constexpr int success = 0;
constexpr int uninitialized = 1;
constexpr int invalid_argument = 2;
constexpr int gpu_is_lost = 15;

struct Utilization {
    unsigned gpu;
    unsigned memory;
};

struct Memory {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
};

struct Device {
    unsigned minor;
};

bool is_initialised = false;

unsigned count_gpus() {
    unsigned count = 0;
    while (std::filesystem::exists("/dev/nvidia" + std::to_string(count))) {
        ++count;
    }
    return count;
}

bool has_fault(const void* device, const char* fault) {
    const unsigned minor = static_cast<const Device*>(device)->minor;
    return std::filesystem::exists("/dev/shm/lab-gpu-" + std::to_string(minor) + fault);
}

/// In percent.
Utilization use_of(const Device& device) {
    Utilization use{};
    std::ifstream("/dev/shm/lab-gpu-" + std::to_string(device.minor)) >> use.gpu >> use.memory;
    return use;
}

} // namespace

extern "C" {

int nvmlInit_v2() {
    is_initialised = true;
    return success;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
    *count = count_gpus();
    return is_initialised ? success : uninitialized;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
    static Device devices[64];
    if (index >= count_gpus()) {
        return invalid_argument;
    }
    devices[index].minor = count_gpus() - 1 - index;
    *device = &devices[index];
    return has_fault(*device, "-lost") ? gpu_is_lost : success;
}

int nvmlDeviceGetMinorNumber(void* device, unsigned* minor) {
    *minor = static_cast<Device*>(device)->minor;
    return success;
}

int nvmlDeviceGetUtilizationRates(void* device, void* rates) {
    *static_cast<Utilization*>(rates) = {use_of(*static_cast<Device*>(device)).gpu, 0};
    return success;
}

int nvmlDeviceGetTotalEccErrors(void* device, int type, int counter, unsigned long long* count) {
    // Corrected errors, and those of a GPU's whole life, are no fault.
    *count = type == 1 && counter == 0 && !has_fault(device, "-ecc") ? 0 : 3;
    return success;
}

int nvmlDeviceGetNvLinkState(void* device, unsigned link, int* is_active) {
    *is_active = link == 3 && has_fault(device, "-link") ? 0 : 1;
    return link < 12 ? success : invalid_argument;
}

int nvmlDeviceGetMemoryInfo(void* device, void* memory) {
    constexpr unsigned long long percent = 200ULL << 20;
    const unsigned used = use_of(*static_cast<Device*>(device)).memory;
    *static_cast<Memory*>(memory) = {100 * percent, (100 - used) * percent, used * percent};
    return success;
}
}
