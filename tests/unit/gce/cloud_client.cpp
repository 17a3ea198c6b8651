#include "rig.hpp"

#include <algorithm>

using namespace rig;
using namespace unit;

namespace {

constexpr std::string_view failed = R"({"appliedAcceleratorTopologies":[{"state":"FAILED"}]})";

} // namespace

TEST(a_slice_shows_at_once_and_is_active_at_the_first_poll) {
    Rig rig;
    rig.cloud().create(order());
    check(rig.slice().phase == Phase::ordering);
    rig.run_for(30ms);
    check(rig.slice().phase == Phase::active);
    rig.cloud().create(order());
    rig.run_for(1s);
    check_equal(rig.count(CallKind::insert) + rig.count(CallKind::fill), 2);
}

TEST(an_empty_cloud_costs_only_the_slow_scan) {
    Rig rig;
    rig.make();
    rig.cloud().remove("a");
    rig.run_for(10s);
    rig.sent.clear();
    rig.run_for(10min);
    check_equal(rig.count(CallKind::list), 0);
    check_equal(rig.calls(), 24);
}

TEST(a_thousand_idle_vms_stay_within_sixty_calls_a_minute) {
    Rig rig;
    for (int i = 0; i < 10; ++i) {
        rig.make(order(fmt::format("s{}", i), "v5p=4x8x16"));
    }
    rig.run_for(10s);
    rig.sent.clear();
    rig.run_for(10min);
    check(rig.calls() <= 600);
    rig.set_status(failed);
    rig.run_for(1500ms);
    check(rig.slice("s9").phase == Phase::broken);
}

TEST(an_old_listing_does_not_undo_an_order) {
    Rig rig;
    rig.run_for(0s);
    rig.held = {CallKind::list};
    rig.run_for(1s);
    rig.cloud().create(order());
    rig.run_for(20s);
    rig.release();
    check(rig.slice().phase == Phase::booting || rig.slice().phase == Phase::active);
    check(rig.client->take_notices().empty());
}

TEST(an_old_listing_does_not_undo_a_deletion) {
    Rig rig;
    rig.make();
    rig.held = {CallKind::list};
    rig.run_for(2s);
    rig.cloud().remove("a");
    rig.run_for(20s);
    check(rig.slice().phase == Phase::deleting);
    rig.release();
    rig.run_for(1s);
    check(!rig.shows());
    check_equal(rig.count(CallKind::erase), 1);
}

TEST(a_list_that_lags_does_not_lose_a_new_slice) {
    Rig rig;
    rig.script[CallKind::list].assign(5, HttpReply{200, "{}"});
    rig.cloud().create(order());
    rig.run_for(500ms);
    check(rig.slice().phase == Phase::booting);
    rig.run_for(3s);
    check(rig.slice().phase == Phase::active);
}

TEST(removal_waits_for_the_call_in_flight_and_deletes_what_it_made) {
    for (const CallKind call : {CallKind::create_template, CallKind::insert, CallKind::fill}) {
        Rig rig;
        rig.held = {call};
        rig.cloud().create(order());
        rig.run_for(1s);
        rig.cloud().remove("a");
        rig.run_for(10s);
        check_equal(rig.count(CallKind::erase), 0);
        check_equal(rig.shows(), call != CallKind::create_template);
        rig.release();
        rig.run_for(1s);
        check(!rig.shows() && rig.groups.empty());
        check_equal(rig.count(CallKind::fill), call == CallKind::fill ? 1 : 0);
    }
}

TEST(removal_deletes_what_a_lost_reply_hid) {
    Rig rig;
    rig.false_replies[CallKind::insert] = {no_reply};
    rig.cloud().create(order());
    rig.run_for(0s);
    rig.cloud().remove("a");
    rig.run_for(1s);
    check_equal(rig.count(CallKind::erase), 1);
    check(!rig.shows() && rig.groups.empty());
}

TEST(an_insert_that_lands_after_its_successor_is_deleted) {
    Rig rig;
    rig.script[CallKind::insert] = {no_reply};
    rig.cloud().create(order());
    rig.run_for(0s);
    rig.cloud().remove("a");
    rig.run_for(1s);
    Order again = order();
    again.attempt = 1;
    rig.make(again);

    const Json late = json(rig.sent[CallKind::insert][0].body);
    rig.groups[late["name"].text()] = late;
    rig.run_for(3s);
    check(rig.groups.size() == 1 && !rig.groups.contains(late["name"].text()));
    check(rig.slice().attempt == 1 && rig.slice().phase == Phase::active);
}

TEST(an_order_repeated_before_the_first_listing_makes_no_second_slice) {
    for (const std::uint32_t attempt : {0, 1}) {
        Rig rig;
        rig.make();
        rig.restart();
        Order again = order();
        again.attempt = attempt;
        rig.make(again);
        check_equal(rig.slice().attempt, 0);
        check_equal(rig.count(CallKind::insert) + rig.count(CallKind::fill) +
                        rig.count(CallKind::erase),
                    2);
    }
}

TEST(vms_asked_for_twice_are_no_failure) {
    Rig rig;
    rig.false_replies[CallKind::fill] = {refusal(400, "invalid")};
    rig.make();
    check(rig.client->take_notices().empty());
}

TEST(a_copy_of_our_group_is_not_ours) {
    Rig rig;
    rig.make();
    Json copy = json(rig.groups.begin()->second.compact());
    copy.set("name", rig.groups.begin()->first + "-copy");
    rig.groups["copy"] = copy;
    rig.cloud().remove("a");
    rig.run_for(5min);
    check(!rig.shows());
    check_equal(rig.count(CallKind::erase), 1);
}

TEST(a_zone_that_is_out_of_reach_is_named_and_holds_up_no_other) {
    Rig rig;
    rig.script[CallKind::scan] = {HttpReply{200, R"({"warning":{"code":"PARTIAL_SUCCESS"}})"},
                                  HttpReply{200, R"({"unreachables":["zones/us-east5-a"]})"}};
    rig.script[CallKind::list].assign(100, refusal(503));
    const CloudView& view = rig.cloud().view();
    rig.run_for(500ms);
    check(!view.listed_at);
    rig.run_for(30s);
    check(view.listed_at && view.trouble);
    check(view.unlisted.contains({TpuApi::compute_engine, "us-east5-a"}));
    rig.script[CallKind::list].clear();
    rig.run_for(20s);
    check(view.listed_at && !view.trouble && view.unlisted.empty());
}

TEST(no_template_is_deleted_while_the_group_that_uses_it_is_out_of_reach) {
    Rig rig;
    rig.make();
    const std::string made = json(rig.sent[CallKind::create_template][0].body).compact();
    rig.script[CallKind::list_templates] = {HttpReply{200, R"({"items":[)" + made + "]}"}};
    rig.script[CallKind::list].assign(100, refusal(503));
    rig.restart(0s);
    rig.run_for(1min);
    check(rig.cloud().view().listed_at && rig.client->has_templates());
    check_equal(rig.count(CallKind::delete_template), 0);
}

TEST(a_deletion_that_keeps_failing_is_trouble_until_it_succeeds) {
    for (const int status : {403, 503}) {
        Rig rig;
        rig.make();
        rig.script[CallKind::erase].assign(100, refusal(status));
        rig.cloud().remove("a");
        rig.run_for(0s);
        check(!rig.cloud().view().trouble);
        rig.run_for(1min);
        check(rig.cloud().view().trouble.has_value());
        check_contains(
            rig.cloud().view().trouble->message,
            fmt::format("slice a cannot be deleted, and may be billed: HTTP {}", status));
        rig.script[CallKind::erase].clear();
        rig.run_for(1min);
        check(!rig.shows() && !rig.cloud().view().trouble);
    }
}

TEST(a_read_only_client_deletes_nothing_until_it_may) {
    Rig rig;
    rig.make();
    rig.restart();
    ProjectConfig config{
        .project = "project", .cluster = "lab", .zones = {"us-east5-a"}, .read_only = true};
    rig.client->reconfigure(config);
    rig.run_for(1s);
    check(rig.slice().phase == Phase::active);
    rig.cloud().remove("a");
    rig.cloud().create(order("b"));
    rig.sent.clear();
    rig.run_for(10min);
    for (const CallKind call : {CallKind::create_template, CallKind::delete_template,
                                CallKind::insert, CallKind::erase}) {
        check_equal(rig.count(call), 0);
    }
    config.read_only = false;
    rig.client->reconfigure(config);
    rig.run_for(10s);
    check(!rig.shows() && rig.slice("b").phase == Phase::active);
}

TEST(an_order_for_a_zone_that_does_not_exist_can_be_removed) {
    Rig rig;
    rig.script[CallKind::list].assign(100, refusal(400, "invalid"));
    rig.script[CallKind::insert].assign(2, refusal(400, "invalid"));
    rig.cloud().create(order());
    rig.run_for(5s);
    check(rig.slice().phase == Phase::refused);
    rig.cloud().remove("a");
    rig.run_for(1s);
    check(!rig.shows());
}

TEST(a_broken_slice_stays_broken_and_is_shown_though_its_vms_cannot_be_listed) {
    Rig rig;
    rig.make();
    const std::string healthy = rig.groups.begin()->second["status"].compact();
    rig.held = {CallKind::vms};
    rig.set_status(failed);
    rig.run_for(1500ms);
    rig.set_status(healthy);
    rig.run_for(10s);
    check(rig.slice().phase == Phase::broken);
    check_contains(rig.slice().problem->message, "FAILED");
    check_equal(rig.count(CallKind::vms), 2); // Once for each change of the group's status.
}

TEST(vms_are_listed_once_where_the_group_does_not_count_them) {
    Rig rig;
    rig.make(order("a", "v5p=2x2x2"));
    rig.set_status(R"({"appliedAcceleratorTopologies":[{"state":"ACTIVE"}]})");
    rig.script[CallKind::vms] = {HttpReply{
        200,
        R"({"managedInstances":[{"instanceStatus":"RUNNING"},{"instanceStatus":"RUNNING"}]})"}};
    rig.restart();
    rig.run_for(1min);
    check(rig.slice().phase == Phase::active);
    check_equal(rig.count(CallKind::vms), 1);
}

TEST(retention_runs_from_the_last_use) {
    Rig rig;
    rig.restart(100s);
    rig.make();
    rig.run_for(150s);
    rig.cloud().remove("a");
    rig.run_for(99s);
    check_equal(rig.count(CallKind::delete_template), 0);
    rig.run_for(2s);
    check_equal(rig.count(CallKind::delete_template), 2);
}

TEST(an_order_waits_for_a_deletion_under_way_and_makes_its_template_again) {
    Rig rig;
    rig.restart(0s);
    rig.make();
    rig.held = {CallKind::delete_template};
    rig.cloud().remove("a");
    rig.run_for(1s);
    rig.cloud().create(order("b"));
    rig.run_for(1s);
    check_equal(rig.count(CallKind::create_template) + rig.count(CallKind::insert), 3);
    rig.release();
    check_equal(rig.count(CallKind::create_template) + rig.count(CallKind::insert), 6);
    check_equal(rig.count(CallKind::delete_template), 2);
}

TEST(a_zone_of_many_resources_is_listed_without_marks_until_something_new_shows) {
    Rig rig;
    for (int i = 0; i < 100; ++i) {
        rig.cloud().create(order(fmt::format("s{}", i)));
    }
    rig.run_for(10s);
    const auto listings_with_marks = [&] {
        rig.sent.clear();
        rig.run_for(30s);
        return std::ranges::count_if(rig.sent[CallKind::list], [](const HttpRequest& request) {
            return request.url.find("description") != std::string::npos;
        });
    };
    check_equal(listings_with_marks(), 0);
    rig.groups["stranger"] = json(R"({"name":"stranger"})");
    check_equal(listings_with_marks(), 1);
    check(rig.slice("s99").phase == Phase::active);
}

TEST(a_zone_of_three_pages_still_stays_within_sixty_calls_a_minute) {
    Rig rig;
    rig.make();
    rig.run_for(10s);
    const HttpReply more{200, R"({"nextPageToken":"more"})"};
    const HttpReply last{200, R"({"items":[)" + rig.groups.begin()->second.compact() + "]}"};
    for (int pass = 0; pass < 400; ++pass) {
        rig.script[CallKind::list].insert(rig.script[CallKind::list].end(), {more, more, last});
    }
    rig.sent.clear();
    rig.run_for(10min);
    check(rig.calls() <= 600 && rig.count(CallKind::list) > 500);
}

TEST(a_window_is_not_inherited_from_an_earlier_vm_of_that_name) {
    Rig rig;
    const HttpReply scan{200, R"({"items":{"zones/us-east5-a":{"instances":[{"name":"lab-set-1",
        "resourceStatus":{"upcomingMaintenance":{"windowStartTime":"2027-03-01T12:00:00Z"}}}]}}})"};
    rig.script[CallKind::vm_scan] = {scan, scan};
    rig.run_for(1s);
    rig.make();
    check(!rig.slice().maintenance);
    rig.run_for(1min);
    check(rig.slice().maintenance.has_value());
    rig.run_for(1min);
    check(!rig.slice().maintenance);
}

TEST(the_first_view_waits_until_each_slice_has_been_diagnosed) {
    Rig rig;
    rig.make();
    rig.set_status(R"({"appliedAcceleratorTopologies":[{"state":"ACTIVE"}]})");
    rig.held = {CallKind::vms};
    rig.restart();
    rig.run_for(10s);
    check(!rig.cloud().view().listed_at);
    rig.release();
    check(rig.cloud().view().listed_at.has_value());
}

TEST(a_listing_that_repeats_the_last_hides_no_change_on_any_of_its_pages) {
    Rig rig;
    for (int i = 0; i < 100; ++i) {
        rig.cloud().create(order(fmt::format("s{}", i)));
    }
    rig.run_for(10s);
    const auto page_of = [&](std::ptrdiff_t first, std::ptrdiff_t count, std::string_view token) {
        Json items = Json::array();
        std::for_each_n(std::next(rig.groups.begin(), first), count,
                        [&](const auto& group) { items.append(group.second); });
        return HttpReply{200, Json::object({{"items", items}, {"nextPageToken", token}}).compact()};
    };
    const auto list_in_three_pages = [&] {
        rig.script[CallKind::list].clear();
        for (int pass = 0; pass < 20; ++pass) {
            rig.script[CallKind::list].insert(
                rig.script[CallKind::list].end(),
                {page_of(0, 40, "a"), page_of(40, 40, "b"), page_of(80, 20, "")});
        }
        rig.run_for(15s);
        return std::ranges::count_if(rig.cloud().view().slices, [](const auto& entry) {
            return entry.second.phase == Phase::active;
        });
    };
    check_equal(list_in_three_pages(), 100);
    int active = 100;
    for (const int position : {99, 50, 0}) {
        std::next(rig.groups.begin(), position)->second.set("status", json(failed));
        check_equal(list_in_three_pages(), --active);
        check_equal(rig.cloud().view().slices.size(), 100);
    }
}
