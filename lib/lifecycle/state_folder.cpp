#include "lifecycle/state_folder.hpp"

#include "base/fields.hpp"
#include "base/random.hpp"
#include "base/text.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace slices {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view pause_prefix = "paused.";
constexpr std::size_t largest_estate = std::size_t{1} << 20;
constexpr std::size_t largest_node_state = std::size_t{1} << 30;

tl::unexpected<Error> cannot(std::string_view action, const fs::path& file, int error = errno) {
    return fail(ErrorKind::denied, "cannot {} {}: {}", action, file.string(),
                std::generic_category().message(error));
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

Result<std::set<std::string>> StateFolder::paused() const {
    return names_in(path_).map([](const std::vector<std::string>& files) {
        std::set<std::string> names;
        for (const std::string& file : files) {
            if (file.starts_with(pause_prefix)) {
                names.insert(file.substr(pause_prefix.size()));
            }
        }
        return names;
    });
}

Result<> StateFolder::set_paused(std::string_view node_set, bool paused) const {
    const auto file = file_to_write(std::string(pause_prefix).append(node_set));
    if (!file) {
        return pass_on(file);
    }
    if (paused) {
        return replace_file(*file,
                            Fields().add("version", 1).add("since", wall_clock()).line() + "\n");
    }
    if (unlink(file->c_str()) != 0 && errno != ENOENT) {
        return cannot("remove", *file);
    }
    return {};
}

Result<std::string> StateFolder::settle_lineage(const std::set<std::string>& node_sets,
                                                bool has_records) const {
    const auto file = file_to_write("lineage");
    if (!file) {
        return pass_on(file);
    }
    // `slurmctld -c` leaves the file unread, and so with records that the nodes lack.
    const auto was_read = [&] {
        const auto nodes = read_text_file(path_.parent_path() / "node_state", largest_node_state);
        return nodes && !nodes->empty() &&
               std::ranges::none_of(node_sets, [&](const std::string& set) {
                   return nodes->find(fmt::format(" set={} layout=", set)) != std::string::npos;
               });
    };
    const std::string saved = read_text_file(*file, 1024).value_or("");
    std::string lineage = Fields::parse(saved.substr(0, saved.find('\n'))).text("lineage");
    if (!lineage.empty() && (has_records || was_read())) {
        return lineage;
    }
    lineage = fmt::format("{:010x}", random_seed() >> 24U);
    return replace_file(*file, Fields().add("version", 1).add("lineage", lineage).line() + "\n")
        .map([&] { return lineage; });
}

std::optional<Estate> StateFolder::estate() const {
    const auto text = read_text_file(path_ / "estate", largest_estate);
    const Fields fields = Fields::parse(trim(text.value_or("")));
    return fields.text("project").empty()
               ? std::nullopt
               : std::optional(Estate{fields.text("project"), fields.list("sets"),
                                      fields.list("zones"), fields.list("tpu_api_zones")});
}

Result<> StateFolder::set_estate(const Estate& estate) const {
    const Fields fields = Fields()
                              .add("version", 1)
                              .add("project", estate.project)
                              .add("sets", join(estate.node_sets, ","))
                              .add("zones", join(estate.zones, ","))
                              .add("tpu_api_zones", join(estate.tpu_api_zones, ","));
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
