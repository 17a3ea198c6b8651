// spank/slices: adds --layout to sbatch, salloc and srun, and sets up a job's tasks on its hosts.
#include "slurm/imports.hpp"
#include "spank/agent_launch.hpp"
#include "spank/client.hpp"
#include "spank/entry.hpp"
#include "spank/exit_status.hpp"
#include "spank/job_files.hpp"
#include "spank/receipt.hpp"
#include "spank/step.hpp"
#include "spank/warned_step.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "slurm/slurm.hpp"
#include "slurm/workarounds/client_resume_timeout.hpp"

// The plugin's name is part of the variables in which Slurm carries its option.
SLICES_PLUGIN("spank", "slices");
SLICES_EXPORT const unsigned int spank_plugin_version = 1;

namespace {

using namespace slices;

bool is_client() {
    return spank_context() == S_CTX_LOCAL || spank_context() == S_CTX_ALLOCATOR;
}

/// Only a prolog on one of our hosts needs this file, so a failure is logged and does not stop
/// slurmd.
void save_metadata_host() {
    const char* host = std::getenv(metadata_host_variable);
    run("init", [&] { return publish_file(metadata_host_file, host != nullptr ? host : ""); });
}

std::filesystem::path beside_plugin(const char* name) {
    Dl_info plugin{};
    dladdr(reinterpret_cast<void*>(&beside_plugin), &plugin);
    return std::filesystem::path(plugin.dli_fname).replace_filename(name);
}

/// Calls the entry point of this name in the module that lies beside the plugin.
int call_job_hook(const char* name, spank_t spank) {
    int status = -1;
    run(name, [&]() -> Result<> {
        // RTLD_NOW reports a symbol that Slurm lacks here, and not at its first call.
        void* module = dlopen(beside_plugin("libslices-job-hooks.so").c_str(), RTLD_NOW);
        auto* hook = reinterpret_cast<spank_f*>(module != nullptr ? dlsym(module, name) : nullptr);
        if (hook == nullptr) {
            return refuse("slices: {}", dlerror());
        }
        status = hook(spank, 0, nullptr);
        return {};
    });
    return status;
}

} // namespace

SLICES_EXPORT int slurm_spank_init(spank_t spank, int /*count*/, char** /*arguments*/) {
    if (spank_context() == S_CTX_SLURMD) {
        if (!has_all_imports()) {
            return -1;
        }
        save_metadata_host();
    }
    if (is_client()) {
        raise_client_resume_timeout();
    }
    return run("init", [&] { return register_layout_option(spank); });
}

SLICES_EXPORT int slurm_spank_init_post_opt(spank_t spank, int /*count*/, char** /*arguments*/) {
    return run("init_post_opt", [&] {
        if (spank_context() == S_CTX_REMOTE) {
            inspect_step(spank);
        } else if (spank_context() == S_CTX_LOCAL) {
            export_kill_policy();
        }
        return is_client() ? send_layout_option(spank) : Result<>();
    });
}

SLICES_EXPORT int slurm_spank_local_user_init(spank_t spank, int /*count*/, char** /*arguments*/) {
    guarded("local_user_init", [&] { remember_job(spank); });
    return 0;
}

SLICES_EXPORT int slurm_spank_exit(spank_t spank, int /*count*/, char** /*arguments*/) {
    guarded("exit", finish_step);
    guarded("exit", [&] { log_receipt(spank); });
    guarded("exit", fail_if_interrupted);
    return 0;
}

SLICES_EXPORT int slurm_spank_job_prolog(spank_t spank, int /*count*/, char** /*arguments*/) {
    if (const int status = call_job_hook(__func__, spank); status != 0) {
        return status;
    }
    return run("job_prolog",
               [&] { return start_job_agent(spank, beside_plugin("slices-job-agent")); });
}

SLICES_EXPORT int slurm_spank_task_post_fork(spank_t spank, int /*count*/, char** /*arguments*/) {
    guarded("task_post_fork", [&] { remember_task(spank); });
    return 0;
}

SLICES_EXPORT int slurm_spank_task_init(spank_t spank, int /*count*/, char** /*arguments*/) {
    return run("task_init", [&] {
        log_last_interruption(spank);
        return prepare_task(spank);
    });
}

SLICES_EXPORT int slurm_spank_task_exit(spank_t spank, int /*count*/, char** /*arguments*/) {
    guarded("task_exit", [&] { hold_task_exit(spank); });
    return 0;
}

SLICES_EXPORT int slurm_spank_job_epilog(spank_t spank, int /*count*/, char** /*arguments*/) {
    guarded("job_epilog", [&] { stop_job_agent(spank); });
    return call_job_hook(__func__, spank);
}
