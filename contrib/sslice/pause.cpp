#include "admin_commands.hpp"
#include "admin_context.hpp"
#include "base/text.hpp"
#include "ipc/sockets.hpp"
#include "report.hpp"

#include <algorithm>

namespace slices {
namespace {

/// A set that has left slices.conf can still be resumed, so that its name is free again.
Result<std::vector<std::string>> selected_sets(const PauseOptions& options,
                                               const AdminContext& admin) {
    std::set<std::string> known;
    if (!options.paused) {
        known = admin.folder.paused().value_or(known);
    }
    known.insert(admin.node_sets.begin(), admin.node_sets.end());
    const std::vector<std::string> all(known.begin(), known.end());
    std::vector<std::string> meant;
    for (const std::string& name : options.node_sets) {
        if (!known.contains(meant.emplace_back(lower(name)))) {
            return refuse("there is no node set {}; name {}, or give --all", printable(name),
                          either(all));
        }
    }
    return options.all ? all : meant;
}

} // namespace

Result<> run(const PauseOptions& options) {
    const auto admin = AdminContext::open(AdminContext::ConfigUse::names);
    const auto names =
        admin.and_then([&](const AdminContext& opened) { return selected_sets(options, opened); });
    if (!names) {
        return pass_on(names);
    }
    for (const std::string& name : *names) {
        if (auto changed = admin->folder.set_paused(name, options.paused); !changed) {
            return changed;
        }
    }
    std::vector<Command> commands;
    for (const std::string& name : options.paused ? std::vector<std::string>() : *names) {
        commands.push_back({.kind = Command::Kind::resume, .node_set = name});
    }
    const auto view = admin->send_to_controller(commands);
    const bool is_served = wake_sliced(admin->cluster);
    if (!view) {
        fmt::print(stderr, "sslice: warning: {}; this takes effect when slurmctld is back\n",
                   view.error().message);
    } else if (!is_served) {
        fmt::print(stderr,
                   "sslice: warning: sliced is not running, so no slice is made or deleted\n");
    }
    if (options.json) {
        print_json(Json::object({{options.paused ? "paused" : "resumed", *names}}));
        return {};
    }
    for (const std::string& name : *names) {
        fmt::print("{} {}\n", name,
                   options.paused ? "is paused: its slices go as their jobs end" : "is resumed");
    }
    return {};
}

} // namespace slices
