#include "node/host_check.hpp"

#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>

namespace slices {

Result<> check_host_again(bool has_jobs) {
    const auto checker = read_text_file("/run/slurm-slices-boot/checker", PATH_MAX);
    std::array<int, 2> ends{};
    if (!checker || pipe2(ends.data(), O_CLOEXEC) != 0) {
        return {};
    }
    const Descriptor from_child(ends[0]);
    std::string program(trim(*checker));
    std::string verb = "check";
    std::string use = has_jobs ? "busy" : "idle";
    std::array<char*, 4> words{program.data(), verb.data(), use.data(), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child = 0;
    const bool has_started =
        posix_spawn(&child, program.c_str(), &actions, nullptr, words.data(), environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (has_started) {
        waitpid(child, nullptr, 0);
    }
    // It prints one short line, and only if the host has failed.
    std::array<char, 512> cause{};
    if (read(from_child.get(), cause.data(), cause.size() - 1) <= 0) {
        return {};
    }
    return refuse("{}", printable(trim(cause.data())));
}

} // namespace slices
