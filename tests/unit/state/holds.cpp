// Holds, growth, spares, old tasks and the count of early losses, where the lab would be too slow.
#include "state/holds.hpp"

#include "fake_slurm.hpp"
#include "state/growth.hpp"
#include "state/report.hpp"
#include "unit.hpp"

using namespace slices;
using namespace unit;
using std::chrono::minutes;

namespace {

using Hosts = std::vector<HostIndex>;
using JobState = JobView::State;

Hosts kept_from_job_9(const FakeSlurm& slurm, bool is_ahead = false, Seconds time_limit = {}) {
    const auto never = [](JobId) { return false; };
    return hosts_kept_from(*slurm.table, slurm.d,
                           {.id = 9,
                            .time_limit = time_limit,
                            .is_ahead_of = [=](JobId) { return is_ahead; },
                            .can_preempt = never,
                            .can_be_preempted_by = never},
                           slurm.now);
}

/// Slurm requeues job 7 after a fault, and it has left its hosts. Returns the effects of the tick.
std::string requeue(FakeSlurm& slurm) {
    slurm.end(7, JobState::node_failed);
    slurm.jobs.at(7).view.state = JobState::pending;
    return slurm.handle(event::Tick{});
}

/// Job 7 runs on hosts 0 and 1, and takes up to two such slices.
void run_elastic(FakeSlurm& slurm) {
    slurm.run(7).view.ends = slurm.now + std::chrono::days(9);
    JobTerms& terms = slurm.table->allocation(7).terms;
    terms.least_slices = 1;
    terms.most_slices = 2;
    slurm.table->reindex(7);
}

std::string offer_all(FakeSlurm& slurm) {
    for (const JobId job : jobs_to_grow(*slurm.table, slurm, slurm.now)) {
        slurm.handle(event::JobMayGrow{job, std::vector<bool>(4, true), 2});
    }
    return slurm.handle(event::Tick{});
}

bool has(std::string_view effects, std::string_view effect) {
    return effects.find(effect) != std::string_view::npos;
}

} // namespace

TEST(a_hold_keeps_even_a_job_ahead_off_and_ends_if_slurm_does_not_start_its_job) {
    FakeSlurm slurm;
    slurm.run(7);
    check_contains(requeue(slurm), "Expedite(7,true)");
    check_equal(kept_from_job_9(slurm, true), Hosts{0, 1});
    Command expire = slurm.command(Command::Kind::expire);
    expire.idle_since = slurm.now;
    check_equal(slurm.handle(expire), "");

    slurm.now += Seconds(91);
    check_contains(slurm.handle(event::Tick{}), "Expedite(7,false)");
    check_equal(kept_from_job_9(slurm), Hosts{});
    slurm.handle(expire);
    check(slurm.slice().state == Slice::State::deleting);
}

TEST(a_job_that_slurm_preempts_holds_nothing) {
    FakeSlurm slurm;
    JobView& view = slurm.run(7).view;
    view.is_preempted = view.preemption_requeues = true;
    requeue(slurm);
    check_equal(kept_from_job_9(slurm), Hosts{});
}

TEST(extra_slices_are_ordered_one_boot_before_a_job_may_grow_and_it_is_warned_only_then) {
    FakeSlurm slurm;
    run_elastic(slurm);
    slurm.now += minutes(24);
    check_equal(offer_all(slurm), "");
    slurm.now += minutes(1);
    check_contains(offer_all(slurm), "AwaitBoot[2,3]");
    check_equal(slurm.slice(2).limits.zones, std::vector<std::string>{"us-east5-a"});
    check_equal(kept_from_job_9(slurm), Hosts{2, 3});
    check_equal(kept_from_job_9(slurm, true), Hosts{});

    slurm.advance(Slice::State::ready, 2);
    check(!has(offer_all(slurm), "Warn"));
    slurm.now += minutes(5);
    check_contains(offer_all(slurm), "Warn(7");
    check_equal(kept_from_job_9(slurm, true), Hosts{2, 3});
    slurm.now += minutes(9);
    check(!has(slurm.handle(event::Audit{}), "Requeue"));
    slurm.now += minutes(1);
    check_contains(slurm.handle(event::Audit{}), "Requeue(7)");
}

TEST(a_job_that_is_about_to_end_does_not_grow) {
    FakeSlurm slurm;
    run_elastic(slurm);
    slurm.jobs.at(7).view.ends = slurm.now + minutes(31);
    slurm.now += minutes(26);
    check_equal(offer_all(slurm), "");
}

TEST(a_job_waits_for_a_host_that_is_down_until_its_tasks_must_have_ended) {
    for (const bool answers : {true, false}) {
        FakeSlurm slurm;
        slurm.run(7);
        slurm.views[1].fault = "down";
        slurm.views[1].is_not_responding = !answers;
        check(!has(requeue(slurm), "AllowRestart"));
        slurm.handle(slurm.command(Command::Kind::retire));
        check_equal(report_of(*slurm.table, slurm).slices.front().with_tasks, Hosts{1});
        slurm.now += Seconds(36);
        check_equal(has(slurm.handle(event::Tick{}), "AllowRestart"), answers);

        Command halted = slurm.command(Command::Kind::halted);
        halted.hosts = {1};
        check_equal(slurm.handle(halted), "SkipEpilogs[1]");
        check_equal(has(slurm.handle(event::Tick{}), "AllowRestart"), !answers);
    }
}

TEST(only_early_losses_and_stalls_in_a_row_count_towards_max_restarts) {
    struct Case {
        minutes length;
        bool stalls;
        std::uint32_t count;
    };
    for (const auto [length, stalls, count] :
         {Case{minutes(9), false, 6}, {minutes(10), false, 0}, {minutes(500), true, 6}}) {
        FakeSlurm slurm;
        JobRecord& record = slurm.run(7).details.record;
        record.early_losses = 5;
        slurm.now += length;
        if (stalls) {
            slurm.handle(event::JobStalled{7, minutes(1)});
        }
        check(!has(requeue(slurm), " Hold(7)"));
        check_equal(record.early_losses, count);
    }
    FakeSlurm slurm;
    slurm.run(7).details.record.early_losses = 9;
    check_contains(requeue(slurm), "Hold(7)");
}

TEST(a_job_that_has_been_suspended_has_not_stalled) {
    FakeSlurm slurm;
    JobView& view = slurm.run(7).view;
    view.is_suspended = true;
    check_equal(slurm.handle(event::JobStalled{7, minutes(5)}), "");
    view.is_suspended = false;
    view.resumed = slurm.now - minutes(4);
    check_equal(slurm.handle(event::JobStalled{7, minutes(5)}), "");
    slurm.now += minutes(1);
    check_contains(slurm.handle(event::JobStalled{7, minutes(5)}), "Warn(7");
}

TEST(a_spare_moves_to_the_zone_of_the_jobs_that_could_need_it) {
    FakeSlurm slurm("Hosts=8 Topology=2x2x2 Spares=1");
    slurm.handle(event::Tick{});
    Command far = slurm.command(Command::Kind::start_attempt);
    far.zone = "us-east5-b";
    slurm.handle(far);
    slurm.advance(Slice::State::ready);
    check(slurm.slice().is_spare);
    check_equal(kept_from_job_9(slurm, true), Hosts{0, 1});

    slurm.place(7, {2, 3, 4, 5});
    slurm.advance(Slice::State::ready, 2);
    slurm.advance(Slice::State::ready, 4);
    slurm.launch(7);
    slurm.handle(event::Tick{});
    check(!slurm.slice().is_spare && slurm.slice(6).is_spare);
    check_equal(slurm.slice(6).limits.zones, std::vector<std::string>{"us-east5-a"});
}
