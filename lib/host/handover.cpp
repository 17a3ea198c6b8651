#include "host/handover.hpp"

#include "base/descriptor.hpp"
#include "base/text.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

namespace slices {
namespace {

namespace fs = std::filesystem;

struct Holder {
    pid_t pid = 0;
    std::optional<uid_t> user;
    std::string file;
};

/// A process may end at any moment, and then has nothing to list.
std::vector<fs::path> entries_of(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
        entries.push_back(entry->path());
    }
    return entries;
}

std::optional<std::string> file_held_by(const fs::path& process,
                                        const std::vector<std::string>& files) {
    for (const fs::path& descriptor : entries_of(process / "fd")) {
        std::error_code ignored;
        std::string target = fs::read_symlink(descriptor, ignored);
        if (std::ranges::count(files, target) > 0) {
            return target;
        }
    }
    std::ifstream maps(process / "maps");
    for (std::string line; std::getline(maps, line);) {
        std::string path = line.substr(std::min(line.find('/'), line.size()));
        if (std::ranges::count(files, path) > 0) {
            return path;
        }
    }
    return std::nullopt;
}

/// The folder's owner would not do: it is root for a process that may not be traced.
std::optional<uid_t> real_user_of(const fs::path& process) {
    std::ifstream status(process / "status");
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with("Uid:\t")) {
            return parse_number(split(line, '\t').at(1));
        }
    }
    return std::nullopt;
}

bool is_of_job(const fs::path& process, std::uint32_t job) {
    std::ifstream variables(process / "environ");
    const std::string wanted = fmt::format("SLURM_JOB_ID={}", job);
    for (std::string entry; std::getline(variables, entry, '\0');) {
        if (entry == wanted) {
            return true;
        }
    }
    return false;
}

std::vector<Holder> holders_of(const std::vector<std::string>& files, uid_t user,
                               std::optional<std::uint32_t> job) {
    std::vector<Holder> holders;
    for (const fs::path& process : entries_of("/proc")) {
        const auto pid = parse_number(process.filename().native());
        auto file = pid ? file_held_by(process, files) : std::nullopt;
        if (file && (!job || (real_user_of(process) == user && is_of_job(process, *job)))) {
            holders.push_back({static_cast<pid_t>(*pid), real_user_of(process), std::move(*file)});
        }
    }
    return holders;
}

} // namespace

Result<> release_files(const std::vector<std::string>& files, uid_t user, Duration patience,
                       std::optional<std::uint32_t> job) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (auto holders = holders_of(files, user, job); !holders.empty();
         holders = holders_of(files, user, job)) {
        for (const Holder& holder : holders) {
            if (holder.user == user) {
                kill(holder.pid, SIGKILL);
            }
        }
        if (const Holder& holder = holders.front(); std::chrono::steady_clock::now() >= deadline) {
            return fail(ErrorKind::conflict, "process {}, {}, still holds {}", holder.pid,
                        holder.user == user ? "which cannot be killed" : "which is not the job's",
                        holder.file);
        }
        std::this_thread::sleep_for(Duration(50));
    }
    return {};
}

Result<> remove_stale_lock(const std::string& file) {
    const Descriptor lock(open(file.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    flock holder{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (lock && fcntl(lock.get(), F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK) {
        return {};
    }
    if (std::remove(file.c_str()) != 0 && errno != ENOENT) {
        return fail(ErrorKind::conflict, "cannot remove {}: {}", file, std::strerror(errno));
    }
    return {};
}

} // namespace slices
