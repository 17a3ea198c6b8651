// spank/slices: adds --layout to sbatch, salloc and srun, and sets up a job's tasks on its hosts.
#include "common/guard.hpp"
#include "spank/client.hpp"
#include "spank/host.hpp"

#include "common/slurm.hpp"

// The plugin's name is part of the variables in which Slurm carries its option.
SLICES_PLUGIN("spank", "slices");
SLICES_EXPORT const unsigned int spank_plugin_version = 1;

namespace {

using namespace slices;

template <typename Body>
int run(const char* entry_point, Body&& body) {
    return guarded(entry_point, -1, [&] {
        const Result<> result = body();
        if (!result) {
            slurm_error("%s", result.error().message.c_str());
        }
        return result ? 0 : -1;
    });
}

bool is_client() {
    return spank_context() == S_CTX_LOCAL || spank_context() == S_CTX_ALLOCATOR;
}

} // namespace

SLICES_EXPORT int slurm_spank_init(spank_t spank, int /*count*/, char** /*arguments*/) {
    return run("init", [&] { return offer_option(spank); });
}

SLICES_EXPORT int slurm_spank_init_post_opt(spank_t spank, int /*count*/, char** /*arguments*/) {
    return is_client() ? run("init_post_opt", [&] { return send_option(spank); }) : 0;
}

SLICES_EXPORT int slurm_spank_job_prolog(spank_t spank, int /*count*/, char** /*arguments*/) {
    return run("job_prolog", [&] { return keep_briefing(spank); });
}

SLICES_EXPORT int slurm_spank_task_init(spank_t spank, int /*count*/, char** /*arguments*/) {
    return run("task_init", [&] { return prepare_task(spank); });
}

SLICES_EXPORT int slurm_spank_job_epilog(spank_t spank, int /*count*/, char** /*arguments*/) {
    return run("job_epilog", [&] { return drop_briefing(spank); });
}
