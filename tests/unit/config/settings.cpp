// How VMs are made and priced, and what each kind of hardware cannot have.
#include "base/text.hpp"
#include "config/cost.hpp"
#include "fixtures.hpp"

using namespace slices;
using namespace unit;

namespace {

VmSettings vm_with(std::string_view settings) {
    return value_of(parse(settings)).login_sets.at(0).vm;
}

std::string refusal_of_set(std::string_view settings) {
    return error_of(parse(fmt::format("NodeSet=s Zones=us-east5-a Hosts=4 {}", settings)));
}

} // namespace

TEST(disks_and_interfaces_have_keys) {
    const auto vm = vm_with("DiskType=PD-SSD LocalSSDs=2 PublicIP=yes NetworkTags=ssh,nfs "
                            "ExtraNICs=a=b,c=regions/us-east5/subnetworks/d");
    check(vm.disk_type == "pd-ssd" && vm.local_ssds == 2 && vm.public_ip);
    check_equal(join(vm.network_tags, " "), "ssh nfs");
    check(vm.extra_nics ==
          std::vector<ExtraNic>{{"a", "b"}, {"c", "regions/us-east5/subnetworks/d"}});
    check_contains(error_of(parse("ExtraNICs=default=b")), "two interfaces are on the network");
    check_contains(error_of(parse("ExtraNICs=a=regions/us-west1/subnetworks/b")), "in us-west1");
    check_contains(error_of(parse("ExtraNICs=a")), "NETWORK=SUBNETWORK");
    check_contains(error_of(parse("DiskType=ssd")), "pd-ssd");
    check_contains(error_of(parse("NetworkTags=Web")), "not a network tag");
    check_contains(error_of(parse("Image=slurm.img")), "not an image");
}

TEST(mounts_add_up_in_order_and_a_set_replaces_a_target) {
    const auto config = value_of(
        parse("Mounts=Nas.example:/export/Home/:/home/:hard+vers=4.1, gs://corpus/v2:/data\n"
              "NodeSet=s Type=cpu Hosts=1 Zones=us-east5-a Mounts=[fd00::1]:/:/a,gs://b:/data:ro"));
    using enum Mount::Kind;
    check(config.login_sets[0].vm.mounts.at(1) == Mount{gcsfuse, "corpus/v2", "/data", ""});
    check(config.node_sets[0].vm.mounts ==
          std::vector<Mount>{{nfs, "Nas.example:/export/Home", "/home", "hard,vers=4.1"},
                             {gcsfuse, "b", "/data", "ro"},
                             {nfs, "[fd00::1]:/", "/a", ""}});
}

TEST(a_mount_is_plain_text_with_a_source_and_a_target) {
    for (const std::string mount :
         {"nas:/a", "nas:a:/b", "/a:/b", "nas:/a:b", "nas:/a:/", "nas:/a:/b/../c", "gs://:/b",
          "gs://-o:/b", "-o:/a:/b", "\"nas:/a b:/c\"", "nas:/$(id):/b", "nas:/a:/b:ro,hard"}) {
        check_contains(error_of(parse("Mounts=" + mount)), "is not a mount; write");
    }
    check_contains(error_of(parse("Mounts=nas:/a:/b:ro++hard")), "not a mount option");
    check_contains(error_of(parse("Mounts=nas:/a:/b,gs://c:/b/")), "target of two mounts");
}

TEST(a_secret_gets_its_project_and_version) {
    check_equal(vm_with("MungeSecret=Munge_1").munge_secret,
                "projects/my-project/secrets/Munge_1/versions/latest");
    check_equal(vm_with("MungeSecret=m/versions/2").munge_secret,
                "projects/my-project/secrets/m/versions/2");
    check_equal(vm_with("MungeSecret=projects/12/secrets/m").munge_secret,
                "projects/12/secrets/m/versions/latest");
    for (const std::string text : {"/etc/munge/munge.key", "projects/p/secrets", "a/b", "a?b"}) {
        check_contains(error_of(parse("MungeSecret=" + text)), "the name of a secret");
    }
}

TEST(addresses_have_a_host_and_a_port) {
    check_equal(join(vm_with("Controller=ctl,10.0.0.2:7000,[fd00::1]").controllers, " "),
                "ctl:6817 10.0.0.2:7000 [fd00::1]:6817");
    check_equal(value_of(parse("MetricsAddress=[::1]:9464")).metrics_address, "[::1]:9464");
    for (const std::string text : {"host", "9464", ":1", "h:0", "h:65536", "fd00::1", "[::1"}) {
        check_contains(error_of(parse("MetricsAddress=" + text)), "write HOST:PORT");
    }
}

TEST(a_reservation_is_named_as_a_vm_asks_for_it) {
    const std::string set = "Type=l4 Hosts=1 Capacity=reservation Reservation=";
    check_equal(node_set(set + "projects/o/zones/us-east5-a/reservations/r").reservations.at(0),
                "projects/o/reservations/r");
    check_contains(refusal_of_set("Type=l4 Capacity=reservation Reservation=a/reservations/r"),
                   "projects/OWNER/reservations/NAME");
}

TEST(a_static_vm_without_tpus_is_a_slice_of_one_host) {
    check_equal(node_set("Type=t4x2 Hosts=3 Mode=static").topology->text(),
                "t4x2,machine=n1-standard-8");
    const auto cpus = node_set("Type=CPU Hosts=3 Mode=static MachineType=n2-standard-16");
    check(cpus.family == nullptr && cpus.gpu == nullptr && cpus.chips_per_host == 0);
    check_equal(cpus.topology->text(), "cpu,machine=n2-standard-16");
    check(!node_set("Type=cpu Hosts=3").topology);
}

TEST(the_cloud_tpu_api_takes_a_runtime_version_and_no_disks) {
    const auto set =
        node_set("Type=v4 Hosts=1\nImage=slurm DiskSize=500 DiskType=pd-ssd LocalSSDs=1");
    check(set.vm == VmSettings{.image = "tpu-ubuntu2204-base", .hide_account = true});
    check_equal(node_set("Type=v3 Hosts=1 Image=tpu-vm-tf-2.17.0").vm.image, "tpu-vm-tf-2.17.0");
    check_contains(refusal_of_set("Type=v5e Image=projects/p/global/images/i"), "runtime version");
    check_contains(refusal_of_set("Type=v5e DiskSize=200"), "has no such setting");
    check_contains(refusal_of_set("Type=v6e LocalSSDs=1"), "takes no local SSDs");
}

TEST(a_set_defaults_to_what_google_can_make) {
    check(node_set("Type=v3 Hosts=3").machine == node_set("Type=v3 Hosts=1 Topology=2x2").machine);
    check_equal(node_set("Type=v5e Hosts=1 Topology=2x4").chips_per_host, 8);
    check_contains(refusal_of_set("Type=v5e Topology=2x4 MachineType=ct5lp-hightpu-4t"),
                   "only on ct5lp-hightpu-8t");
    check(node_set("Type=h100x4 Hosts=1").capacity == std::vector{Capacity::spot});
    check(node_set("Type=h100x8 Hosts=1").capacity == std::vector{Capacity::on_demand});
}

TEST(flex_start_is_for_dynamic_accelerators_on_compute_engine) {
    node_set("Type=v6e Hosts=1 Capacity=flex-start");
    node_set("Type=h100 Hosts=1 Capacity=flex-start");
    for (const std::string set : {"Type=v4", "Type=cpu", "Type=l4 Mode=static"}) {
        check_contains(refusal_of_set(set + " Capacity=spot,flex-start"), "remove flex-start");
    }
}

TEST(a_lifetime_is_within_googles_bounds_and_should_outlast_a_job) {
    const auto warnings = [](std::string_view settings) {
        const auto line = fmt::format("NodeSet=s Zones=us-east5-a Hosts=1 {}", settings);
        return join(value_of(parse(line)).warnings, "\n");
    };
    check_equal(node_set("Type=l4 Hosts=1 MaxLifetime=1-0").max_lifetime.count(), 86400);
    check_contains(refusal_of_set("Type=l4 MaxLifetime=0"), "from 0:30 to 120-0");
    check_contains(refusal_of_set("Type=l4 MaxLifetime=121-0"), "from 0:30 to 120-0");
    check_equal(warnings("Type=l4 MaxLifetime=61 MaxTime=60"), "");
    check_contains(warnings("Type=l4 MaxLifetime=60 MaxTime=60"), "can never finish");
    check_contains(warnings("Type=v4 MaxLifetime=61 MaxTime=60"), "only while sliced runs");
}

TEST(an_hour_costs_what_is_always_up_and_at_most_everything_at_its_dearest) {
    check(!hourly_cost(value_of(parse(""))));
    const auto config = value_of(
        parse("LoginSet=two Count=2 Price=0.25 Zones=us-east5-a\n"
              "NodeSet=a Type=l4 Hosts=2 Mode=static Zones=us-east5-a Capacity=spot,on-demand "
              "Price=on-demand=4,Spot=1.5,reservation=99\n"
              "NodeSet=b Type=l4 Hosts=10 Zones=us-east5-a Capacity=spot,on-demand Price=spot=.5\n"
              "NodeSet=c Type=l4 Hosts=100 Zones=us-east5-a Capacity=spot Price=1"));
    const HourlyCost cost = hourly_cost(config).value();
    check_equal(cost.idle, 3.5);
    check_equal(cost.greatest, 113.5);
    check_equal(join(cost.unpriced, " "), "login");
    check_contains(config.warnings.at(0), "on-demand has no price");
}

TEST(spares_need_a_shape_and_room_and_count_as_idle_cost) {
    const auto config = value_of(
        parse("NodeSet=s Type=v5p Hosts=8 Topology=2x2x2 Spares=2 Price=3 Zones=us-east5-a"));
    check_equal(hourly_cost(config)->idle, 12);
    check_contains(refusal_of_set("Type=v5p Spares=1"), "spares need a shape");
    check_contains(refusal_of_set("Type=v5p Topology=2x2x2 Spares=2"), "write Hosts=6");
    check_contains(refusal_of_set("Type=l4 Spares=1 Capacity=flex-start"), "add another Capacity");
}

TEST(a_set_takes_the_global_limits_on_restarts_unless_it_has_its_own) {
    const auto sets = value_of(parse("NodeSet=a Type=l4 Hosts=1 Zones=us-east5-a\n"
                                     "NodeSet=b Type=l4 Hosts=1 Zones=us-east5-a "
                                     "MaxRestarts=UNLIMITED DefaultStall=off\n"
                                     "MaxRestarts=3 DefaultStall=20"))
                          .node_sets;
    check(sets[0].max_restarts == 3 && sets[0].default_stall == Seconds(1200));
    check(sets[1].max_restarts == 0 && sets[1].default_stall == forever);
    check_contains(error_of(parse("HostErrorTimeout=1:40")), "in steps of 30 seconds");
}

TEST(the_closest_price_holds) {
    const Prices prices = value_of(Prices::parse("4, spot=2, US-east5-b=3, us-east5-c / spot = 1"));
    check(prices.of("us-east5-a", Capacity::on_demand) == 4);
    check(prices.of("us-east5-a", Capacity::spot) == 2);
    check(prices.of("us-east5-b", Capacity::spot) == 3);
    check(prices.of("us-east5-c", Capacity::spot) == 1);
    check(prices.of("us-east5-c", Capacity::on_demand) == 4);
    check_contains(refusal_of_set("Type=l4 Price=us-west9-z=1"), "not among the set's Zones");
}

TEST(a_price_is_a_plain_number) {
    for (const std::string price : {"$4.20", "4,20", "-1", "1e3", "nan", "1.2.3", ".", "spot="}) {
        check_contains(refusal_of_set("Type=l4 Price=" + price), "such as 4.20");
    }
    check_contains(refusal_of_set("Type=l4 Price=spot=1,SPOT=2"), "listed twice");
    check_contains(error_of(parse("LoginSet=l Zones=us-east5-a Price=spot=1")), "one number");
}
