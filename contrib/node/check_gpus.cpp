// slices-check-gpus COUNT: exits with 1, and says why, unless this host has that many sound GPUs.
// It is a program of its own since a broken driver can hang its caller.
#include "base/text.hpp"
#include "node/nvml.hpp"
#include "node/pci.hpp"

#include <cstdio>

namespace slices {
namespace {

Result<> check_gpus(std::uint32_t count) {
    const auto fitted = gpu_functions("/");
    if (!fitted) {
        return pass_on(fitted);
    }
    if (fitted->size() != count) {
        return refuse("the PCI bus has {} of {} GPUs", fitted->size(), count);
    }
    const auto nvml = Nvml::open();
    // An image may keep NVML where only its containers find it.
    if (!nvml && nvml.error().kind == ErrorKind::not_found) {
        return {};
    }
    return nvml ? nvml->check(count) : pass_on(nvml);
}

} // namespace
} // namespace slices

int main(int argc, char** argv) {
    const auto count = slices::parse_number(argc == 2 ? argv[1] : "");
    if (!count) {
        std::fputs("usage: slices-check-gpus COUNT\n", stderr);
        return 2;
    }
    const auto checked = slices::check_gpus(*count);
    if (!checked) {
        std::fprintf(stderr, "%s\n", checked.error().message.c_str());
    }
    return checked ? 0 : 1;
}
