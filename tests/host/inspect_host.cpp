// Prints what lib/host makes of the machine under a root folder, as JSON.
#include "base/text.hpp"
#include "host/chips.hpp"
#include "json/json.hpp"

#include <cstdio>

using namespace slices;

namespace {

Json to_json(const Chip& chip) {
    return Json::object({
        {"family", chip.family->name},
        {"slot", chip.slot},
        {"device_files", chip.device_files},
        {"cpus", chip.near.cpus},
        {"cores", chip.near.cores},
        {"numa_node", chip.near.numa_node},
    });
}

} // namespace

int main(int argc, char** argv) {
    const TpuFamily* family = argc == 4 ? find_tpu_family(argv[2]) : nullptr;
    const auto count = family ? parse_number(argv[3]) : std::nullopt;
    if (!count) {
        std::fputs("usage: inspect-host ROOT FAMILY CHIPS\n", stderr);
        return 2;
    }
    const auto host = inspect_host(argv[1]);
    if (!host) {
        fmt::print(stderr, "{}\n", host.error().message);
        return 1;
    }
    Json chips = Json::array();
    for (const Chip& chip : host->chips) {
        chips.append(to_json(chip));
    }
    const auto checked = check_chips(*host, *family, *count);
    const Json report = Json::object({
        {"chips", chips},
        {"cores", host->cores},
        {"problem", checked ? Json() : Json(checked.error().message)},
    });
    std::puts(report.compact().c_str());
    return 0;
}
