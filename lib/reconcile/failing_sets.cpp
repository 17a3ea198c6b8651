#include "reconcile/failing_sets.hpp"

namespace slices::reconcile {
namespace {

constexpr std::uint32_t most_in_a_row = 5;
constexpr Seconds between_trials = std::chrono::hours(1);

std::pair<std::string, std::uint32_t> admins_acts(const Round& round, const std::string& set) {
    const auto resumed = round.slurm.times_resumed.find(set);
    return {round.slurm.generation,
            resumed != round.slurm.times_resumed.end() ? resumed->second : 0};
}

std::string describe_stop(std::string_view set, const FailedBoots& failed) {
    return fmt::format(
        "node set {0} has stopped ordering, because its boots keep failing; it tries "
        "once an hour, or after `sslice resume {0}`: {1}",
        set, failed.cause);
}

} // namespace

void count_failed_boot(Round& round, const Slice& slice, std::string_view cause) {
    FailedBoots& failed = round.memory.failed_boots[slice.node_set];
    failed.backoff.fail(round.now, round.memory.random(), round.now - slice.since);
    if (failed.in_a_row == 0) {
        failed.since = admins_acts(round, slice.node_set);
    }
    // The controller gives times in whole seconds.
    if (is_booting(slice) && slice.since + Seconds(1) > failed.last_counted &&
        round.now > failed.last_counted) {
        ++failed.in_a_row;
        failed.last_counted = round.now;
        failed.cause = cause;
        failed.next_trial = round.now + between_trials;
        failed.trial.clear();
    }
}

bool may_boot_again(const Round& round, const Slice& slice) {
    const auto failed = round.memory.failed_boots.find(slice.node_set);
    return failed == round.memory.failed_boots.end() || failed->second.backoff.allows(round.now);
}

std::optional<std::string> why_set_has_stopped(Round& round, const Slice& slice) {
    const auto entry = round.memory.failed_boots.find(slice.node_set);
    if (entry == round.memory.failed_boots.end() || entry->second.in_a_row < most_in_a_row) {
        return std::nullopt;
    }
    FailedBoots& failed = entry->second;
    if (round.now >= failed.next_trial) {
        failed.next_trial = round.now + between_trials;
        failed.trial = order_id_of(slice.id);
    }
    return failed.trial != order_id_of(slice.id)
               ? std::optional(describe_stop(slice.node_set, failed))
               : std::nullopt;
}

void follow_failing_sets(Round& round) {
    std::erase_if(round.memory.failed_boots, [&](const auto& entry) {
        return entry.second.since != admins_acts(round, entry.first);
    });
    for (const auto& [set, failed] : round.memory.failed_boots) {
        if (failed.in_a_row >= most_in_a_row) {
            round.actions.failing_sets.push_back(describe_stop(set, failed));
        }
    }
}

} // namespace slices::reconcile
