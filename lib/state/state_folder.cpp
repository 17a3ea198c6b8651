#include "state/state_folder.hpp"

#include "base/fields.hpp"
#include "base/random.hpp"
#include "base/syntax.hpp"
#include "base/text.hpp"
#include "catalog/registry.hpp"
#include "ipc/sockets.hpp"
#include "state/record.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <system_error>

namespace slices {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view pause_prefix = "paused.";
constexpr std::string_view applied_config_name = "slices.conf";
constexpr std::size_t largest_own_file = std::size_t{4} << 20;
constexpr std::size_t largest_slurm_state = std::size_t{4} << 30;

tl::unexpected<Error> cannot(std::string_view action, const fs::path& file, int error = errno) {
    return fail(ErrorKind::denied, "cannot {} {}: {}", action, file.string(),
                std::generic_category().message(error));
}

/// Only a missing file is empty. Any other failure must not pass for a fresh start.
Result<std::optional<std::string>> text_if_present(const fs::path& file, std::size_t largest) {
    auto text = read_text_file(file, largest);
    if (text || text.error().kind == ErrorKind::not_found) {
        return text ? std::optional(std::move(*text)) : std::nullopt;
    }
    return refuse("{}; make it readable for SlurmUser", text.error().message);
}

/// The line of one of our files, which must have `key`.
Result<std::optional<Fields>> fields_if_present(const fs::path& file, std::string_view key) {
    const auto text = text_if_present(file, largest_own_file);
    if (!text || !*text) {
        return text ? Result<std::optional<Fields>>() : pass_on(text);
    }
    Fields fields = Fields::parse(trim((*text)->substr(0, (*text)->find('\n'))));
    if (fields.text(key).empty()) {
        return refuse("{} is damaged, and names no {}; put a backup of it back, or remove it",
                      printable(file.native()), key);
    }
    return fields;
}

/// Slurm saves each node's name shortly before its Comment, and ends every text with a NUL.
std::vector<Slice> slices_in_node_state(std::string_view cluster, std::string_view state) {
    constexpr std::string_view opening = "[slices/";
    std::map<std::string, Slice> by_id;
    for (auto at = state.find(opening); at != std::string_view::npos;
         at = state.find(opening, at + 1)) {
        const auto record = HostRecord::find_in(state.substr(at, state.find('\0', at) - at));
        const std::string stem =
            record ? fmt::format("{}-{}-", cluster, record->slice.node_set) : "";
        const auto name =
            record ? state.rfind(stem, state.rfind('\0', at)) : std::string_view::npos;
        if (name == std::string_view::npos) {
            continue;
        }
        const auto rest = state.substr(name + stem.size());
        if (const auto index = parse_number(rest.substr(0, rest.find_first_not_of("0123456789")))) {
            by_id.try_emplace(record->slice.id, record->slice)
                .first->second.hosts.push_back(*index);
        }
    }
    std::vector<Slice> slices;
    slices.reserve(by_id.size());
    for (auto& [id, slice] : by_id) {
        std::ranges::sort(slice.hosts);
        slices.push_back(std::move(slice));
    }
    return slices;
}

constexpr std::string_view copy_heading =
    "# version=1. A copy of what slurmctld last put in force; do not edit it.\n";

/// The copy lies in another folder, so it names scripts by their whole paths.
std::string as_copy(Document document) {
    for (Statement& statement : document.statements) {
        for (Setting& setting : statement.settings) {
            if (setting.is("StartupScript") || setting.is("HealthCheck")) {
                setting.value = fs::path(setting.place.file).parent_path() / setting.value;
            }
        }
    }
    return std::string(copy_heading) + as_one_text(document);
}

} // namespace

Result<std::vector<std::string>> names_in(const fs::path& folder) {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        names.push_back(entry->path().filename());
    }
    if (error && error != std::errc::no_such_file_or_directory) {
        return cannot("read", folder, error.value());
    }
    return names;
}

StateFolder::StateFolder(const fs::path& state_save_location)
    : path_(state_save_location / "slices") {}

std::string StateFolder::spare_pause_prefix() const {
    return fmt::format("{}{:x}.", pause_prefix, fs::hash_value(path_.lexically_normal()));
}

Result<std::set<std::string>> StateFolder::paused() const {
    std::set<std::string> names;
    const auto add = [&](const std::vector<std::string>& files, std::string_view prefix) {
        for (const std::string& file : files) {
            if (file.starts_with(prefix)) {
                names.insert(file.substr(prefix.size()));
            }
        }
    };
    add(names_in(run_folder).value_or(std::vector<std::string>()), spare_pause_prefix());
    return names_in(path_).map([&](const std::vector<std::string>& files) {
        add(files, pause_prefix);
        return names;
    });
}

Result<> StateFolder::set_paused(std::string_view node_set, bool paused) const {
    const std::string name = std::string(pause_prefix).append(node_set);
    const fs::path spare = fs::path(run_folder) / spare_pause_prefix().append(node_set);
    if (paused) {
        const std::string text =
            Fields().add("version", 1).add("since", wall_clock()).line() + "\n";
        const auto written = file_to_write(name).and_then(
            [&](const auto& file) { return replace_file(file, text); });
        return written || replace_file(spare, text) ? Result<>() : written;
    }
    for (const fs::path& file : {spare, path_ / name}) {
        if (access(file.c_str(), F_OK) == 0 ? unlink(file.c_str()) != 0 : errno != ENOENT) {
            return cannot("remove", file);
        }
    }
    return {};
}

Result<std::string> StateFolder::settle_lineage(std::string_view cluster,
                                                const std::set<std::string>& nodes,
                                                bool has_records) const {
    const auto file = file_to_write("lineage");
    const auto saved =
        file.and_then([](const fs::path& path) { return fields_if_present(path, "lineage"); });
    if (!saved) {
        return pass_on(saved);
    }
    if (*saved && has_records) {
        return (*saved)->text("lineage");
    }
    const auto state = text_if_present(path_.parent_path() / "node_state", largest_slurm_state);
    if (!state) {
        return pass_on(state);
    }
    // `slurmctld -c` leaves the file unread, and so with records that its nodes lack. A node that
    // has left slurm.conf shows nothing of the kind.
    const auto is_unread = [&](const Slice& slice) {
        return std::ranges::any_of(slice.hosts, [&](HostIndex host) {
            return nodes.contains(host_name(cluster, slice.node_set, host));
        });
    };
    if (*saved && *state && !(*state)->empty() &&
        std::ranges::none_of(slices_in_node_state(cluster, **state), is_unread)) {
        return (*saved)->text("lineage");
    }
    std::string lineage = fmt::format("{:010x}", random_seed() >> 24U);
    return replace_file(*file, Fields().add("version", 1).add("lineage", lineage).line() + "\n")
        .map([&] { return lineage; });
}

Result<std::vector<Slice>> StateFolder::saved_slices_with_jobs(std::string_view cluster) const {
    const auto nodes = text_if_present(path_.parent_path() / "node_state", largest_slurm_state);
    const auto jobs = text_if_present(path_.parent_path() / "job_state", largest_slurm_state);
    if (!nodes || !jobs) {
        return pass_on(nodes ? jobs : nodes);
    }
    auto slices = slices_in_node_state(cluster, nodes->value_or(""));
    std::erase_if(slices, [&](const Slice& slice) {
        return slice.state == Slice::State::deleting || !*jobs ||
               (*jobs)->find(slice.id) == std::string::npos;
    });
    return slices;
}

Result<Config> StateFolder::applied_config() const {
    return load_config(path_ / applied_config_name);
}

Result<> StateFolder::set_applied_config(const fs::path& original) const {
    const auto write = [&](std::string_view name, const std::string& text) -> Result<> {
        const auto file = file_to_write(name);
        const auto before = file ? text_if_present(*file, largest_own_file) : pass_on(file);
        if (!before) {
            return pass_on(before);
        }
        return before->value_or(std::string(copy_heading)) == text ? Result<>()
                                                                   : replace_file(*file, text);
    };
    return read_document(fs::absolute(original), ConfigFormat::slices)
        .and_then([&](Document document) {
            return write(site_hardware_name, fmt::format("{}{}", copy_heading, site_hardware()))
                .and_then([&] { return write(applied_config_name, as_copy(std::move(document))); });
        });
}

Result<std::optional<LastAppliedConfig>> StateFolder::last_applied() const {
    return fields_if_present(path_ / "estate", "project").map([](const auto& fields) {
        return !fields
                   ? std::nullopt
                   : std::optional(LastAppliedConfig{fields->text("project"), fields->list("sets"),
                                                     fields->list("zones"),
                                                     fields->list("tpu_api_zones")});
    });
}

Result<> StateFolder::set_last_applied(const LastAppliedConfig& last_applied) const {
    const Fields fields = Fields()
                              .add("version", 1)
                              .add("project", last_applied.project)
                              .add("sets", join(last_applied.node_sets, ","))
                              .add("zones", join(last_applied.zones, ","))
                              .add("tpu_api_zones", join(last_applied.tpu_api_zones, ","));
    return file_to_write("estate").and_then(
        [&](const fs::path& file) { return replace_file(file, fields.line() + "\n"); });
}

Result<fs::path> StateFolder::file_to_write(std::string_view name) const {
    struct stat parent{};
    if (stat(path_.parent_path().c_str(), &parent) != 0) {
        return cannot("find", path_.parent_path());
    }
    if (mkdir(path_.c_str(), 0755) != 0) {
        if (errno != EEXIST) {
            return cannot("make", path_);
        }
    } else if (geteuid() == 0 && lchown(path_.c_str(), parent.st_uid, parent.st_gid) != 0) {
        return cannot("hand over", path_);
    }
    return path_ / name;
}

} // namespace slices
