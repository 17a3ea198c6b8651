#include "spank/warned_step.hpp"

#include "base/text.hpp"
#include "node/signal_plan.hpp"
#include "spank/client_options.hpp"
#include "spank/job_files.hpp"
#include "spank/job_status.hpp"
#include "spank/step.hpp"
#include "state/warning.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "slurm/slurm.hpp"

namespace slices {
namespace {

/// From srun to its step: whether the exit of one task would have srun kill the others. It is
/// "always", "on-failure", "never" if the user has said so, or else unset.
constexpr const char* kills_peers_variable = "SLURM_SLICES_KILLS_PEERS";

/// The notice that Google gives before it preempts a Spot VM.
constexpr Seconds shortest_notice{30};

/// slurmd waits this long between SIGTERM and SIGKILL even if KillWait is less.
constexpr Seconds shortest_kill_wait{5};

std::vector<pid_t> task_pids;

std::string job_variable(spank_t spank, const char* name) {
    std::array<char, 2048> value{};
    spank_getenv(spank, name, value.data(), value.size());
    return value.data();
}

/// As a task exits, Slurm kills what it has left behind in its process group.
bool has_orphans_that_save(int signal) {
    const Processes all = read_processes();
    std::vector<pid_t> in_living_tasks;
    for (const pid_t task : task_pids) {
        for (const Process& process : subtree(all, task)) {
            in_living_tasks.push_back(process.pid);
        }
    }
    return std::ranges::any_of(all, [&](const Process& process) {
        return std::ranges::count(task_pids, process.group) > 0 &&
               std::ranges::count(in_living_tasks, process.pid) == 0 &&
               may_be_saving(process, signal);
    });
}

void await_orphans(int signal, Time deadline) {
    while (wall_clock() < deadline && has_orphans_that_save(signal)) {
        std::this_thread::sleep_for(Duration(100));
    }
}

/// A task that dies of a signal such as that of --signal may have peers that are saving.
bool is_failure(int status) {
    constexpr int shells_offset = 128;
    constexpr std::array requests{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2};
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - shells_offset;
    return status != 0 && std::ranges::count(requests, signal) == 0;
}

/// The tasks on a TPU slice wait for each other, so the job's agent ends a step that has lost one.
void note_failed_task(spank_t spank, std::uint32_t job, std::uint32_t step, std::uint32_t tasks) {
    if (step < SLURM_MAX_NORMAL_STEP_ID && step_has_chips() &&
        (tasks > 1 || !job_variable(spank, "SLURM_HET_SIZE").empty()) &&
        job_variable(spank, kills_peers_variable).empty()) {
        std::ofstream(failed_steps_file(job), std::ios::app) << step << '\n';
    }
}

} // namespace

void export_kill_policy() {
    const bool kills_on_failure = client_options::given("kill-on-bad-exit")
                                      .value_or(std::to_string(slurm_conf.kill_on_bad_exit)) != "0";
    if (client_options::limits_wait_for_tasks()) {
        setenv(kills_peers_variable, "always", 1);
    } else if (kills_on_failure) {
        setenv(kills_peers_variable, "on-failure", 1);
    } else if (client_options::given("kill-on-bad-exit")) {
        setenv(kills_peers_variable, "never", 1);
    }
}

void remember_task(spank_t spank) {
    spank_get_item(spank, S_TASK_PID, &task_pids.emplace_back());
}

void hold_task_exit(spank_t spank) {
    std::uint32_t job = 0;
    std::uint32_t step = 0;
    std::uint32_t tasks = 0;
    int status = 0;
    spank_get_item(spank, S_JOB_ID, &job);
    spank_get_item(spank, S_JOB_STEPID, &step);
    spank_get_item(spank, S_JOB_TOTAL_TASK_COUNT, &tasks);
    spank_get_item(spank, S_TASK_EXIT_STATUS, &status);
    if (step == SLURM_EXTERN_CONT || access(agent_socket(job).c_str(), F_OK) != 0) {
        return;
    }
    const auto warning = Warning::parse(read_file(warning_file(job)).value_or(""));
    if (!warning) {
        if (is_failure(status)) {
            note_failed_task(spank, job, step, tasks);
        }
        // Slurm is requeueing or preempting the job, and a shell has died before its program.
        if (WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM) {
            await_orphans(SIGTERM, wall_clock() +
                                       std::max(Seconds(slurm_conf.kill_wait), shortest_kill_wait));
        }
        return;
    }
    await_orphans(warning->signal, warning->end_of_saving());
    if (step == SLURM_BATCH_SCRIPT) {
        // What follows a preemption by Slurm depends on PreemptMode, which the controller knows.
        if (const auto now = load_job_status(job);
            now && now->is_running && now->is_interrupted() && !now->is_preempted) {
            end_interrupted_run(job, *now);
        }
        return;
    }
    const std::string policy = job_variable(spank, kills_peers_variable);
    if (tasks > 1 && (policy == "always" || (policy == "on-failure" && status != 0))) {
        std::this_thread::sleep_until(warning->deadline + shortest_notice);
    }
}

void log_last_interruption(spank_t spank) {
    std::uint32_t step = 0;
    spank_get_item(spank, S_JOB_STEPID, &step);
    if (const std::string cause = job_variable(spank, interruption_variable);
        step == SLURM_BATCH_SCRIPT && !cause.empty()) {
        dprintf(STDERR_FILENO, "slices: the job starts again, because %s\n",
                printable(cause).c_str());
    }
    spank_unsetenv(spank, interruption_variable);
    spank_unsetenv(spank, kills_peers_variable);
}

} // namespace slices
