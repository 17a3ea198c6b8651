#include "config/keys.hpp"

#include "base/text.hpp"
#include "config/text_file.hpp"
#include "config/values.hpp"

#include <algorithm>
#include <array>

namespace slices {
namespace {

template <typename Field, typename Value>
Result<> store(Field& field, Result<Value> value) {
    if (!value) {
        return pass_on(value);
    }
    field = std::move(*value);
    return {};
}

Result<Seconds> parse_deadline(std::string_view text) {
    auto time = parse_time(text);
    if (time && (*time == Seconds(0) || *time == forever)) {
        return refuse("this must be above zero and not INFINITE; write a time such as 10:00");
    }
    return time;
}

Result<> read_login_series(Draft& draft, const Setting& setting) {
    const auto series = parse_list(lower(setting.value));
    if (!series) {
        return pass_on(series);
    }
    for (const auto& name : *series) {
        if (!is_made_of(name, "")) {
            return refuse("{} is not a machine series; list some like n4,e2", excerpt(name));
        }
        if (std::ranges::count(draft.login_series, name) == 0) {
            draft.login_series.push_back(name);
        }
    }
    return {};
}

Result<> read_startup_script(Draft& draft, const Setting& setting) {
    constexpr std::size_t metadata_value_limit = std::size_t{256} * 1024;
    const auto file = std::filesystem::path(setting.place.file).parent_path() / setting.value;
    return store(draft.vm.startup_script, read_text_file(file, metadata_value_limit));
}

/// A set's labels are added to the global ones.
Result<> read_labels(Draft& draft, const Setting& setting) {
    constexpr std::size_t most = 56; // Of a VM's 64, the rest are kept for marking it as ours.
    auto labels = parse_labels(setting.value);
    if (labels) {
        labels->insert(draft.vm.labels.begin(), draft.vm.labels.end());
        if (labels->size() > most) {
            return refuse("that makes {} labels; keep to {}", labels->size(), most);
        }
    }
    return store(draft.vm.labels, std::move(labels));
}

Result<> read_node_set_name(Draft& draft, const Setting& setting) {
    if (lower(setting.value) == "default") {
        return refuse("Slurm allows no partition of this name; choose another");
    }
    return store(draft.name, parse_set_name(setting.value));
}

Result<> read_machine_type(Draft& draft, const Setting& setting) {
    draft.machine_type = lower(setting.value);
    if (!is_resource_name(draft.machine_type) || split(draft.machine_type, '-').size() < 2) {
        return refuse("this is not a machine type; write one like n2-standard-4");
    }
    return {};
}

Result<> read_type(Draft& draft, const Setting& setting) {
    NodeSet& set = draft.nodes;
    set.family = find_tpu_family(setting.value);
    if (set.family != nullptr) {
        return {};
    }
    const auto layout = parse_layout(setting.value);
    if (layout && setting.value.find(',') == std::string::npos) {
        if (const auto* tpu = std::get_if<TpuRequest>(&layout->hardware); tpu && tpu->type) {
            return refuse("this is a slice and not a family; write Type={} Topology={}",
                          tpu->family->name, tpu->type->shape.text());
        }
        if (const auto* gpus = std::get_if<GpuRequest>(&layout->hardware)) {
            if (gpus->hosts > 1) {
                return refuse("no one VM has that many; write Type={}x{}", gpus->model->name,
                              gpus->per_host);
            }
            set.gpu = gpus->model;
            set.chips_per_host = gpus->per_host;
            set.machine = gpus->machine;
            return {};
        }
    }
    std::vector<std::string> families;
    for (const auto& family : tpu_families()) {
        families.emplace_back(family.name);
    }
    return refuse("{}write a TPU family ({}), or the GPUs of one VM, such as a100x4",
                  layout ? "" : excerpt(layout.error().message) + "; ", either(families));
}

Result<> read_mode(Draft& draft, const Setting& setting) {
    return parse_choice(setting.value, {"static", "dynamic"}).map([&](const std::string& mode) {
        draft.nodes.mode = mode == "static" ? NodeSet::Mode::fixed : NodeSet::Mode::dynamic;
    });
}

Result<> read_capacity(Draft& draft, const Setting& setting) {
    const auto names = parse_list(setting.value);
    if (!names) {
        return pass_on(names);
    }
    std::vector<Capacity> kinds;
    for (const auto& name : *names) {
        const auto kind = parse_capacity(name);
        if (!kind) {
            return pass_on(kind);
        }
        if (std::ranges::count(kinds, *kind) > 0) {
            return refuse("{} is listed twice; remove one", name_of(*kind));
        }
        kinds.push_back(*kind);
    }
    draft.nodes.capacity = std::move(kinds);
    return {};
}

// A partition's settings are copied into slurm.conf. These readers pass only what Slurm takes as
// one value, so that none can end its line or start another setting.

using PartitionValue = Result<std::string>;

PartitionValue time_limit(std::string_view text) {
    return parse_time(text).map(
        [&](Seconds time) { return std::string(time == forever ? "INFINITE" : text); });
}

PartitionValue yes_or_no(std::string_view text) {
    return parse_yes_no(text).map([](bool yes) { return std::string(yes ? "YES" : "NO"); });
}

/// Slurm holds these in 16 bits, and keeps the last two values for itself.
PartitionValue number(std::string_view text) {
    return parse_count(text, 0, 65533).map([](std::uint32_t n) { return std::to_string(n); });
}

PartitionValue number_or_unlimited(std::string_view text) {
    return is_infinite(text) ? "UNLIMITED" : number(text);
}

PartitionValue names(std::string_view text) {
    return parse_list(text).and_then([](const std::vector<std::string>& items) -> PartitionValue {
        for (const auto& item : items) {
            if (!is_made_of(lower(item), "-_.@")) {
                return refuse("{} is not a name; use letters, digits and any of - _ . @",
                              excerpt(item));
            }
        }
        return join(items, ",");
    });
}

PartitionValue one_name(std::string_view text) {
    return split(text, ',').size() == 1 ? names(text) : refuse("write one name");
}

/// Not SUSPEND or GANG: a stopped process keeps its chips open, so no other job could use them.
PartitionValue preempt_mode(std::string_view text) {
    return parse_choice(text, {"OFF", "CANCEL", "REQUEUE"});
}

PartitionValue state(std::string_view text) {
    return parse_choice(text, {"UP", "DOWN", "DRAIN", "INACTIVE"});
}

bool is_weight(std::string_view text) {
    if (text.find_last_of("kmgtp") + 1 == text.size() && !text.empty()) {
        text.remove_suffix(1);
    }
    return text.find_first_not_of("0123456789.") == std::string_view::npos &&
           text.find_first_not_of('.') != std::string_view::npos &&
           std::ranges::count(text, '.') <= 1;
}

PartitionValue billing_weights(std::string_view text) {
    return parse_list(text).and_then([](const std::vector<std::string>& items) -> PartitionValue {
        for (const auto& item : items) {
            const std::string folded = lower(item);
            const auto pair = split(folded, '=');
            if (pair.size() != 2 || !is_made_of(pair[0], "-_./:") || !is_weight(pair[1])) {
                return refuse("{} is not TRES=WEIGHT; write a list like CPU=0.1,GRES/tpu=10",
                              excerpt(item));
            }
        }
        return join(items, ",");
    });
}

template <PartitionValue (*parse)(std::string_view)>
Result<> for_partition(Draft& draft, const Setting& setting) {
    return parse(setting.value).map([&](const std::string& value) {
        draft.nodes.partition.emplace_back(setting.key, value);
    });
}

constexpr std::uint32_t max_disk_gb = 65536;
constexpr std::uint32_t max_logins = 1000;

// A row for a key whose value `EXPRESSION` reads from `text` into one field of the draft.
#define INTO(FIELD, EXPRESSION)                                                                    \
    [](Draft& draft, const Setting& setting) {                                                     \
        const std::string_view text = setting.value;                                               \
        return store(draft.FIELD, EXPRESSION);                                                     \
    }

constexpr auto keys = std::to_array<Key>({
    {"Project", global_scope, INTO(site.project, parse_project(text))},
    {"MaxSliceHosts", global_scope, INTO(site.max_slice_hosts, parse_count(text, 1, max_nodes))},
    {"RegisterTimeout", global_scope, INTO(site.register_timeout, parse_deadline(text))},
    {"OrphanGrace", global_scope, INTO(site.orphan_grace, parse_deadline(text))},
    {"TemplateRetention", global_scope, INTO(site.template_retention, parse_time(text))},
    {"LoginSeries", global_scope, read_login_series},

    {"Image", all_scopes, INTO(vm.image, parse_resource(text, "images"))},
    {"DiskSize", all_scopes, INTO(vm.disk_gb, parse_gigabytes(text, 10, max_disk_gb))},
    {"Network", all_scopes, INTO(vm.network, parse_resource(text, "networks"))},
    {"Subnetwork", all_scopes, INTO(vm.subnetwork, parse_resource(text, "subnetworks"))},
    {"ServiceAccount", all_scopes, INTO(vm.service_account, parse_service_account(text))},
    {"StartupScript", all_scopes, read_startup_script},
    {"Labels", all_scopes, read_labels},

    {"Zones", set_scopes, INTO(zones, parse_zones(text))},
    {"MachineType", set_scopes, read_machine_type},

    {"LoginSet", login_scope, INTO(name, parse_set_name(text))},
    {"Count", login_scope, INTO(logins.count, parse_count(text, 1, max_logins))},

    {"NodeSet", node_scope, read_node_set_name},
    {"Type", node_scope, read_type},
    {"Mode", node_scope, read_mode},
    {"Topology", node_scope, INTO(topology, Shape::parse(lower(text)))},
    {"Hosts", node_scope, INTO(nodes.hosts, parse_count(text, 1, max_nodes))},
    {"Capacity", node_scope, read_capacity},
    {"Reservation", node_scope, INTO(nodes.reservation, parse_resource(text, "reservations"))},
    {"CapacityWait", node_scope, INTO(nodes.capacity_wait, parse_time(text))},
    {"KeepWarm", node_scope, INTO(nodes.keep_warm, parse_time(text))},
    {"ReuseAcrossUsers", node_scope, INTO(nodes.reuse_across_users, parse_yes_no(text))},

    {"AllowAccounts", node_scope, for_partition<names>},
    {"AllowGroups", node_scope, for_partition<names>},
    {"AllowQos", node_scope, for_partition<names>},
    {"Default", node_scope, for_partition<yes_or_no>},
    {"DefaultTime", node_scope, for_partition<time_limit>},
    {"DenyAccounts", node_scope, for_partition<names>},
    {"DenyQos", node_scope, for_partition<names>},
    {"DisableRootJobs", node_scope, for_partition<yes_or_no>},
    {"GraceTime", node_scope, for_partition<number>},
    {"Hidden", node_scope, for_partition<yes_or_no>},
    {"MaxNodes", node_scope, for_partition<number_or_unlimited>},
    {"MaxTime", node_scope, for_partition<time_limit>},
    {"MinNodes", node_scope, for_partition<number>},
    {"OverTimeLimit", node_scope, for_partition<number_or_unlimited>},
    {"PreemptMode", node_scope, for_partition<preempt_mode>},
    {"PriorityJobFactor", node_scope, for_partition<number>},
    {"PriorityTier", node_scope, for_partition<number>},
    {"QOS", node_scope, for_partition<one_name>},
    {"ReqResv", node_scope, for_partition<yes_or_no>},
    {"RootOnly", node_scope, for_partition<yes_or_no>},
    {"State", node_scope, for_partition<state>},
    {"TRESBillingWeights", node_scope, for_partition<billing_weights>},
});

#undef INTO

} // namespace

std::span<const Key> config_keys() {
    return keys;
}

const Key* find_key(std::string_view name) {
    const auto found =
        std::ranges::find(keys, lower(name), [](const Key& key) { return lower(key.name); });
    return found == keys.end() ? nullptr : &*found;
}

} // namespace slices
