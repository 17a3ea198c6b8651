#include "base/text.hpp"
#include "fake_slurm.hpp"
#include "unit.hpp"

using namespace slices;
using namespace unit;

namespace {

using Ended = JobView::State;
using Job = FakeSlurm::Job;
using Phase = Allocation::Phase;

enum Fact : unsigned {
    warned = 1,
    said_done = 2,
    no_requeue = 4,
    preempted = 8,
    mode_cancel = 16,
    interactive = 32,
};

void set_facts(Job& job, unsigned facts) {
    job.details.record.lost = "cause";
    job.details.record.warned = (facts & warned) != 0 ? std::optional(Time()) : std::nullopt;
    job.details.record.done = (facts & said_done) != 0;
    job.view.is_batch = (facts & interactive) == 0;
    job.view.is_requeueable = (facts & (no_requeue | interactive)) == 0;
    job.view.is_preempted = (facts & preempted) != 0;
    job.view.preemption_requeues = (facts & (preempted | mode_cancel)) == preempted;
}

std::string warn(FakeSlurm& slurm, Seconds within) {
    Command command = slurm.command(Command::Kind::warn);
    command.until = slurm.now + within;
    return slurm.handle(command);
}

} // namespace

TEST(what_becomes_of_a_job_that_ends) {
    struct Case {
        Ended state;
        unsigned facts;
        Phase phase;
        std::string effects;
    };
    const std::string as_it_is = "PrepareNextRun(7,)";
    const std::string told = "PrepareNextRun(7,cause)";
    const std::string counted = "RecordEarlyLosses(7) " + told;
    const std::string requeued = told + " RequeueOnExit(7) CorrectExit(7,node_fail)";
    const std::string ended = told + " CorrectExit(7,node_fail) SetReason(7)";
    const std::string preemption =
        "RecordLoss(7) PrepareNextRun(7,Slurm has preempted it for another job)";
    const Case cases[] = {
        {Ended::completed, 0, Phase::leaving, as_it_is},
        {Ended::failed, 0, Phase::leaving, as_it_is},
        {Ended::completed, warned, Phase::requeued, requeued},
        {Ended::failed, warned, Phase::requeued, requeued},
        {Ended::completed, warned | said_done, Phase::leaving, as_it_is},
        {Ended::completed, warned | no_requeue, Phase::leaving, ended},
        {Ended::completed, warned | interactive, Phase::leaving, ended},
        {Ended::stopped, warned, Phase::leaving, told},
        // `scontrol requeue` of a warned job.
        {Ended::pending, warned, Phase::requeued, told},
        {Ended::node_failed, 0, Phase::requeued, counted},
        {Ended::node_failed, said_done, Phase::requeued, counted},
        {Ended::node_failed, no_requeue, Phase::leaving, counted + " SetReason(7)"},
        {Ended::completed, preempted, Phase::requeued,
         preemption + " RequeueOnExit(7) CorrectExit(7,preempted)"},
        {Ended::completed, preempted | mode_cancel | warned, Phase::leaving,
         preemption + " CorrectExit(7,preempted) SetReason(7)"},
        {Ended::completed, preempted | said_done, Phase::leaving, as_it_is},
        {Ended::other, preempted | mode_cancel, Phase::leaving, preemption + " SetReason(7)"},
    };
    for (const auto& [state, facts, phase, effects] : cases) {
        FakeSlurm slurm;
        set_facts(slurm.run(7), facts);
        const auto line = [&](Phase to, const std::string& text) {
            return fmt::format("state {}, facts {}: phase {}; {}", static_cast<int>(state), facts,
                               static_cast<int>(to), text);
        };
        const std::string got = slurm.end(7, state);
        check_equal(line(slurm.table->phase_of(7), got),
                    line(phase, "CloseRun(7) " + effects + " WriteRecord[0,1]"));
    }
}

TEST(a_job_without_slices_is_left_alone_unless_it_was_warned) {
    FakeSlurm slurm;
    set_facts(slurm.jobs[7], 0);
    check_equal(slurm.end(7, Ended::node_failed), "");
    check(slurm.table->allocations().empty());
    set_facts(slurm.jobs[7], warned);
    check_contains(slurm.end(7, Ended::completed), "RequeueOnExit(7)");
}

TEST(a_job_that_slurm_ends_is_told_which_host_is_down) {
    FakeSlurm slurm;
    slurm.run(7);
    slurm.views[1].fault = "Not responding";
    check_contains(slurm.end(7, Ended::node_failed),
                   "RecordLoss(7) PrepareNextRun(7,host lab-d-1 is down: Not responding)");
}

TEST(who_is_warned_and_how) {
    struct Case {
        void (*change)(Job&);
        Seconds within;
        std::string_view warning;
    };
    // The job has an hour left.
    const Case cases[] = {
        {[](Job&) {}, Seconds(300), "15,programs"},
        {[](Job&) {}, Seconds(3539), "15,programs"},
        {[](Job&) {}, Seconds(3540), ""},
        {[](Job& job) { job.view.over_time = Seconds(60); }, Seconds(3540), "15,programs"},
        {[](Job& job) { job.view.ends -= Seconds(3590); }, Seconds(0), "15,programs"},
        {[](Job& job) { job.view.is_configuring = true; }, Seconds(0), ""},
        {[](Job& job) { job.details.record.done = true; }, Seconds(0), ""},
        {[](Job& job) { job.view.warn_signal = SIGUSR1; }, Seconds(0), "10,programs"},
        {[](Job& job) { job.view.warn_signal = SIGKILL; }, Seconds(0), "15,programs"},
        {[](Job& job) {
             job.view.warn_signal = SIGUSR1;
             job.view.warns_script = true;
         },
         Seconds(0), "10,script"},
        {[](Job& job) {
             job.view.warn_signal = SIGUSR1;
             job.view.warns_script = true;
             job.view.is_batch = false;
         },
         Seconds(0), "10,programs"},
    };
    for (const auto& [change, within, warning] : cases) {
        FakeSlurm slurm;
        change(slurm.run(7));
        check_equal(warn(slurm, within),
                    warning.empty() ? "" : fmt::format("RecordLoss(7) Warn(7,{})", warning));
    }
}

TEST(a_job_is_warned_again_only_if_the_deadline_is_put_off) {
    FakeSlurm slurm;
    slurm.run(7);
    warn(slurm, Seconds(300));
    check_equal(warn(slurm, Seconds(0)), "");
    check_equal(warn(slurm, Seconds(360)), "");
    check_contains(warn(slurm, Seconds(361)), "Warn(7");
}

TEST(every_component_is_warned_with_its_own_signal_or_the_leaders) {
    FakeSlurm slurm;
    slurm.run(7).details.components = {6, 7, 8};
    slurm.jobs[6].view.warn_signal = SIGUSR1;
    slurm.jobs[7].view.warn_signal = SIGUSR2;
    slurm.jobs[8];
    check_equal(warn(slurm, Seconds(0)),
                "RecordLoss(6) Warn(6,10,programs) RecordLoss(7) Warn(7,12,programs) "
                "RecordLoss(8) Warn(8,10,programs)");
}

TEST(a_preempted_job_has_its_scripts_programs_warned_once) {
    FakeSlurm slurm;
    Job& job = slurm.run(7);
    job.view.is_preempted = true;
    job.view.warn_signal = SIGUSR1;
    check_equal(slurm.handle(event::Audit{}), "RecordLoss(7) Warn(7,15,script_programs)");
    check_equal(slurm.handle(event::Audit{}), "");
}

TEST(an_eviction_before_the_launch_costs_nothing_even_with_no_requeue) {
    FakeSlurm slurm;
    slurm.place(7, {0, 1});
    set_facts(slurm.jobs[7], no_requeue);
    slurm.jobs[7].details.counters.restarts = 3;
    check_contains(slurm.handle(slurm.command(Command::Kind::withdraw)),
                   "SetRequeueable(7,true) Evict(7) RestoreCounters(7,3) SetRequeueable(7,false)");

    FakeSlurm launched;
    set_facts(launched.run(7), no_requeue);
    check_contains(launched.handle(launched.command(Command::Kind::lose)),
                   "RecordLoss(7) Evict(7) AwaitDeletion");
}

TEST(a_vm_that_slurm_refuses_costs_a_waiting_job_nothing) {
    for (const bool is_rejected : {true, false}) {
        FakeSlurm slurm;
        slurm.place(7, {0, 1});
        Job& job = slurm.jobs[7];
        set_facts(job, no_requeue);
        slurm.views[1] = {.fault = "Low CPUs", .is_rejected = is_rejected};
        check_equal(slurm.end(7, Ended::node_failed).find("RequeueOnExit") != std::string::npos,
                    is_rejected);
        job.view.state = is_rejected ? Ended::pending : Ended::node_failed;
        job.details.counters.restarts = 1;
        check_equal(slurm.handle(event::Tick{}),
                    is_rejected ? "RecordLoss(7) RestoreCounters(7,0) FinishRequeue(7) "
                                  "AllowRestart(7,2s,step 0)"
                                : "");
        check(slurm.table->allocations().empty());
    }
}

TEST(which_jobs_are_recalled_when_a_fault_shows_after_their_end) {
    struct Case {
        Ended state;
        unsigned facts;
        Seconds later;
        Command::Kind kind;
        bool is_not_responding;
        std::string_view effects;
    };
    using Kind = Command::Kind;
    const Case cases[] = {
        {Ended::failed, 0, Seconds(20), Kind::lose, false, "RecordLoss(7) Requeue(7) "},
        {Ended::failed, 0, Seconds(21), Kind::lose, false, ""},
        {Ended::failed, no_requeue, Seconds(1), Kind::lose, false, "RecordLoss(7) "},
        {Ended::completed, 0, Seconds(1), Kind::lose, false, ""},
        {Ended::stopped, 0, Seconds(1), Kind::lose, false, ""},
        {Ended::failed, 0, Seconds(1), Kind::retire, false, ""},
        {Ended::failed, 0, Seconds(1), Kind::retire, true,
         "RecordLoss(7) RecordOldTasks(7) Requeue(7) "},
    };
    for (const auto& [state, facts, later, kind, is_not_responding, effects] : cases) {
        FakeSlurm slurm;
        set_facts(slurm.run(7), facts);
        slurm.end(7, state);
        slurm.now += later;
        slurm.views[1].is_not_responding = is_not_responding;
        check_equal(slurm.handle(slurm.command(kind)),
                    fmt::format("{}WriteRecord[0,1] AwaitDeletion[0,1]", effects));
    }
}

TEST(when_a_job_that_has_ended_may_start_again) {
    struct Case {
        Ended state; ///< `pending` for a requeue that was not for a fault.
        bool is_completing;
        bool has_last_allocation;
        Seconds begins_in;
        std::uint32_t steps;
        std::string_view effects;
    };
    const Case cases[] = {
        {Ended::node_failed, true, true, Seconds(0), 4, ""},
        {Ended::node_failed, false, false, Seconds(120), 4, "AllowRestart(7,2s,step 4)"},
        {Ended::node_failed, false, false, Seconds(120), 20'000, "AllowRestart(7,2s,step 0)"},
        {Ended::node_failed, false, true, Seconds(0), 4,
         "FinishRequeue(7) AllowRestart(7,2s,step 4)"},
        {Ended::pending, true, true, Seconds(0), 4, ""},
        {Ended::pending, false, false, Seconds(120), 4, ""},
        {Ended::pending, false, true, Seconds(0), 4, "FinishRequeue(7) AllowRestart(7,2s,step 4)"},
        {Ended::pending, false, true, Seconds(600), 4, "FinishRequeue(7)"},
    };
    for (const auto& [state, is_completing, has_last_allocation, begins_in, steps, effects] :
         cases) {
        FakeSlurm slurm;
        JobView& job = slurm.run(7).view;
        job.next_step = steps;
        slurm.end(7, state);
        check(slurm.table->is_leaving(7));
        job.state = Ended::pending;
        job.is_completing = is_completing;
        job.has_last_allocation = has_last_allocation;
        job.next_step = has_last_allocation ? steps : 0;
        job.begins = slurm.now + begins_in;
        // The effects of its hold come last, and have their own tests.
        std::string got = slurm.handle(event::Tick{});
        got.resize(std::min(got.size(), got.find("WriteRecord")));
        check_equal(std::string(trim(got)), effects);
        check_equal(slurm.table->is_leaving(7), is_completing);
    }
}

TEST(a_requeue_is_followed_through_a_reconfiguration) {
    FakeSlurm slurm;
    JobView& job = slurm.run(7).view;
    job.next_step = 4;
    slurm.end(7, Ended::node_failed);
    job = {.state = Ended::pending};
    slurm.restart({.allocations = std::move(*slurm.table).take_allocations()});
    check_equal(slurm.handle(event::Tick{}),
                "AllowRestart(7,2s,step 4) WriteRecord[0,1] Expedite(7,true)");
}

TEST(a_job_that_slurm_requeued_as_it_started_is_told_why) {
    FakeSlurm slurm;
    slurm.run(7).view.state = Ended::pending;
    slurm.restart();
    check_equal(slurm.handle(event::ControllerStarted{{7}, {7}}),
                "RecordLoss(7) PrepareNextRun(7,one of its hosts was down when the controller "
                "started) RecordOldTasks(7)");
    check(slurm.table->phase_of(7) == Phase::requeued);
}

TEST(a_failed_launch_is_retried_once) {
    FakeSlurm slurm;
    for (const JobId id : {7U, 8U, 9U}) {
        slurm.jobs[id] = {.view = {.submitted = slurm.now}, .details = {{.slice_ids = {"a"}}}};
    }
    slurm.jobs[8].details.record.slice_ids.clear();
    slurm.jobs[9].view.submitted -= Seconds(61);
    check_equal(slurm.handle(event::Audit{{7, 8, 9}}), "ReleaseHold(7)");
    check_contains(slurm.handle(event::Tick{}), "AllowRestart(7");
    check_equal(slurm.handle(event::Audit{{7}}), "");
    slurm.jobs.clear();
    slurm.handle(event::Tick{});
    check(slurm.table->allocations().empty());
}

TEST(a_job_is_ended_after_its_client_has_missed_ten_pings_in_a_row) {
    FakeSlurm slurm;
    JobView& job = slurm.run(7).view;
    job.client_heard = slurm.now - Seconds(1);
    check_equal(slurm.handle(event::Audit{}), "");
    const auto miss_ten = [&] {
        for (int ping = 0; ping < 10; ++ping) {
            // However long the controller was away, that is one ping.
            slurm.now += Seconds(ping == 5 ? 3600 : 10);
            check_equal(slurm.handle(event::Audit{}), "PingClient(7)");
            check_equal(slurm.handle(event::Audit{}), "");
        }
    };
    miss_ten();
    job.client_heard = slurm.now;
    miss_ten();
    slurm.now += Seconds(10);
    check_equal(slurm.handle(event::Audit{}), "EndAbandoned(7)");
}
