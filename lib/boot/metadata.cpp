#include "boot/metadata.hpp"

namespace slices {

std::map<std::string, std::string> boot_metadata(std::string_view, const VmSettings& vm, VmRole,
                                                 const std::vector<std::string>&) {
    if (vm.startup_script.empty()) {
        return {};
    }
    return {{"startup-script", vm.startup_script}};
}

} // namespace slices
