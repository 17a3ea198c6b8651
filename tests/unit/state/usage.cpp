#include "state/record.hpp"
#include "state/set_mark.hpp"
#include "unit.hpp"
#include "usage/usage_store.hpp"

#include <unistd.h>

#include <algorithm>

using namespace slices;
using namespace unit;
using namespace std::chrono_literals;

namespace {

constexpr Day new_year = std::chrono::year(2026) / 1 / 1;
constexpr Day next_day = new_year + std::chrono::days(1);
const UsageKey unused{"g"};
const UsageKey ann{"g", Capacity::on_demand, 1000, "a \"lab\"", true};
const UsageKey bob{"g", Capacity::on_demand, 0, "", true};

UsageShare job_of(const UsageKey& key, double hosts, Time started = Time()) {
    return {key, {hosts, 4 * hosts, hosts}, started};
}

/// One VM with four GPUs.
std::vector<UsageShare> vm_with(std::vector<UsageShare> jobs, Time since = new_year) {
    double rest = 1;
    Time last_change = since;
    for (UsageShare& job : jobs) {
        rest -= job.each_second.host_seconds;
        job.since = std::max(job.since, since);
        last_change = std::max(last_change, job.since);
    }
    jobs.push_back(job_of(unused, rest, last_change));
    return jobs;
}

struct Scratch {
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / fmt::format("slices-usage-{}", getpid());
    UsageStore store{StateFolder(path)};

    Scratch() { std::filesystem::create_directory(path); }
    ~Scratch() { std::filesystem::remove_all(path); }

    [[nodiscard]] double chip_seconds(Day day, const UsageKey& key) const {
        return value_of(store.read(day)).usage[key].chip_seconds;
    }
};

} // namespace

TEST(each_share_is_counted_for_as_long_as_it_lasts) {
    Meter meter;
    meter.set(vm_with({job_of(ann, 0.25), job_of(bob, 0.5)}), new_year);
    meter.set(vm_with({job_of(bob, 0.5)}), new_year + 10s);
    meter.set({}, new_year + 30s);
    meter.advance(new_year + 1h);
    Usage& day = meter.unsaved()[new_year];
    check_equal(day[ann].chip_seconds, 10);
    check_equal(day[bob].chip_seconds, 60);
    check_equal(day[unused].chip_seconds, 50);
    check_equal(day[unused].host_seconds, 12.5);
    check_equal(day[unused].cost, 12.5);
    check_equal(meter.totals().at({.node_set = "g", .is_busy = true}).chip_seconds, 70);
}

TEST(time_in_a_file_without_costs_is_left_to_be_priced) {
    const std::string line = "set=g capacity=on-demand host_ms=2000 chip_ms=8000";
    Usage usage = value_of(parse_usage(fmt::format("version=1\n{}\n", line))).usage;
    usage[unused].add({.host_seconds = 1, .chip_seconds = 4, .cost = 0.25});
    const Amount read = value_of(parse_usage(UsagePage{usage}.text())).usage[unused];
    check(read.host_seconds == 3 && read.unpriced_host_seconds == 2 && read.cost == 0.25);
}

TEST(a_clock_that_is_set_back_takes_nothing_away) {
    Meter meter;
    meter.set(vm_with({}), new_year);
    for (const auto elapsed : {10s, 5s, 6s}) {
        meter.advance(new_year + elapsed);
    }
    check_equal(meter.totals().at(unused).host_seconds, 11);
}

TEST(saving_adds_to_each_day_and_a_new_meter_takes_up_where_the_old_one_saved) {
    const Scratch scratch;
    Meter old;
    old.set(vm_with({}, next_day - 10s), next_day - 10s);
    for (const auto elapsed : {5s, 20s}) {
        old.advance(next_day + elapsed);
        value_of(scratch.store.save(old));
    }
    Meter fresh;
    fresh.skip_to(value_of(scratch.store.counted_until()));
    fresh.set(vm_with({job_of(bob, 0.5, next_day - 1h), job_of(ann, 0.25, next_day + 50s)}),
              next_day + 60s);
    value_of(scratch.store.save(fresh));
    check_equal(scratch.chip_seconds(new_year, unused), 40);
    check_equal(scratch.chip_seconds(next_day, unused), 80 + 10);
    check_equal(scratch.chip_seconds(next_day, bob), 80);
    check_equal(scratch.chip_seconds(next_day, ann), 10);
}

TEST(a_newer_releases_file_is_left_alone_and_the_count_is_kept) {
    const Scratch scratch;
    Meter meter;
    meter.set(vm_with({}), new_year + 1s);
    std::filesystem::create_directories(scratch.path / "slices/usage");
    const auto file = scratch.path / "slices/usage/2026-01-01";
    value_of(replace_file(file, "version=2\n"));
    check_contains(error_of(scratch.store.save(meter)), "2026-01-01: it is of version 2");
    std::filesystem::remove(file);
    value_of(scratch.store.save(meter));
    check_equal(scratch.chip_seconds(new_year, unused), 4);
}

TEST(a_file_that_is_torn_anywhere_loses_only_its_last_line) {
    const std::string whole = UsagePage{{{unused, {1, 4000}}, {ann, {2, 8000}}}, new_year}.text();
    for (std::size_t length = 0; length <= whole.size(); ++length) {
        const std::string torn = whole.substr(0, length);
        const Usage usage = value_of(parse_usage(torn)).usage;
        check_equal(usage.size(), std::max<std::ptrdiff_t>(std::ranges::count(torn, '\n') - 1, 0));
        for (const auto& [key, amount] : usage) {
            check_equal(amount.chip_seconds, key == ann ? 8000 : 4000);
        }
    }
}

TEST(only_real_dates_are_days) {
    check(parse_day("2026-01-01") == new_year);
    for (const char* text : {"", "2026-02-30", "2026-1-1", "2026-257-01", ".draft.1", "a-b-c"}) {
        check(!parse_day(text), text);
    }
}

TEST(the_mark_of_a_set_leaves_the_rest_of_a_comment_alone) {
    const SetMark paused{.is_paused = true};
    const std::string record = "[slices/1 note=\"it paused\"]";
    const std::string marked = with_record(paused.put_in("rack 7"), record);
    check(SetMark::find_in(marked) == paused);
    check_equal(SetMark().put_in(marked), "rack 7 " + record);
    check(SetMark::find_in(SetMark{.is_static = true}.put_in(marked)) == SetMark{false, true});
    check_equal(SetMark().put_in(paused.put_in("")), "");
}
