#include "base/text.hpp"
#include "config/fixtures.hpp"
#include "fake_slurm.hpp"
#include "state/budgets.hpp"
#include "state/charges.hpp"
#include "unit.hpp"
#include "usage/spending.hpp"

using namespace slices;
using namespace unit;
using namespace std::chrono_literals;

namespace {

/// A slice of d costs 2 a second.
constexpr std::string_view priced = "Hosts=4 Price=3600";

FakeSlurm with_budget(std::string_view keys) {
    return FakeSlurm(priced, fmt::format("Budget=team NodeSets=d {}", keys));
}

std::string report_spent(FakeSlurm& slurm, double amount, double each_second = 0) {
    return slurm.handle(event::Spent{{{amount, each_second * 3600}}});
}

std::string why_not(const FakeSlurm& slurm, JobTerms job, std::uint32_t hosts = 2) {
    const Demand demand{std::move(job), &slurm.d, hosts};
    return why_too_costly(*slurm.table, slurm, {&demand, 1}, slurm.now);
}

void pass(FakeSlurm& slurm, Seconds time) {
    slurm.handle(event::Tick{});
    slurm.now += time;
}

std::string charges_text(const FakeSlurm& slurm) {
    std::vector<std::string> all;
    for (const Charge& charge : charges_of(*slurm.table, slurm, slurm.slice())) {
        all.push_back(fmt::format("{}:{}{}", charge.payer ? charge.payer->account : "nobody",
                                  charge.hosts, charge.is_busy ? " busy" : ""));
    }
    return join(all, ", ");
}

} // namespace

TEST(a_slice_is_charged_to_its_job_from_its_grant_until_it_is_gone) {
    FakeSlurm slurm(priced);
    slurm.terms.account = "vision";
    slurm.place(7, {0, 1});
    slurm.advance(Slice::State::ordered);
    check_equal(charges_text(slurm), "");
    slurm.advance(Slice::State::ready);
    check_equal(charges_text(slurm), "vision:2");
    slurm.launch(7);
    check_equal(charges_text(slurm), "vision:2 busy");
    slurm.jobs.at(7).share = 0.25;
    check_equal(charges_text(slurm), "vision:0.5 busy, nobody:1.5");
    slurm.jobs.at(7).share = 2;
    check_equal(charges_text(slurm), "vision:2 busy");
    slurm.end(7, JobView::State::completed);
    slurm.restart();
    check_equal(charges_text(slurm), "vision:2");
    slurm.advance(Slice::State::deleting);
    check_equal(charges_text(slurm), "vision:2");
}

TEST(a_history_has_each_cause_and_the_cost_of_the_boot) {
    FakeSlurm slurm(priced);
    slurm.place(7, {0, 1});
    slurm.jobs.at(7).view.submitted -= 50s;
    pass(slurm, 30s);
    slurm.advance(Slice::State::registering);
    pass(slurm, 20s);
    slurm.advance(Slice::State::ready);
    slurm.launch(7);
    pass(slurm, 100s);
    slurm.handle(event::JobStalled{7, 40s});
    pass(slurm, 5s);
    slurm.end(7, JobView::State::failed);
    slurm.handle(event::Tick{});

    const JobHistory history = slurm.history(7);
    check_equal(
        summary_of(history),
        "ran 1:00; queue 0:50, capacity 0:30, boot 0:20, faults 0:45; goodput 48%; cost 250.00");
    check_equal(history.runs.size(), 1);
    const JobHistory::Run& run = history.runs.front();
    check(run.length == 105s && run.hosts == 2 && run.zone == "us-east5-a" &&
          run.capacity == "on-demand");
    check_equal(run.ended_by, "stall");
    check_contains(run.cause, "no output");
}

TEST(a_history_stays_small_and_keeps_its_totals) {
    JobHistory history;
    Time now{1'800'000'000s};
    for (int run = 0; run < 1000; ++run) {
        history.advance(now += 10s);
        history.activity = Activity::running;
        history.begin_run(
            {.start = now, .layout = "v5p=2x2x2,slices=2", .cause = std::string(500, ']')});
        history.advance(now += 90s);
        history.end_run(ended_by::fault);
        history.activity = Activity::faults;
    }
    const std::string comment = history.put_in("an admin's [slices-history/1 text");
    check(comment.starts_with("an admin's [") && comment.size() < 16'000);
    const JobHistory read = JobHistory::find_in(comment);
    check(read.total(Activity::running) == 90'000s && read.spans == history.spans);
    check_equal(read.earlier_runs + read.runs.size(), 1000);
    check_equal(read.runs.back().layout, "v5p=2x2x2,slices=2");
    check_equal(JobHistory::erased_from(comment), "an admin's");
}

TEST(a_reader_closes_a_history_that_slurmdbd_got_before_the_end) {
    FakeSlurm slurm(priced);
    JobHistory history = slurm.run(7).history;
    history.close(std::nullopt, slurm.now + 60s, ended_by::timeout);
    check_equal(summary_of(history), "ran 1:00; goodput 100%; cost 120.00");
    check(history.runs.back().length == 60s && history.runs.back().ended_by == "timeout");
}

TEST(a_job_starts_only_if_its_worst_case_fits_beside_the_others) {
    FakeSlurm slurm = with_budget("Limit=1000 Users=user0");
    const JobTerms minute{.id = 8, .time_limit = 60s};
    check_contains(why_not(slurm, minute), "cannot be read");
    report_spent(slurm, 200);
    check_equal(why_not(slurm, {.id = 8, .time_limit = 400s}), "");
    check_contains(
        why_not(slurm, {.id = 8, .time_limit = 401s}),
        "budget team has 800.00 left for this month, and the job may cost 802.00; let it wait");
    check_equal(why_not(slurm, {.id = 8, .user = 1, .time_limit = 999s}), "");
    check_equal(affordable_hosts(*slurm.table, slurm, {{.id = 8, .time_limit = 250s}, &slurm.d, 4},
                                 slurm.now),
                3);

    slurm.terms.time_limit = 350s;
    slurm.place(7, {0, 1});
    check_contains(why_not(slurm, minute), "100.00 left");
    check_contains(why_not(slurm, {.id = 8}), "too little for a job without a time limit");
    slurm.jobs[8];
    check_equal(why_not(slurm, {.id = 8, .max_cost = 100}), "");
    slurm.end(7, JobView::State::stopped);
    check_equal(why_not(slurm, minute), "");
}

TEST(a_job_without_a_limit_is_warned_in_time_and_ended_even_after_a_restart) {
    FakeSlurm slurm = with_budget("Limit=10000");
    slurm.run(7).view.ends = slurm.now + std::chrono::days(365);
    check_equal(report_spent(slurm, 9759, 2), "Schedule");
    check_contains(
        report_spent(slurm, 9761, 2),
        "RecordStop(7) SetRequeueable(7,false) RecordLoss(7) RecordLoss(7) Warn(7,15,programs)");
    check(slurm.table->pool_of(slurm.d).paused);
    check_equal(report_spent(slurm, 9763, 2), "");
    slurm.restart();
    pass(slurm, 119s);
    check(slurm.handle(event::Audit{}).find("End(7)") == std::string::npos);
    slurm.now += 1s;
    check_contains(slurm.handle(event::Audit{}), "End(7)");
}

TEST(warm_slices_go_before_a_job_that_has_reserved_its_cost) {
    FakeSlurm slurm = with_budget("Limit=10000 Users=0");
    slurm.terms.time_limit = 1h;
    slurm.run(7);
    slurm.place(8, {2, 3});
    slurm.advance(Slice::State::ready, 2);
    slurm.end(8, JobView::State::stopped);
    report_spent(slurm, 2100, 4);
    check(slurm.slice(2).state == Slice::State::ready);
    check(report_spent(slurm, 2300, 4).find("Warn") == std::string::npos);
    check(slurm.slice(2).state == Slice::State::deleting &&
          slurm.slice(0).state == Slice::State::ready);
}

TEST(a_job_that_is_paid_for_runs_on_while_the_budget_nears_its_end) {
    FakeSlurm slurm = with_budget("Limit=10000 Users=0");
    slurm.terms.time_limit = 1h;
    slurm.run(7).view.ends = slurm.now + 200s;
    check(report_spent(slurm, 9590, 50).find("Warn") == std::string::npos);
    check_contains(report_spent(slurm, 9610, 50), "Warn(7");
}

TEST(jobs_without_a_limit_count_each_other_before_they_are_granted) {
    FakeSlurm slurm = with_budget("Limit=10000");
    report_spent(slurm, 8000);
    check_equal(why_not(slurm, {.id = 8}), "");
    slurm.place(7, {0, 1});
    check_contains(why_not(slurm, {.id = 8}), "too little");
    check_equal(why_not(slurm, {.id = 7}), "");

    FakeSlurm barred = with_budget("Limit=0 Users=0");
    report_spent(barred, 0);
    check_contains(why_not(barred, {.id = 8}), "too little");
}

TEST(a_job_keeps_its_reservation_when_warm_time_has_taken_the_rest) {
    FakeSlurm slurm = with_budget("Limit=1000 Users=0");
    slurm.terms.time_limit = 250s;
    slurm.place(7, {0, 1});
    slurm.place(8, {2, 3});
    report_spent(slurm, 10);
    check_equal(why_not(slurm, {.id = 7, .time_limit = 250s}), "");
    check_contains(why_not(slurm, {.id = 7, .time_limit = 250s, .over_time = 1min}), "620.00");
}

TEST(a_job_without_chips_pays_for_a_vm_that_is_there_only_for_it) {
    FakeSlurm slurm(priced);
    slurm.terms.account = "vision";
    slurm.run(7).share = 0;
    check_equal(charges_text(slurm), "vision:2 busy");
}

TEST(a_pause_for_a_budget_ends_with_its_period_and_leaves_an_admins_alone) {
    FakeSlurm slurm = with_budget("Limit=100 Period=day");
    report_spent(slurm, 100);
    slurm.handle(event::SetsPaused{});
    check(slurm.table->pool_of(slurm.d).paused);
    slurm.now += 24h;
    check_contains(report_spent(slurm, 0), "Schedule");
    check(!slurm.table->pool_of(slurm.d).paused);
    slurm.handle(event::SetsPaused{{"d"}});
    report_spent(slurm, 0);
    check(slurm.table->pool_of(slurm.d).paused);
}

TEST(each_budget_counts_its_own_period_payers_and_sets) {
    const FakeSlurm slurm(priced, "Budget=a NodeSets=d Limit=1 Period=day\n"
                                  "Budget=b NodeSets=d Limit=1 Period=Weekly Accounts=Vision\n"
                                  "Budget=c NodeSets=d Limit=1 Users=user5,6");
    // A Thursday.
    constexpr Day today = std::chrono::year(2026) / 12 / 31;
    std::map<Day, Usage> days;
    for (int back = 0; back < 40; ++back) {
        days[today - std::chrono::days(back)] = {
            {{"d"}, {.cost = 1}},
            {{"d", Capacity::spot, 5, "vision", true}, {.cost = 10}},
            {{"d", Capacity::spot, 6, "speech"}, {.cost = 100}},
            {{"g", Capacity::spot, 5, "vision"}, {.cost = 1000}}};
    }
    Meter meter;
    meter.restore(days);
    const auto spent = spending_of(meter, slurm.config, slurm, today + 1h).budgets;
    check_equal(spent[0].amount, 111);
    check_equal(spent[1].amount, 4 * 10);
    check_equal(spent[2].amount, 31 * 110);

    const UsagePage own =
        value_of(parse_usage(usage_of_user(meter, *slurm.table, slurm, 6, today, today).text()));
    check(own.usage.size() == 1 && own.usage.begin()->second.cost == 100 &&
          !own.usage.begin()->first.is_busy);
    check(own.budgets.size() == 2 && own.budgets[1].name == "c");
}

TEST(mistakes_in_a_budget_are_named) {
    const std::pair<const char*, const char*> cases[] = {
        {"Budget=b Limit=5", "could not count what NodeSet=free costs"},
        {"Budget=b NodeSets=d", "Limit is missing"},
        {"Budget=b NodeSets=d Limit=$5", "no currency"},
        {"Budget=b NodeSets=d Limit=5,000", "no comma"},
        {"Budget=b NodeSets=x Limit=5", "there is no NodeSet=x; use d or free"},
        {"Budget=b NodeSet=d Limit=5", "names its node sets with NodeSets"},
        {"Budget=b NodeSets=d Limit=5 Period=year", "day, week or month"},
        {"Budget=b NodeSets=d Limit=5 Hosts=2", "a Budget has only"},
        {"Budgte=b NodeSets=d Limit=5", "did you mean Budget"},
        {"Budget=b NodeSets=d Limit=5\nBudget=b NodeSets=d Limit=6", "used twice"},
        {"Limit=5", "belongs on a Budget line"},
    };
    for (const auto& [line, words] : cases) {
        check_contains(
            error_of(parse(fmt::format("{}\nNodeSet=d Type=v5p Hosts=1 Zones=us-east5-a Price=4\n"
                                       "NodeSet=free Type=v5p Hosts=1 Zones=us-east5-a",
                                       line))),
            words);
    }
}
