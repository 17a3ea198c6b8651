#include "power/journal.hpp"

#include "base/text.hpp"
#include "lifecycle/record.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace slices {
namespace {

std::string timestamp() {
    // systemd's journal stamps lines itself.
    static const bool is_stamped = std::getenv("JOURNAL_STREAM") != nullptr;
    if (is_stamped) {
        return {};
    }
    const auto milliseconds = wall_clock().time_since_epoch().count();
    const std::time_t seconds = milliseconds / 1000;
    std::tm local{};
    std::array<char, 32> text{};
    std::strftime(text.data(), text.size(), "%FT%T", localtime_r(&seconds, &local));
    return fmt::format("[{}.{:03}] ", text.data(), milliseconds % 1000);
}

void tell(std::string_view cluster, const Slice& slice, std::string_view state,
          const std::vector<JobId>& jobs) {
    Journal::say(Fields()
                     .add("slice", slice.id)
                     .add("state", state)
                     .add("layout", slice.type.text())
                     .add("zone", slice.zone)
                     .add("job", join_numbers(jobs))
                     .add("cause", slice.note)
                     .line() +
                 " hosts=" + host_list(cluster, slice.node_set, slice.hosts));
}

} // namespace

void Journal::say(std::string_view line) {
    std::fputs(fmt::format("{}{}\n", timestamp(), printable(line)).c_str(), stderr);
}

void Journal::condition(const std::string& subject, const std::string& trouble) {
    if (std::exchange(troubles_[subject], trouble) == trouble) {
        return;
    }
    if (trouble.empty()) {
        say(fmt::format("{}: well again", subject));
    }
    for (const auto line : split(trouble, '\n')) {
        say(fmt::format("error: {}: {}", subject, line));
    }
}

void Journal::observe(std::string_view cluster, const SlurmView& view) {
    if (!view.frozen.empty()) {
        return;
    }
    std::map<std::string, Slice> before = std::exchange(slices_, {});
    for (const SliceReport& report : view.slices) {
        const Slice& slice = report.slice;
        const auto old = before.extract(slice.id);
        if (old.empty() || old.mapped().state != slice.state || old.mapped().note != slice.note) {
            // A lost slice's jobs have been evicted by the time we see it.
            tell(cluster, slice, name_of(slice.state),
                 slice.jobs.empty() && !old.empty() ? old.mapped().jobs : slice.jobs);
        }
        slices_[slice.id] = slice;
    }
    for (const auto& [id, slice] : before) {
        tell(cluster, slice, slice.state == Slice::State::deleting ? "gone" : "forgotten", {});
    }
}

} // namespace slices
