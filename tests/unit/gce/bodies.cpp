#include "base/text.hpp"
#include "gce/requests/queued_resource.hpp"
#include "rig.hpp"

using namespace rig;
using namespace unit;

namespace {

Json properties_with(Capacity capacity, Seconds lease = 0s) {
    Order wanted = order();
    wanted.capacity = capacity;
    wanted.reservation = "mine";
    wanted.lease = lease;
    return prerequisites_of("lab", wanted)[0].body["properties"];
}

} // namespace

TEST(only_spot_turns_restarts_off_and_only_a_reservation_names_one) {
    for (const Capacity capacity :
         {Capacity::on_demand, Capacity::spot, Capacity::reservation, Capacity::flex_start}) {
        const Json properties = properties_with(capacity);
        check_equal(properties["scheduling"]["automaticRestart"].is_true(),
                    capacity != Capacity::spot);
        check_equal(properties["reservationAffinity"]["values"].compact(),
                    capacity == Capacity::reservation ? R"(["mine"])" : "null");
    }
}

TEST(a_long_notice_is_asked_for_only_on_spot_and_only_if_the_site_wants_it) {
    check(properties_with(Capacity::spot)["scheduling"]["preemptionNoticeDuration"].compact() ==
          "null");
    for (const Capacity capacity : {Capacity::spot, Capacity::on_demand}) {
        Order wanted = order();
        wanted.capacity = capacity;
        wanted.vm.long_spot_notice = true;
        const Json rules = prerequisites_of("lab", wanted)[0].body["properties"]["scheduling"];
        check_equal(rules["preemptionNoticeDuration"]["seconds"].text(),
                    capacity == Capacity::spot ? "120" : "");
    }
}

TEST(a_lease_is_at_least_ten_minutes_and_a_week_if_unset) {
    for (const auto& [lease, sent] : {std::pair(60s, "600"), {7200s, "7200"}, {0s, "604800"}}) {
        const Json rules = properties_with(Capacity::flex_start, lease)["scheduling"];
        check_equal(rules["maxRunDuration"]["seconds"].text(), sent);
    }
}

TEST(other_capacity_is_deleted_after_its_lease_where_google_can_do_that) {
    const std::tuple<Capacity, Seconds, const char*, const char*> cases[] = {
        {Capacity::on_demand, 0s, "", ""},
        {Capacity::on_demand, 1s, "30", "DELETE"},
        {Capacity::on_demand, std::chrono::days(121), "", ""},
        {Capacity::spot, 0s, "", "STOP"},
        {Capacity::on_demand, std::chrono::days(8), "691200", "DELETE"},
        {Capacity::spot, std::chrono::days(8), "", "STOP"},
        {Capacity::reservation, 1h, "", "DELETE"},
    };
    for (const auto& [capacity, lease, sent, action] : cases) {
        const Json rules = properties_with(capacity, lease)["scheduling"];
        check_equal(rules["maxRunDuration"]["seconds"].text(), sent);
        check_equal(rules["instanceTerminationAction"].text(), action);
    }
}

TEST(the_default_account_gets_only_the_scopes_that_the_settings_need) {
    const auto names_in = [](const Json& scopes) {
        std::vector<std::string> names;
        for (const Json& scope : scopes.elements()) {
            names.push_back(last_segment(scope.text()));
        }
        return join(names, " ");
    };
    const Mount home{Mount::Kind::nfs, "server:/home", "/home"};
    const Mount corpus{Mount::Kind::gcsfuse, "corpus", "/corpus", "implicit_dirs,ro"};
    const Mount results{Mount::Kind::gcsfuse, "results", "/results"};
    const std::pair<VmSettings, std::string> cases[] = {
        {{}, ""},
        {{.service_account = "default"}, ""},
        {{.mounts = {home}}, ""},
        {{.mounts = {corpus, home}}, "devstorage.read_only"},
        {{.mounts = {corpus, results}}, "devstorage.read_write"},
        {{.mounts = {results, corpus}}, "devstorage.read_write"},
        {{.munge_secret = "projects/p/secrets/s/versions/1"}, "cloud-platform"},
        {{.job_service_account = "jobs@b.invalid"}, "cloud-platform"},
        {{.service_account = "nodes@b.invalid"}, "cloud-platform"},
    };
    for (const auto& [vm, scopes] : cases) {
        Order wanted = order("a", "v4=2x2x1");
        wanted.vm = vm;
        const LoginOrder login{"lab-login-0", {}, "n2-standard-4", vm};
        for (const Json& body : {login_vm("lab", login, "us-east5-a").body,
                                 prerequisites_of("lab", wanted)[0].body["properties"]}) {
            const auto accounts = body["serviceAccounts"].elements();
            check_equal(accounts.size(), scopes.empty() ? 0U : 1U);
            check_equal(accounts.empty() ? "" : names_in(accounts[0]["scopes"]), scopes);
        }
        const Json request = queued_resource_body("project", "lab", "name", "", wanted, "2x2x1");
        const Json node = request["tpu"]["nodeSpec"].elements()[0]["node"];
        const std::string agents =
            scopes == "cloud-platform" ? "" : " logging.write monitoring.write";
        check_equal(names_in(node["serviceAccount"]["scope"]), std::string(trim(scopes + agents)));
    }
}

TEST(a_template_is_named_by_its_content_and_a_policy_by_its_topology) {
    const auto first = prerequisites_of("lab", order());
    Order other = order("b", "v5p=4x4x4");
    check_equal(prerequisites_of("lab", other)[0].path.text(), first[0].path.text());
    check(prerequisites_of("lab", other)[1].path.name != first[1].path.name);
    other.vm.disk_gb += 1;
    check(prerequisites_of("lab", other)[0].path.name != first[0].path.name);
}

TEST(one_host_gets_an_ordinary_group) {
    const auto mode = [](std::string_view layout) {
        const auto needed = prerequisites_of("lab", order("a", layout));
        return group_body("project", "name", "mark", needed)["targetSizePolicy"]["mode"].text();
    };
    check_equal(mode("v5p=2x2x2"), "BULK");
    check_equal(mode("v5p=2x2x1"), "");
}
