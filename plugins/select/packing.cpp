#include <span>

#include "select/packing.hpp"

namespace slices::select {
namespace {

int ask_about_now(JobTest test) {
    const auto flags = test.job->bit_flags;
    test.job->bit_flags |= TEST_NOW_ONLY;
    test.preemptable = nullptr;
    const int result = test.ask_cons_tres();
    test.job->bit_flags &= flags | ~decltype(flags){TEST_NOW_ONLY};
    return result;
}

} // namespace

int pack(const JobTest& test, const std::vector<Spare>& spares) {
    const Bitmap offered(bit_copy(test.nodes));
    const auto try_with = [&](std::size_t count) {
        bit_copybits(test.nodes, offered.get());
        if (count == spares.size()) {
            return test.ask_cons_tres();
        }
        for (const Spare& spare : std::span(spares).subspan(count)) {
            for (const int node : spare.nodes) {
                bit_clear(test.nodes, node);
            }
        }
        JobTest narrowed = test;
        // With a range of node counts, it is not to get fewer on our account.
        narrowed.min_nodes = test.req_nodes;
        return ask_about_now(narrowed);
    };

    // Most jobs need none or one, so the search doubles before it halves.
    std::size_t too_few = 0;
    std::size_t enough = 0;
    while (enough < spares.size() && try_with(enough) != SLURM_SUCCESS) {
        too_few = enough;
        enough = std::min(std::max<std::size_t>(1, 2 * enough), spares.size());
    }
    if (enough < spares.size() && enough <= too_few + 1) {
        return SLURM_SUCCESS;
    }
    while (enough > too_few + 1) {
        const std::size_t middle = (too_few + enough) / 2;
        (try_with(middle) == SLURM_SUCCESS ? enough : too_few) = middle;
    }
    return try_with(enough);
}

bool could_start(const JobTest& test, bitstr_t* nodes) {
    if (bit_ffs(nodes) < 0) {
        return false;
    }
    const Bitmap copy(bit_copy(nodes));
    JobTest probe = test;
    probe.nodes = copy.get();
    probe.mode = SELECT_MODE_WILL_RUN;
    probe.preempted = nullptr;
    const time_t start = test.job->start_time;
    const int result = ask_about_now(probe);
    test.job->start_time = start;
    return result == SLURM_SUCCESS;
}

} // namespace slices::select
