// Usage on disk: StateSaveLocation/slices/usage/YYYY-MM-DD. A file has one line for each key that
// had any use that day, so its size does not depend on how many jobs ran. Only the controller in
// charge writes, and it replaces a file whole.
#pragma once

#include "state/state_folder.hpp"
#include "usage/meter.hpp"

namespace slices {

/// Calls that the controller answers, with a page of its meter's totals. The second
/// has it bring the store up to date first.
inline constexpr std::string_view read_meter_call = "slices/1 read meter\n";
inline constexpr std::string_view save_meter_call = "slices/1 save meter\n";

struct BudgetFigures {
    std::string name;
    Budget::Period period = Budget::Period::month;
    double limit = 0;
    double spent = 0;
    double reserved = 0;
};

/// Counts of a node set's chips, by their last samples.
struct ChipFigures {
    std::uint32_t sampled = 0;
    std::uint32_t idle = 0; ///< In jobs that have been told so.
    double busy = 0;        ///< The sum of their duty cycles.
    double memory = 0;      ///< The sum of the parts of their memory that are in use.
};

/// A day's file, or an answer of the controller's.
struct UsagePage {
    Usage usage;
    Time counted_until;
    // Only in answers.
    std::optional<std::pair<Day, Day>> days; ///< The first and the last with any usage.
    std::vector<BudgetFigures> budgets;
    std::map<std::string, ChipFigures> chips; ///< By node set.

    /// A line with the version, and one for each key.
    [[nodiscard]] std::string text() const;
};

/// How a user asks for their own usage from any host: as the Comment of a job that is only tested.
/// Slurm vouches for the sender. The job is refused, and the refusal holds `usage_answer` and then
/// a page as the value of `page`.
struct UsageQuery {
    Day since;
    Day until;

    static std::optional<UsageQuery> parse(std::string_view comment);
    [[nodiscard]] std::string text() const;
};

inline constexpr std::string_view usage_answer = "[slices-usage/1 ";

/// Passes over lines that are torn or make no sense, and refuses another version.
Result<UsagePage> parse_usage(std::string_view lines);

std::string day_text(Day day); ///< "2026-03-01"
std::optional<Day> parse_day(std::string_view text);

class UsageStore {
public:
    explicit UsageStore(StateFolder folder) : folder_(std::move(folder)) {}

    /// Those that have a file.
    [[nodiscard]] Result<std::set<Day>> days() const;
    /// Empty for a day without one.
    [[nodiscard]] Result<UsagePage> read(Day day) const;
    /// The files of the `recent_days` up to `now`.
    [[nodiscard]] Result<std::map<Day, Usage>> read_recent(Time now) const;
    /// Moves what the meter has counted into the files. What cannot be written stays in the meter.
    [[nodiscard]] Result<> save(Meter& meter) const;
    /// Where a meter that starts now must take up.
    [[nodiscard]] Result<Time> counted_until() const;

private:
    StateFolder folder_;
};

} // namespace slices
