#include "config/sets.hpp"

#include "base/text.hpp"
#include "config/values.hpp"

#include <algorithm>

namespace slices {
namespace {

/// For VMs that need no TPU driver.
constexpr std::string_view plain_image = "projects/debian-cloud/global/images/family/debian-12";

template <typename Set>
void finish_common(Set& set, Section& section, std::string_view usual_image) {
    section.require("Zones", "name at least one, such as Zones=us-east5-a");
    set.name = section.draft.name;
    set.zones = section.draft.zones;
    set.vm = section.draft.vm;
    if (set.vm.image.empty()) {
        set.vm.image = usual_image;
    }
    const auto path = split(set.vm.subnetwork, '/');
    const auto regions = std::ranges::find(path, "regions");
    if (path.end() - regions < 2) {
        return;
    }
    for (const auto& zone : set.zones) {
        if (region_of(zone) != regions[1]) {
            return section.blame("Zones", fmt::format("the Subnetwork is in {}, and {} is not; "
                                                      "keep to zones of the subnetwork's region",
                                                      regions[1], zone));
        }
    }
}

/// The one of `offered` that MachineType names. Null if that is left out, or wrong.
const MachineType* chosen_machine(const std::vector<const MachineType*>& offered,
                                  Section& section) {
    if (!section.has("MachineType") || !section.sound({"MachineType"})) {
        return nullptr;
    }
    std::vector<std::string> names;
    for (const MachineType* machine : offered) {
        if (machine->name == section.draft.machine_type) {
            return machine;
        }
        names.emplace_back(machine->name);
    }
    section.blame("MachineType", fmt::format("{} does not come on this machine type; write {}",
                                             section.at("Type").text(), either(names)));
    return nullptr;
}

void check_slice_fits(const NodeSet& set, Section& section, const Section& global) {
    const std::uint32_t each = set.topology->hosts();
    const std::uint32_t limit = global.draft.site.max_slice_hosts;
    if (each > limit && global.sound({"MaxSliceHosts"})) {
        section.blame("Topology", fmt::format("this slice has {} hosts, over MaxSliceHosts={}; "
                                              "choose a smaller shape, or raise MaxSliceHosts",
                                              each, limit));
    }
    if (!section.sound({"Hosts", "Mode"})) {
        return;
    }
    if (set.mode == NodeSet::Mode::fixed && set.hosts % each != 0) {
        const std::uint32_t below = set.hosts / each * each;
        section.blame("Hosts",
                      fmt::format("a static set holds whole slices, so Hosts must be a multiple of "
                                  "the {} hosts of {}; try {}Hosts={}",
                                  each, set.topology->text(),
                                  below == 0 ? "" : fmt::format("Hosts={} or ", below),
                                  below + each));
    } else if (each > set.hosts) {
        section.blame("Topology", fmt::format("this slice has {} hosts, and the set only {}; "
                                              "choose a smaller shape, or raise Hosts",
                                              each, set.hosts));
    }
}

void finish_tpus(NodeSet& set, Section& section, const Section& global) {
    if (set.mode == NodeSet::Mode::fixed) {
        section.require("Topology", fmt::format("a static set has slices of one shape, which "
                                                "`sslice list {}` helps to choose",
                                                set.family->name));
    }
    std::vector<const MachineType*> offered;
    for (const MachineType& machine : set.family->machines) {
        offered.push_back(&machine);
    }
    set.machine = chosen_machine(offered, section);
    if (section.draft.topology) {
        if (const auto type = slice_type(*set.family, *section.draft.topology, set.machine)) {
            set.topology = *type;
            set.machine = type->machine;
            if (section.sound({"MachineType"})) {
                check_slice_fits(set, section, global);
            }
        } else {
            section.blame("Topology", type.error().message);
        }
    }
    if (set.machine == nullptr) {
        set.machine = &usual_machine(*set.family);
    }
    set.chips_per_host = set.machine->chips;

    if (const auto zone = std::ranges::find_if(set.zones, is_ai_zone); zone != set.zones.end()) {
        section.blame("Zones", fmt::format("{} is an AI zone, where TPU node sets are not offered; "
                                           "choose an ordinary zone of {}",
                                           *zone, region_of(*zone)));
    }
}

void finish_gpus(NodeSet& set, Section& section) {
    if (section.draft.topology) {
        section.blame("Topology", "only TPUs have a topology; remove it");
    }
    std::vector<const MachineType*> offered;
    for (const GpuOffer& offer : set.gpu->offers) {
        if (offer.count == set.chips_per_host) {
            offered.push_back(offer.machine);
        }
    }
    if (const MachineType* machine = chosen_machine(offered, section)) {
        set.machine = machine;
    }
}

void check_reservation(const NodeSet& set, Section& section) {
    if (std::ranges::count(set.capacity, Capacity::reservation) > 0) {
        if (!section.has("Reservation")) {
            section.blame("Capacity", "Reservation is missing; name it with Reservation=NAME");
        }
    } else if (section.has("Reservation") && section.sound({"Capacity", "Reservation"})) {
        section.blame("Reservation", "Capacity does not list reservation, so this would go unused; "
                                     "write Capacity=reservation, or remove this");
    }
}

/// Slurm takes these without complaint, and then does what nobody meant.
void check_partition(Section& section) {
    const auto both = [&](std::string_view one, std::string_view other) {
        return section.has(one) && section.has(other) && section.sound({one, other});
    };
    for (const std::string list : {"Accounts", "Qos"}) {
        if (both("Allow" + list, "Deny" + list)) {
            section.blame("Deny" + list,
                          fmt::format("Slurm ignores this beside Allow{}; keep one", list));
        }
    }
    const auto time = [&](std::string_view key) { return *parse_time(section.at(key).value); };
    if (both("DefaultTime", "MaxTime") && time("DefaultTime") > time("MaxTime")) {
        section.blame("DefaultTime",
                      fmt::format("this is over {}; shorten it", section.at("MaxTime").text()));
    }
}

} // namespace

NodeSet finish_node_set(Section& section, const Section& global) {
    section.require("Type", "name a TPU family or a VM's GPUs, such as Type=v5p or Type=a100x4");
    section.require("Hosts", "say how many nodes the set has, such as Hosts=8");
    NodeSet set = section.draft.nodes;
    finish_common(set, section, set.family != nullptr ? set.family->image : plain_image);
    if (set.family != nullptr) {
        finish_tpus(set, section, global);
    } else if (set.gpu != nullptr) {
        finish_gpus(set, section);
    }
    check_reservation(set, section);
    check_partition(section);
    return set;
}

LoginSet finish_login_set(Section& section) {
    LoginSet set = section.draft.logins;
    finish_common(set, section, plain_image);
    if (section.has("MachineType")) {
        set.machine_type = section.draft.machine_type;
    }
    return set;
}

void find_doubts(const NodeSet& set, const Section& section, Mistakes& doubts) {
    if (set.mode == NodeSet::Mode::fixed && section.has("KeepWarm")) {
        doubts.add(section.at("KeepWarm"), "a static set is always up, so this has no effect");
    }
    const std::string not_yet = "are described to Slurm, but this version cannot provision them";
    if (set.gpu != nullptr) {
        doubts.add(section.at("Type"), "node sets of GPUs " + not_yet);
        for (const auto& caveat : gpu_caveats(*set.gpu, *set.machine)) {
            doubts.add(section.at("Type"), caveat);
        }
    } else if (set.family != nullptr && set.family->api == TpuApi::cloud_tpu) {
        doubts.add(section.at("Type"), "node sets that need the Cloud TPU API " + not_yet);
    }
}

} // namespace slices
