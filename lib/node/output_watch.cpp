#include "node/output_watch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <filesystem>

namespace slices {

void OutputWatch::add_files(std::set<File>& files, const Process& process) const {
    const std::filesystem::path folder = fmt::format("/proc/{}/fd", process.pid);
    std::vector<std::filesystem::path> links{folder / "1", folder / "2"};
    std::error_code ended;
    if (process.program == "srun" || is_stepd_of(process, job_)) {
        for (std::filesystem::directory_iterator link(folder, ended), end; link != end;
             link.increment(ended)) {
            links.push_back(link->path());
        }
    }
    for (const auto& link : links) {
        // A file server that hangs must not hang the agent too. This host's writes show regardless.
        struct statx file{};
        if (statx(AT_FDCWD, link.c_str(), AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &file) == 0 &&
            S_ISREG(file.stx_mode) && file.stx_size > 0 &&
            (file.stx_uid == user_ || !is_stepd_of(process, job_))) {
            files.emplace(makedev(file.stx_dev_major, file.stx_dev_minor), file.stx_ino,
                          file.stx_size, file.stx_mtime.tv_sec);
        }
    }
}

bool OutputWatch::has_new_output(const Processes& all) {
    std::set<File> files;
    for (const Process& stepd : all) {
        if (is_stepd_of(stepd, job_)) {
            for (const Process& process : subtree(all, stepd.pid)) {
                add_files(files, process);
            }
        }
    }
    const bool is_new = !std::ranges::includes(files_, files);
    files_ = std::move(files);
    return is_new;
}

} // namespace slices
