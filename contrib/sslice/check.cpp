#include "check.hpp"

#include "agreement.hpp"
#include "base/text.hpp"
#include "report.hpp"
#include "slurm_lines.hpp"

namespace slices {
namespace {

std::string_view mode_name(const NodeSet& set) {
    return set.mode == NodeSet::Mode::fixed ? "static" : "dynamic";
}

std::vector<std::string> capacity_names(const NodeSet& set) {
    std::vector<std::string> names;
    names.reserve(set.capacity.size());
    for (const Capacity kind : set.capacity) {
        names.emplace_back(name_of(kind));
    }
    return names;
}

std::optional<std::string> topology_of(const NodeSet& set) {
    const bool has_shape = set.topology && set.topology->is_tpu();
    return has_shape ? std::optional(set.topology->shape.text()) : std::nullopt;
}

void print_sets(const Config& config) {
    Table rows{{"SET", "TYPE", "MODE", "TOPOLOGY", "HOSTS", "MACHINE", "CAPACITY", "ZONES"}};
    for (const LoginSet& set : config.login_sets) {
        rows.push_back({set.name, "login", "-", "-", std::to_string(set.count), set.machine_type,
                        "-", join(set.zones, ",")});
    }
    for (const NodeSet& set : config.node_sets) {
        rows.push_back({set.name, std::string(accelerator_name(set)), std::string(mode_name(set)),
                        topology_of(set).value_or("-"), std::to_string(set.hosts),
                        std::string(set.machine->name), join(capacity_names(set), ","),
                        join(set.zones, ",")});
    }
    print_table(rows);
}

void add_sets(Json& report, const Config& config) {
    Json login_sets = Json::array();
    for (const LoginSet& set : config.login_sets) {
        login_sets.append(Json::object({{"name", set.name},
                                        {"count", set.count},
                                        {"machine_type", set.machine_type},
                                        {"zones", set.zones}}));
    }
    Json node_sets = Json::array();
    for (const NodeSet& set : config.node_sets) {
        node_sets.append(Json::object({{"name", set.name},
                                       {"family", accelerator_name(set)},
                                       {"mode", mode_name(set)},
                                       {"topology", topology_of(set)},
                                       {"hosts", set.hosts},
                                       {"chips_per_host", set.chips_per_host},
                                       {"machine_type", set.machine->name},
                                       {"capacity", capacity_names(set)},
                                       {"zones", set.zones}}));
    }
    report.set("project", config.project);
    report.set("login_sets", login_sets);
    report.set("node_sets", node_sets);
    report.set("warnings", config.warnings);
}

} // namespace

Result<> run(const CheckOptions& options) {
    const std::filesystem::path file = options.config.value_or(slices_conf_path());
    const auto config = load_config(file);
    Result<> verdict = config ? Result<>() : pass_on(config);

    std::optional<std::string> compared;
    if (const auto beside = slurm_conf_beside(file); config) {
        const auto slurm_conf = read_document(beside, Dialect::slurm);
        if (slurm_conf || slurm_conf.error().kind != ErrorKind::not_found) {
            compared = beside;
            verdict =
                slurm_conf ? check_agreement(*config, *slurm_conf, beside) : pass_on(slurm_conf);
        }
        for (const auto& warning : config->warnings) {
            fmt::print(stderr, "sslice: warning: {}\n", warning);
        }
    }

    if (options.json) {
        const std::string errors = verdict ? "" : verdict.error().message;
        Json report = Json::object({{"valid", verdict.has_value()},
                                    {"config", file.native()},
                                    {"slurm_conf", compared},
                                    {"errors", split(errors, '\n')}});
        if (config) {
            add_sets(report, *config);
        }
        print_json(report);
    } else if (verdict) {
        print_sets(*config);
        fmt::print("\n{} is valid{}\n", printable(file.native()),
                   compared ? fmt::format(", and {} agrees with it", printable(*compared))
                            : "; there is no slurm.conf beside it to compare");
    }
    return verdict;
}

} // namespace slices
