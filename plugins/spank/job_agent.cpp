// slices-job-agent runs as root on each of a job's hosts, from its prolog to its epilog. When the
// controller warns the job, the agent signals the job's programs; see node/signal_plan.hpp. It
// also watches for hangs and samples the job's chips; see hang_watch.hpp and chip_watch.hpp.
//
// Its standard input is the listening socket, to which slurmd forwards messages.
#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "node/signal_plan.hpp"
#include "spank/chip_watch.hpp"
#include "spank/hang_watch.hpp"
#include "spank/job_status.hpp"
#include "state/warning.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "slurm/libslurm.hpp"

namespace {

using namespace slices;

constexpr Duration idle_poll{1000};
constexpr Duration busy_poll{100};

/// Slurm's default for max_script_size.
constexpr std::size_t largest_script = 4 << 20;
constexpr std::size_t largest_setup = 64 << 20;

/// A process that slurmstepd has started, or one that has left such a process's tree.
struct TaskRoot {
    pid_t pid = 0;
    bool is_script = false;
};

/// A task that is ended when its programs have saved their work.
struct SavingTask {
    pid_t root = 0;
    SignalPlan plan;
    Time deadline;
};

/// The socket's owner is SlurmUser. Older slurmds connect as root on anybody's behalf, so the
/// sender that they name is checked too.
std::string receive_message(uid_t slurm_user) {
    const Descriptor peer(accept4(STDIN_FILENO, nullptr, nullptr, SOCK_CLOEXEC));
    const timeval timeout{.tv_sec = 1};
    setsockopt(peer.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    std::array<std::uint32_t, 2> header{}; // The sender, and the length.
    if (recv(peer.get(), header.data(), sizeof header, MSG_WAITALL) != sizeof header ||
        (ntohl(header[0]) != 0 && ntohl(header[0]) != slurm_user)) {
        return {};
    }
    std::string text(ntohl(header[1]), '\0');
    const bool is_whole = recv(peer.get(), text.data(), text.size(), MSG_WAITALL) == ssize(text);
    return is_whole ? text : "";
}

void send_signal(const std::vector<pid_t>& pids, int signal) {
    for (const pid_t pid : pids) {
        kill(pid, signal);
    }
}

/// For a shell that has waited while its program saved.
int terminating_signal(const Process& shell) {
    const auto arguments = split(shell.command_line, '\0');
    const bool would_go_on = std::ranges::any_of(arguments, [](std::string_view file) {
        return file.ends_with("/slurm_script") &&
               shares_trap_of_exit_and_sigterm(read_text_file(file, largest_script).value_or(""));
    });
    // Scripts do not trap SIGALRM, so bash runs its EXIT trap and dies.
    return would_go_on ? SIGALRM : SIGTERM;
}

class Agent {
public:
    Agent(std::uint32_t job, uid_t user) : job_(job), user_(user) {}

    [[nodiscard]] bool is_busy() const { return script_ != 0 || !saving_.empty(); }

    void warn(const Warning& warning) {
        warning_ = warning;
        if (const auto kept = replace_file(warning_file(job_), warning.text()); !kept) {
            fmt::print(stderr, "slices-job-agent: {}\n", kept.error().message);
        }
        const Processes all = read_processes();
        const Descriptor log = open_log(all);
        const auto roots = task_roots(all);
        const auto script = std::ranges::find(roots, true, &TaskRoot::is_script);
        if (warning.target != Warning::Target::script) {
            signal_tasks(all, warning.signal, warning.target == Warning::Target::programs);
        } else if (script != roots.end()) {
            const Process& shell = *find_process(all, script->pid);
            const bool has_trap = shell.catches(warning.signal) || shell.ignores(warning.signal);
            if (has_trap) {
                kill(shell.pid, warning.signal);
            }
            if (has_trap && !defers_its_trap(subtree(all, shell.pid), warning.signal)) {
                script_ = shell.pid;
            } else {
                signal_without_script(all);
            }
        }
        // Last, since a shared file system may be slow.
        dprintf(log.get(), "slices: %s; the job has been signalled to save its work\n",
                printable(warning.cause).c_str());
    }

    void check_tasks() {
        const Processes all = read_processes();
        if (script_ != 0 && find_process(all, script_) == nullptr) {
            signal_without_script(all);
            script_ = 0;
        }
        std::erase_if(saving_, [&](const SavingTask& task) {
            const auto is_alive = [&](pid_t pid) { return find_process(all, pid) != nullptr; };
            if (std::ranges::any_of(task.plan.awaited, is_alive) && wall_clock() < task.deadline) {
                return false;
            }
            terminate_task(task, subtree(all, task.root));
            return true;
        });
    }

private:
    [[nodiscard]] bool is_stepd(const Process& process, std::string_view step = "") const {
        return is_stepd_of(process, job_, step);
    }

    /// The batch step's slurmstepd has the job's log as its standard error. Opening the log by
    /// name would follow the user's links as root.
    [[nodiscard]] Descriptor open_log(const Processes& all) const {
        const auto stepd =
            std::ranges::find_if(all, [&](const Process& p) { return is_stepd(p, "batch"); });
        if (stepd == all.end()) {
            return Descriptor();
        }
        const Descriptor handle(static_cast<int>(syscall(SYS_pidfd_open, stepd->pid, 0)));
        return Descriptor(static_cast<int>(syscall(SYS_pidfd_getfd, handle.get(), 2, 0)));
    }

    [[nodiscard]] std::vector<TaskRoot> task_roots(const Processes& all) const {
        std::vector<TaskRoot> roots;
        std::vector<pid_t> seen;
        const auto add = [&](const Process& process, bool is_script) {
            roots.push_back({process.pid, is_script});
            for (const Process& member : subtree(all, process.pid)) {
                seen.push_back(member.pid);
            }
        };
        for (const Process& process : all) {
            const Process* parent = find_process(all, process.parent);
            if (parent != nullptr && process.user == user_ && is_stepd(*parent) &&
                !is_stepd(*parent, "extern") && process.program != "slurmstepd") {
                add(process, is_stepd(*parent, "batch"));
            }
        }
        // Processes that have left their task's tree count only if the script started them or they
        // hold chips. Daemons such as gcsfuse are spared, since the save may need them.
        for (const Process& process : all) {
            const Process* parent = find_process(all, process.parent);
            const bool was_in_script = script_ != 0 && process.group == script_ &&
                                       (parent == nullptr || parent->group != script_);
            if (process.user == user_ && std::ranges::count(seen, process.pid) == 0 &&
                (was_in_script || holds_chips_for(process, job_))) {
                add(process, was_in_script);
            }
        }
        return roots;
    }

    void signal_tasks(const Processes& all, int signal, bool with_steps) {
        for (const TaskRoot& root : task_roots(all)) {
            if (!with_steps && !root.is_script) {
                continue;
            }
            SignalPlan plan = plan_signals(subtree(all, root.pid), signal);
            send_signal(plan.stopped, SIGSTOP);
            send_signal(plan.signalled, plan.signal);
            std::erase_if(saving_, [&](const SavingTask& task) { return task.root == root.pid; });
            if (!plan.awaited.empty()) {
                saving_.push_back({root.pid, std::move(plan), warning_.end_of_saving()});
            }
        }
    }

    /// The script was to pass the warning on, but has no trap for it, or has exited.
    void signal_without_script(const Processes& all) {
        signal_tasks(all, SIGTERM, false);
        signal_steps(job_, SIGTERM);
    }

    void terminate_task(const SavingTask& task, const Processes& left) const {
        if (left.empty()) {
            return;
        }
        if (const auto status = load_job_status(job_); !status || !status->record.done) {
            std::ranges::for_each(left, [](const Process& process) {
                kill(process.pid, terminating_signal(process));
            });
        }
        for (const Process& process : left) {
            if (std::ranges::count(task.plan.stopped, process.pid) > 0) {
                kill(process.pid, SIGCONT);
            }
        }
    }

    std::uint32_t job_;
    uid_t user_;
    Warning warning_;
    pid_t script_ = 0; ///< While it is the only process that has been signalled.
    std::vector<SavingTask> saving_;
};

} // namespace

int main(int count, char** arguments) try {
    const auto job = parse_number(count == 3 ? arguments[1] : "");
    const auto setup = HostSetup::parse(
        count == 3 ? read_text_file(arguments[2], largest_setup).value_or("") : "");
    struct stat own{};
    if (!job || !setup || !setup->user || setup->slice() == nullptr ||
        stat(agent_socket(*job).c_str(), &own) != 0) {
        std::fputs("slices-job-agent is started by a job's prolog; see sliced(8)\n", stderr);
        return 2;
    }
    Agent agent(*job, *setup->user);
    StallWatch stall_watch(*job, *setup->user, setup->job.stall_after.value_or(Seconds(0)));
    ChipWatch chip_watch(*job, *setup);
    chip_watch.start();
    FailedSteps failed_steps(*job);
    // The epilog removes the socket, and the job's next run makes another.
    for (struct stat now{};
         stat(agent_socket(*job).c_str(), &now) == 0 && now.st_ino == own.st_ino;) {
        pollfd socket{STDIN_FILENO, POLLIN, 0};
        poll(&socket, 1, static_cast<int>((agent.is_busy() ? busy_poll : idle_poll).count()));
        const std::string message = socket.revents != 0 ? receive_message(own.st_uid) : "";
        if (const auto warning = Warning::parse(message)) {
            start_libslurm_once();
            agent.warn(*warning);
        }
        chip_watch.receive(message);
        stall_watch.advance(message, chip_watch.take_activity());
        failed_steps.advance();
        if (agent.is_busy()) {
            agent.check_tasks();
        }
    }
    // Its other threads still use what a return would destroy.
    _exit(0);
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    _exit(1);
}
