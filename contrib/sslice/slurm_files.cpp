#include "slurm_files.hpp"

#include "base/text.hpp"
#include "installation.hpp"
#include "slurm_lines.hpp"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

namespace slices {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view our_gres_file = "slurm-slices.gres.conf";
constexpr std::string_view our_plugstack_file = "slurm-slices.plugstack.conf";
constexpr std::string_view spank_plugin = "spank_slices.so";
constexpr std::string_view banner =
    "# Written by `sslice config`. Edit slices.conf and run that again, rather than editing this.";

std::string line_of(std::string line, const std::vector<Wanted>& settings) {
    for (const Wanted& setting : settings) {
        line += ' ' + setting.text();
    }
    return line;
}

/// Puts a value of the site's back into slurm.conf's syntax.
std::string in_slurm_syntax(std::string_view value) {
    std::string text;
    for (const char c : value) {
        if (c == '#' || c == '\\') {
            text += '\\';
        }
        text += c;
    }
    return text.find_first_of(" \t") == std::string::npos ? text : '"' + text + '"';
}

std::string plugin_path(const SlurmSite& site, const Setting* theirs) {
    std::vector<std::string> dirs(site.plugin_dirs.begin(), site.plugin_dirs.end());
    for (const auto dir :
         split(theirs != nullptr ? theirs->value : installation::slurm_plugin_dir, ':')) {
        if (std::ranges::count(dirs, dir) == 0) {
            dirs.emplace_back(dir);
        }
    }
    return join(dirs, ":");
}

/// Slurm takes the last value of a key, so ours must carry whatever of the site's is to stay.
void add_setting(SlurmFiles& files, const Wanted& ours, const Setting* theirs) {
    std::string value = ours.value;
    if (theirs != nullptr && !theirs->value.empty() && !same_value(theirs->value, value)) {
        if (ours.need == Need::nothing) {
            return;
        }
        if (ours.need == Need::listed) {
            auto items = missing_items(ours, theirs->value);
            items.insert(items.begin(), theirs->value);
            value = join(items, ",");
        } else {
            files.notes.push_back(fmt::format("{}: {} is replaced by {}; remove that line",
                                              theirs->place.text(), theirs->text(), ours.text()));
        }
    }
    files.slurm_conf.push_back(ours.key + '=' + in_slurm_syntax(value));
}

fs::path spank_path(const SlurmSite& site) {
    const auto found = std::ranges::find_if(site.plugin_dirs, [](const fs::path& dir) {
        std::error_code unreadable;
        return fs::exists(dir / spank_plugin, unreadable);
    });
    return (found != site.plugin_dirs.end() ? *found : site.plugin_dirs.front()) / spank_plugin;
}

/// Slurm sees the old file or the new, never a part. Every user's commands must be able to read it.
Result<> replace_file(const fs::path& file, std::string_view text) {
    std::string draft = file.native() + ".XXXXXX";
    const int descriptor = ::mkstemp(draft.data());
    const bool done =
        descriptor >= 0 &&
        ::dprintf(descriptor, "%.*s", static_cast<int>(text.size()), text.data()) >= 0 &&
        ::fchmod(descriptor, 0644) == 0 && ::fsync(descriptor) == 0 &&
        ::rename(draft.c_str(), file.c_str()) == 0;
    const int cause = errno;
    if (descriptor >= 0) {
        ::close(descriptor);
        if (!done) {
            ::unlink(draft.c_str());
        }
    }
    return done ? Result<>()
                : refuse("cannot write {}: {}", printable(file.native()), std::strerror(cause));
}

/// Whether `file` has an include line that matches `ours`. Only plugstack.conf takes patterns.
bool includes(const fs::path& file, const fs::path& ours) {
    const auto document = read_document(file, Dialect::slurm);
    return document && std::ranges::any_of(document->includes, [&](const fs::path& pattern) {
               std::error_code missing;
               return fs::equivalent(pattern.parent_path(), ours.parent_path(), missing) &&
                      ::fnmatch(pattern.filename().c_str(), ours.filename().c_str(), 0) == 0;
           });
}

} // namespace

bool is_our_file(const fs::path& file) {
    return file.filename() == our_slurm_file;
}

SlurmFiles compose_files(const Config& config, const SlurmSite& site) {
    // What we wrote last time must not pass for the site's own choice.
    auto theirs = SlurmConf::from(site.slurm_conf.statements).settings;
    std::erase_if(theirs, [](const Setting& setting) { return is_our_file(setting.place.file); });

    SlurmFiles files;
    files.slurm_conf = {std::string(banner),
                        "PluginDir=" +
                            in_slurm_syntax(plugin_path(site, last_setting(theirs, "PluginDir")))};
    for (const Wanted& ours : cluster_settings(config, site.program_dir)) {
        add_setting(files, ours, last_setting(theirs, ours.key));
    }
    files.gres_conf = {std::string(banner)};
    for (const NodeSet& set : config.node_sets) {
        const std::string nodes = node_list(site.cluster, set);
        files.slurm_conf.emplace_back();
        files.slurm_conf.push_back(line_of("NodeName=" + nodes, node_settings(set)));
        files.slurm_conf.push_back(line_of(
            fmt::format("PartitionName={} Nodes={}", set.name, nodes), partition_settings(set)));
        if (set.chips_per_host > 0) {
            files.gres_conf.push_back(line_of("NodeName=" + nodes, gres_settings(set)));
        }
    }
    files.plugstack_conf = {std::string(banner), "required " + spank_path(site).native()};
    return files;
}

Result<std::vector<std::string>> write_files(SlurmFiles& files, const fs::path& dir) {
    struct Output {
        std::string_view ours;
        const std::vector<std::string>& lines;
        std::string_view theirs;
        std::string_view directive;
    };
    std::error_code failure;
    fs::create_directories(dir, failure);
    if (failure) {
        return refuse("cannot make {}: {}", printable(dir.native()), failure.message());
    }
    std::vector<std::pair<fs::path, std::string>> texts;
    for (const auto& [ours, lines, theirs, directive] : {
             Output{our_slurm_file, files.slurm_conf, "slurm.conf", "Include"},
             Output{our_gres_file, files.gres_conf, "gres.conf", "Include"},
             Output{our_plugstack_file, files.plugstack_conf, "plugstack.conf", "include"},
         }) {
        texts.emplace_back(dir / ours, join(lines, "\n"));
        const std::string include = fmt::format("{} {}", directive, ours);
        if (ours != our_slurm_file && !fs::exists(fs::symlink_status(dir / theirs, failure))) {
            texts.emplace_back(dir / theirs, include);
        } else if (!includes(dir / theirs, dir / ours)) {
            files.notes.push_back(fmt::format("add this line to the end of {}: {}",
                                              printable((dir / theirs).native()), include));
        }
    }
    std::vector<std::string> written;
    for (const auto& [file, text] : texts) {
        if (const auto replaced = replace_file(file, text + '\n'); !replaced) {
            return pass_on(replaced);
        }
        written.push_back(file);
    }
    return written;
}

} // namespace slices
