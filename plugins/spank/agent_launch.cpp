#include "spank/agent_launch.hpp"

#include "base/descriptor.hpp"
#include "node/host_setup.hpp"
#include "spank/job_files.hpp"
#include "state/warning.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "slurm/slurm.hpp"

namespace slices {
namespace {

/// Only SlurmUser and root can connect.
Descriptor listen_at(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const bool is_open =
        bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
        chmod(path.c_str(), S_IRUSR | S_IWUSR) == 0 &&
        chown(path.c_str(), slurm_conf.slurm_user_id, 0) == 0 && listen(listener.get(), 8) == 0;
    return is_open ? std::move(listener) : Descriptor();
}

/// Starts a program in a new session with none of the prolog's descriptors, or slurmd would wait
/// for it.
int spawn_detached(std::array<std::string, 3> words, const Descriptor& input) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data()};
    const int error =
        posix_spawn(nullptr, arguments[0], &files, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

} // namespace

Result<> start_job_agent(spank_t spank, const std::filesystem::path& program) {
    stop_job_agent(spank);
    const auto setup = HostSetup::parse(read_file(host_setup_file(spank)).value_or(""));
    if (!setup || setup->slice() == nullptr) {
        return {};
    }
    const std::uint32_t job = job_id_of(spank);
    const Descriptor listener = listen_at(agent_socket(job));
    const int error =
        listener ? spawn_detached({program, std::to_string(job), host_setup_file(spank)}, listener)
                 : errno;
    if (error != 0) {
        return refuse("slices: cannot start {}: {}", program.native(), std::strerror(error));
    }
    return {};
}

void stop_job_agent(spank_t spank) {
    const std::uint32_t job = job_id_of(spank);
    unlink(agent_socket(job).c_str());
    unlink(warning_file(job).c_str());
    unlink(failed_steps_file(job).c_str());
}

} // namespace slices
