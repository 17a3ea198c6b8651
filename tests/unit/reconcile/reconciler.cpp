// The reconciler on hand-made views, for cases that are too slow or too many for the lab.
#include "reconcile/reconciler.hpp"
#include "unit.hpp"

using namespace slices;
using namespace unit;

namespace {

using Phase = CloudSlice::Phase;
using State = Slice::State;

constexpr Time noon{Seconds(1'800'000'000)};

/// One slice with one job, as both sides see it.
struct Views {
    Config config = value_of(parse_config("Project=some-project LoginNodes=login\n"
                                          "NodeSet=a Type=v5p Hosts=4 Zones=us-east5-a "
                                          "MaxLifetime=1:00:00 MaxTime=30\n",
                                          "slices.conf"));
    SlurmView slurm;
    CloudView cloud{.listed_at = noon};
    Reconciler reconciler{"c", 1};

    Views(State state, std::optional<Phase> phase) {
        slurm.slices.push_back({.slice = {.id = "b",
                                          .node_set = "a",
                                          .type = parse_slice_spec("v5p=2x2x2").value(),
                                          .hosts = {0, 1},
                                          .state = state,
                                          .made = noon,
                                          .since = noon,
                                          .attempt = 1,
                                          .zone = "us-east5-a",
                                          .jobs = {7}}});
        if (phase) {
            cloud.slices["b"] = {.id = "b", .attempt = 1, .zone = "us-east5-a", .phase = *phase};
        }
    }

    SliceReport& report() { return slurm.slices.front(); }
    Actions after(Seconds time) { return reconciler.decide(config, slurm, cloud, noon + time); }

    std::string actions_after(Seconds time) {
        const Actions actions = after(time);
        std::string names = actions.create.empty() ? "" : "create ";
        names += actions.query_boot.empty() ? "" : "ask ";
        names += actions.remove.empty() ? "" : "remove ";
        for (const Command& command : actions.commands) {
            names.append(name_of(command.kind)).append(" ");
        }
        return names;
    }
};

} // namespace

TEST(a_broken_slice_is_deleted_once_its_job_has_left_or_has_had_its_time) {
    Views views(State::deleting, Phase::broken);
    views.slurm.kill_wait = Seconds(30);
    views.report().completing = true;
    views.report().with_tasks = {0, 1};
    check_equal(views.actions_after(Seconds(1)), "");
    views.cloud.slices["b"].halted = {"c-a-1"};
    check_equal(views.after(Seconds(2)).commands.at(0).hosts, std::vector<HostIndex>{1});
    check_equal(views.actions_after(Seconds(2)), "halted ");
    check_equal(views.actions_after(Seconds(40)), "remove halted ");
    views.report().with_tasks = {1};
    check_equal(views.actions_after(Seconds(2)), "remove halted ");

    // Only its deletion stops the tasks of a host that does not answer.
    views.report().completing = false;
    views.report().with_tasks = {0};
    check_equal(views.actions_after(Seconds(2)), "remove ");
}

TEST(a_set_whose_boots_keep_failing_orders_once_an_hour_or_when_told) {
    Views views(State::registering, Phase::active);
    views.report().slice.jobs.clear();
    views.report().trouble = "boot failed at mounts";
    Seconds now{0};
    const auto fail_a_boot = [&] {
        views.report().slice.since = noon + now;
        return views.after(now += Seconds(2)).failing_sets.size();
    };
    for (int boot = 0; boot < 5; ++boot) {
        check_equal(fail_a_boot(), 0);
        // The same boot counts once.
        views.after(now);
    }
    views.report() = Views(State::wanted, std::nullopt).report();
    views.cloud = {.listed_at = noon, .running_logins = {"login"}};
    const Actions stopped = views.after(now + Seconds(3000));
    check_contains(stopped.failing_sets.at(0), "`sslice resume a`: boot failed at mounts");
    check_equal(views.actions_after(now + Seconds(3000)), "note supply ");

    check_equal(views.actions_after(now + Seconds(3600)), "order ");
    views.report().slice.id = "c";
    check_equal(views.actions_after(now + Seconds(3601)), "note supply ");
    views.slurm.times_resumed["a"] = 1;
    check_equal(views.actions_after(now + Seconds(3602)), "order ");
    check(views.after(now + Seconds(3602)).failing_sets.empty());
}

TEST(every_pair_of_states_is_left_in_time_or_is_at_rest) {
    const std::vector<std::optional<Phase>> phases{
        std::nullopt,   Phase::ordering, Phase::unfinished, Phase::refused, Phase::waiting,
        Phase::booting, Phase::active,   Phase::broken,     Phase::deleting};
    for (const State state :
         {State::wanted, State::ordered, State::registering, State::ready, State::deleting}) {
        for (const auto& phase : phases) {
            Views views(state, phase);
            views.config.node_sets[0].zones.emplace_back("us-east5-b");
            views.report().unregistered = "c-a-1";
            if (phase == Phase::ordering) {
                views.cloud.slices["b"].problem = Error{ErrorKind::transient, "503"};
            }
            views.after(Seconds(0));
            const std::string names = views.actions_after(Seconds(3000));
            const bool is_at_rest = state == State::ready && phase == Phase::active;
            check((names.empty() || names == "note ") == is_at_rest,
                  fmt::format("state {}, phase {}: {}", static_cast<int>(state),
                              phase ? static_cast<int>(*phase) : -1, names));
        }
    }
}

TEST(max_lifetime_counts_from_the_boot_and_google_enforces_it_a_little_later) {
    check_equal(Views(State::ordered, {}).after(Seconds(0)).create.at(0).lease.count(), 3900);
    const Actions booted = Views(State::ordered, Phase::active).after(Seconds(500));
    check(booted.commands.at(0).until == noon + Seconds(4100));
}

TEST(a_job_is_warned_before_its_slices_life_is_up_and_then_evicted) {
    Views views(State::ready, Phase::active);
    views.report().slice.expires = views.report().slice.lease_ends = noon + Seconds(3600);
    check_equal(views.actions_after(Seconds(3299)), "");
    check_equal(views.actions_after(Seconds(3300)), "warn ");
    check_equal(views.actions_after(Seconds(3600)), "retire ");
}

TEST(a_slice_with_notice_is_kept_while_it_shuts_down_but_not_for_ever) {
    Views views(State::ready, Phase::broken);
    views.cloud.slices["b"].shutting_down = true;
    check_equal(views.actions_after(Seconds(0)), "lose ");
    views.report().noticed = true;
    check_equal(views.actions_after(Seconds(1)), "");
    check_equal(views.actions_after(Seconds(31)), "");
    check_equal(views.actions_after(Seconds(40)), "lose ");
}

TEST(a_slice_that_never_finishes_booting_is_made_again) {
    Views views(State::ordered, Phase::booting);
    views.cloud.slices["b"].has_vms = true;
    check_equal(views.actions_after(Seconds(0)), "supply note ");
    check_equal(views.actions_after(Seconds(3000)), "aim note ");
}

TEST(only_a_late_hosts_boot_is_queried_and_only_now_and_then) {
    Views views(State::registering, Phase::active);
    views.report().unregistered = "c-a-1";
    check_equal(views.actions_after(Seconds(60)), "");
    check_equal(views.after(Seconds(61)).query_boot.at("b"), "c-a-1");
    check_equal(views.actions_after(Seconds(120)), "");
    check_equal(views.actions_after(Seconds(121)), "ask ");
}

TEST(a_host_that_misses_the_deadline_is_named_with_the_step_that_it_was_at) {
    Views views(State::registering, Phase::active);
    views.report().unregistered = "c-a-1";
    views.cloud.boots["b"] = {.attempt = 1, .host = "c-a-1", .step = "mounts"};
    check_equal(views.after(Seconds(601)).commands.at(0).text,
                "host c-a-1 did not register within RegisterTimeout; its boot had got to the step "
                "mounts");
}

TEST(the_failure_of_an_earlier_attempt_is_not_held_against_the_next) {
    Views views(State::registering, Phase::active);
    views.report().unregistered = "c-a-1";
    views.cloud.boots["b"] = {.attempt = 0, .host = "c-a-1", .failure = "munge: no key"};
    check_equal(views.actions_after(Seconds(1)), "");
    views.cloud.boots["b"].attempt = 1;
    check_equal(views.actions_after(Seconds(2)), "remake note ");
}

TEST(a_zone_that_keeps_failing_an_order_is_left_for_another) {
    Views views(State::ordered, Phase::ordering);
    views.config.node_sets[0].zones.emplace_back("us-east5-b");
    check_equal(views.actions_after(Seconds(0)), "note ");
    check_equal(views.actions_after(Seconds(3000)), "note ");
    views.cloud.slices["b"].problem = Error{ErrorKind::transient, "503"};
    check_equal(views.actions_after(Seconds(3001)), "note ");
    check_equal(views.after(Seconds(6000)).commands.at(1).zone, "us-east5-b");
}

TEST(a_ready_slice_is_given_back_if_the_rest_of_its_job_never_comes) {
    Views views(State::ready, Phase::active);
    views.report().gang = 7;
    SliceReport sibling = views.report();
    sibling.slice.id = "c";
    sibling.slice.hosts = {2, 3};
    sibling.slice.state = State::ordered;
    views.slurm.slices.push_back(sibling);
    views.cloud.slices["c"] = {
        .id = "c", .attempt = 1, .zone = "us-east5-a", .phase = Phase::ordering};
    check_equal(views.actions_after(Seconds(0)), "note ");
    check_equal(views.actions_after(Seconds(3300)), "note ");
    check(views.actions_after(Seconds(3301)).starts_with("aim note aim note "));
}

TEST(a_slice_in_a_zone_that_cannot_be_listed_is_not_taken_for_lost) {
    Views views(State::ready, {});
    views.cloud.unlisted = {{TpuApi::compute_engine, "us-east5-a"}};
    check_equal(views.actions_after(Seconds(0)), "");
}

TEST(a_slice_that_is_not_ordered_yet_leaves_a_zone_that_cannot_be_listed) {
    for (const State state : {State::wanted, State::ordered}) {
        Views views(state, {});
        views.config.node_sets[0].zones.emplace_back("us-east5-b");
        views.cloud.unlisted = {{TpuApi::compute_engine, "us-east5-a"}};
        check_equal(views.actions_after(Seconds(0)), state == State::wanted ? "aim " : "note ");
    }
}

TEST(it_stays_if_no_other_zone_can_be_listed_either) {
    Views views(State::wanted, {});
    views.config.node_sets[0].capacity = {Capacity::on_demand, Capacity::spot};
    views.cloud.unlisted = {{TpuApi::compute_engine, "us-east5-a"}};
    check_equal(views.actions_after(Seconds(0)), "note ");
}

TEST(no_vm_takes_the_name_of_one_that_may_run_in_a_zone_that_cannot_be_listed) {
    Views views(State::wanted, {});
    SliceReport older = views.report();
    older.slice.id = "c";
    older.slice.state = State::deleting;
    older.slice.zone = "us-east5-b";
    views.slurm.slices.push_back(older);
    views.cloud.unlisted = {{TpuApi::compute_engine, "us-east5-b"}};
    check_equal(views.actions_after(Seconds(0)), "note ");
    views.cloud.unlisted.clear();
    check_equal(views.actions_after(Seconds(0)), "order release ");
}

TEST(a_slice_on_which_a_job_has_just_failed_is_looked_at_before_it_is_deleted) {
    Views views(State::deleting, Phase::active);
    views.report().failed = noon;
    check_equal(views.actions_after(Seconds(5)), "");
    check_equal(views.actions_after(fault_lookback), "remove ");
    views.cloud.listed_at = noon + Seconds(4);
    check_equal(views.actions_after(Seconds(5)), "remove ");
    views.cloud.slices["b"].phase = Phase::broken;
    check_equal(views.actions_after(Seconds(5)), "remove lose ");
}

TEST(boots_that_keep_failing_are_tried_ever_less_often) {
    std::mt19937_64 random;
    Backoff backoff(Duration(500), Seconds(1800));
    Time now = noon;
    for (int boots = 0; boots < 4; ++boots) {
        now += Seconds(600);
        backoff.fail(now, random(), Seconds(600));
        check_equal(backoff.allows(now + Seconds(299)), boots == 0);
        while (!backoff.allows(now)) {
            now += Seconds(1);
        }
    }
}

TEST(a_slice_whose_last_job_never_leaves_goes_even_if_it_would_be_kept) {
    Views views(State::ready, Phase::active);
    views.config.node_sets[0].mode = NodeSet::Mode::fixed;
    views.report().slice.jobs.clear();
    views.report().completing = true;
    views.slurm.kill_wait = Seconds(600);
    check_equal(views.actions_after(Seconds(900)), "");
    check_equal(views.actions_after(Seconds(901)), "retire ");
}

TEST(a_refused_batch_backs_off_as_one_order_and_is_placed_again_whole) {
    Views views(State::ordered, {});
    const SliceReport model = views.report();
    views.slurm.slices.clear();
    for (const HostIndex host : {0U, 1U, 2U}) {
        SliceReport& vm = views.slurm.slices.emplace_back(model);
        vm.gang = 7;
        vm.slice.id = batch_slice_id("b", host);
        vm.slice.type = {.machine = find_machine_type("n2-standard-4")};
        vm.slice.hosts = {host};
    }
    const auto set_all = [&](State state, std::uint32_t attempt, std::optional<Phase> phase) {
        views.cloud.slices.clear();
        for (SliceReport& vm : views.slurm.slices) {
            vm.slice.state = state;
            vm.slice.attempt = attempt;
            if (phase) {
                views.cloud.slices[vm.slice.id] = {
                    .id = vm.slice.id, .attempt = attempt, .zone = vm.slice.zone, .phase = *phase};
            }
        }
    };
    // The first refusal costs no time, although three slices see it. The second does.
    for (const std::uint32_t attempt : {1U, 2U}) {
        set_all(State::ordered, attempt, {});
        const Actions placed = views.after(Seconds(0));
        check(placed.create.size() == 1 && placed.create[0].id == "b");
        check_equal(placed.create[0].hosts.size(), 3);
        set_all(State::ordered, attempt, Phase::refused);
        views.after(Seconds(0));
        set_all(State::wanted, attempt + 1, {});
        check_equal(views.actions_after(Seconds(0)), attempt == 1 ? "order order order " : "");
    }
    check_equal(views.actions_after(Seconds(1)), "order order order ");
}
