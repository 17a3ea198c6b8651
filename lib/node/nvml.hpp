// NVIDIA's management library, which comes with the driver and so is loaded at run time.
#pragma once

#include "base/result.hpp"
#include "node/chip_use.hpp"

#include <map>

namespace slices {

class Nvml {
public:
    /// The library stays loaded until the process ends.
    static Result<Nvml> open();

    /// GPUs are numbered as their files /dev/nvidiaN are, and as Slurm does. One that does not
    /// answer is left out.
    [[nodiscard]] ChipSample sample(const std::vector<std::uint32_t>& gpus) const;

private:
    explicit Nvml(void* library) : library_(library) {}

    /// Whether the function exists, and has succeeded.
    template <typename... Arguments>
    bool call(const char* function, Arguments... arguments) const;

    void* library_;
    std::map<std::uint32_t, void*> devices_;
};

} // namespace slices
