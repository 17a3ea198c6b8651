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

    /// Fails, in one line that names the GPU, if the driver lacks one of `count`, or one has errors
    /// that were not corrected, or fewer links up than the others.
    [[nodiscard]] Result<> check(std::size_t count) const;

private:
    explicit Nvml(void* library) : library_(library) {}

    /// Whether the function exists, and has succeeded.
    template <typename... Arguments>
    bool call(const char* function, Arguments... arguments) const;

    void* library_;
    std::map<std::uint32_t, void*> devices_;
};

} // namespace slices
