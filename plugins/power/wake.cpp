// ResumeProgram and SuspendProgram. Slurm calls them for our nodes only when an admin powers one up
// or down, and what that means for its slice is for sliced to work out from the whole picture. So a
// call that comes twice, late or for half a slice can do no harm.
#include "config/config.hpp"
#include "lifecycle/link.hpp"

#include <cstdio>
#include <exception>

int main() try {
    const auto cluster = slices::read_cluster_name(slices::slurm_conf_path());
    if (!cluster) {
        fmt::print(stderr, "{}\n", cluster.error().message);
        return 1;
    }
    if (!slices::wake_sliced(*cluster)) {
        fmt::print(stderr, "sliced is not running; start it, and it will catch up\n");
        return 1;
    }
    return 0;
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
