#include "base/text.hpp"
#include "fixtures.hpp"

using namespace slices;
using namespace unit;

namespace {

/// One mistake must give one message, which starts with the right setting.
void refused(std::string_view from_line_3, std::string_view blamed, std::string_view advice,
             const Where& where = Where::current()) {
    const std::string message = error_of(parse(from_line_3), where);
    check(message.find('\n') == std::string::npos, message, where);
    check(message.starts_with(fmt::format("slices.conf:{}: ", blamed)), message, where);
    check_contains(message, advice, where);
}

std::string set(std::string_view settings) {
    return fmt::format("NodeSet=s Zones=us-east5-a {}\n", settings);
}

std::string v5p(std::string_view settings) {
    return set(fmt::format("Type=v5p Hosts=8 {}", settings));
}

} // namespace

TEST(unknown_keys) {
    refused(v5p("KeepWram=5"), "3: KeepWram=5", "did you mean KeepWarm?");
    refused(set("Type=v5p Host=8"), "3: Host=8", "did you mean Hosts?");
    refused(v5p("Host=8"), "3: Host=8", "did you mean Hosts?");
    refused("NodSet=s Type=v5p Hosts=8 Zones=us-east5-a", "3: NodSet=s", "did you mean NodeSet?");
    refused("Colour=red", "3: Colour=red", "slices.conf(5)");
}

TEST(keys_in_the_wrong_place) {
    refused("KeepWarm=5", "3: KeepWarm=5", "belongs on a NodeSet line");
    refused(v5p("MaxSliceHosts=5"), "3: MaxSliceHosts=5", "a line of its own");
    refused(v5p("Count=5"), "3: Count=5", "a NodeSet has Hosts");
    refused(v5p("LoginSet=x"), "3: LoginSet=x", "only one set");
    refused(v5p("") + "  DiskSize=50", "4: DiskSize=50", "end the line before with \\");
}

TEST(what_is_said_twice) {
    refused("project=my-project", "3: project=my-project", "twice, first at slices.conf:1");
    refused(v5p("\\\nHOSTS=4"), "4: HOSTS=4", "Hosts is given twice, first at slices.conf:3");
    refused(v5p("") + v5p(""), "4: NodeSet=s", "twice, first at slices.conf:3");
    refused("NodeSet=login Type=l4 Hosts=1 Zones=us-east5-a", "3: NodeSet=login", "rename");
    refused(v5p("Capacity=spot,SPOT"), "3: Capacity=spot,SPOT", "listed twice");
    refused("Labels=a=1,a=2", "3: Labels=a=1,a=2", "given twice");
    refused(v5p("Default=yes") + "NodeSet=t Type=l4 Hosts=1 Zones=us-east5-a Default=1",
            "4: Default=1", "s is the default partition too");
}

TEST(what_is_missing) {
    refused(set("Hosts=8"), "3: NodeSet=s", "Type is missing");
    refused(set("Type=v5p Mode=static Topology=2x2x4"), "3: NodeSet=s", "Hosts is missing");
    refused("LoginSet=more", "3: LoginSet=more", "Zones is missing");
    refused(v5p("Mode=static"), "3: NodeSet=s", "Topology is missing");
    refused(v5p("KeepWarm="), "3: KeepWarm=", "the value is empty");
    check_equal(error_of(parse_config("", "f")), "f: Project is missing; add a line Project=ID");
}

TEST(slices_that_do_not_fit) {
    refused(set("Type=v5p Mode=static Topology=2x2x4 Hosts=6"), "3: Hosts=6",
            "try Hosts=4 or Hosts=8");
    refused(set("Type=v5p Mode=static Topology=2x2x4 Hosts=2"), "3: Hosts=2", "try Hosts=4");
    refused(v5p("Topology=4x4x4"), "3: Topology=4x4x4", "16 hosts, and the set only 8");
    refused(v5p("Topology=2x2x4") + "MaxSliceHosts=2", "3: Topology=2x2x4", "MaxSliceHosts=2");
    refused(set("Type=v5p Mode=static Topology=16x16x16 Hosts=1024"), "3: Topology=16x16x16",
            "1024 hosts, over MaxSliceHosts=1000");
    refused(v5p("Topology=2x2x3"), "3: Topology=2x2x3", "2x2x4");
    refused(set("Type=v5p Hosts=0"), "3: Hosts=0", "from 1 to 65536");
    refused(v5p("") + "NodeSet=t Type=v5p Hosts=65530 Zones=us-east5-a", "4: Hosts=65530",
            "65538 nodes in all");
}

TEST(hardware_that_does_not_exist) {
    refused(set("Hosts=1 Type=v9"), "3: Type=v9", "v5p");
    refused(set("Hosts=1 Type=cpu MachineType=g2-standard-4"), "3: MachineType=g2-standard-4",
            "has accelerators");
    refused(set("Hosts=4 Type=v5p-32"), "3: Type=v5p-32", "write Type=v5p Topology=2x2x4");
    refused(set("Hosts=1 Type=a100-80gbx16"), "3: Type=a100-80gbx16", "Type=a100-80gbx8");
    refused(set("Hosts=1 Type=l4 Topology=2x2"), "3: Topology=2x2", "only TPUs");
    refused(v5p("MachineType=ct6e-standard-4t"), "3: MachineType=ct6e-standard-4t",
            "write ct5p-hightpu-4t");
    refused(set("Hosts=4 Type=v6e Topology=4x4 MachineType=ct6e-standard-8t"), "3: Topology=4x4",
            "ct6e-standard-4t");
}

TEST(names_that_no_vm_or_partition_can_have) {
    for (const std::string name : {"P32", "my_set", "1st", "end-", "a[1]", "größe"}) {
        refused("LoginSet=" + name + " Zones=us-east5-a", "3: LoginSet=" + name, "lower-case");
    }
    refused("NodeSet=default Type=l4 Hosts=1 Zones=us-east5-a", "3: NodeSet=default",
            "no partition of this name");
}

TEST(labels_that_a_vm_cannot_have) {
    refused("Labels=Team=ml", "3: Labels=Team=ml", "lower-case");
    refused("Labels=slurm-slices=x", "3: Labels=slurm-slices=x", "choose another name");
}

TEST(capacity_and_reservation_go_together) {
    refused(v5p("Capacity=spot,reservation"), "3: Capacity=spot,reservation", "Reservation=NAME");
    refused(v5p("Reservation=r"), "3: Reservation=r", "write Capacity=reservation");
    refused(v5p("Capacity=reservaton Reservation=r"), "3: Capacity=reservaton", "reservation");
}

TEST(tpus_need_a_login_node_and_an_ordinary_zone) {
    check_contains(error_of(parse_config("Project=p\n" + v5p(""), "f")),
                   "f:2: NodeSet=s: a TPU node set needs a login node");
    refused(v5p("Network=other"), "3: Network=other", "no login set is on the network other");
    refused("NodeSet=s Type=v5p Hosts=1 Zones=us-east5-a,us-central1-ai1a",
            "3: Zones=us-east5-a,us-central1-ai1a", "us-central1-ai1a is an AI zone");
    refused(v5p("") + "LoginSet=l MachineType=n2d-standard-4 Zones=us-east5-a",
            "4: MachineType=n2d-standard-4", "N2 series");
    refused(v5p("") + "LoginSet=l Zones=us-central1-ai1a", "4: Zones=us-central1-ai1a", "AI zone");
    refused(v5p("") + "LoginSet=l MachineType=ct5p-hightpu-4t Zones=us-east5-a\nLoginSeries=ct5p",
            "4: MachineType=ct5p-hightpu-4t", "a TPU machine type, which cannot be a login node");
    refused(v5p("Subnetwork=regions/us-west1/subnetworks/a"), "3: Zones=us-east5-a", "us-west1");
}

TEST(partition_settings_that_contradict_each_other) {
    refused(v5p("MaxTime=1:00:00 DefaultTime=61"), "3: DefaultTime=61", "over MaxTime=1:00:00");
    refused(v5p("AllowQos=a DenyQos=b"), "3: DenyQos=b", "beside AllowQos");
    refused(v5p("PreemptMode=suspend"), "3: PreemptMode=suspend", "OFF, CANCEL or REQUEUE");
}

TEST(nothing_can_be_smuggled_into_slurm_conf) {
    const std::map<std::string, std::string> good{
        {"AllowGroups", "staff"}, {"QOS", "high"},        {"MaxTime", "5"},
        {"MaxNodes", "4"},        {"Hidden", "yes"},      {"State", "up"},
        {"PriorityTier", "2"},    {"PreemptMode", "off"}, {"TRESBillingWeights", "Mem=0.25G"}};
    for (const auto& [key, value] : good) {
        value_of(parse(v5p(fmt::format("{}=\"{}\"", key, value))));
        for (const auto* tail : {" Nodes=ALL", "\tNodes=ALL", "\\#", "\\\\", "\vInclude x"}) {
            check_contains(error_of(parse(v5p(fmt::format("{}=\"{}{}\"", key, value, tail)))),
                           "slices.conf:3: " + key);
        }
    }
}

TEST(all_mistakes_are_told_at_once_in_reading_order) {
    const auto message = error_of(parse(v5p("Mode=fixed \\\nKeepWarm=5m") + "OrphanGrace=0\noops"));
    std::vector<std::string> places;
    for (const auto line : split(message, '\n')) {
        places.emplace_back(line.substr(0, line.find(": ")));
    }
    check_equal(join(places, " "), "slices.conf:3 slices.conf:4 slices.conf:5 slices.conf:6");
}

TEST(what_an_unread_include_might_hold_is_not_called_missing) {
    const auto message = error_of(parse_config("Include absent.conf\n" + v5p(""), "f"));
    check_equal(message, "f:1: Include absent.conf: cannot read absent.conf: No such file or "
                         "directory");
}

TEST(the_number_of_sets_is_limited) {
    std::string text;
    for (int index = 0; index < 1000; ++index) {
        text += fmt::format("LoginSet=l{} Zones=us-east5-a\n", index);
    }
    refused(text, "1002: LoginSet=l999", "limit of 1000 sets");
}

TEST(twisted_sets) {
    const auto twisted = [](std::string_view settings) {
        return set(fmt::format("Twisted=yes Hosts=32 {}", settings));
    };
    refused(twisted("Type=v5p"), "3: NodeSet=s", "Topology is missing");
    refused(twisted("Type=v5p Topology=4x4x4"), "3: Topology=4x4x4", "cannot be twisted");
    refused(twisted("Type=tpu7x Topology=4x4x8"), "3: Twisted=yes", "tpu7x has no twisted torus");
    refused(twisted("Type=l4"), "3: Twisted=yes", "only TPUs");
    refused(twisted("Type=v5p Topology=4x4x8 Capacity=flex-start"), "3: Capacity=flex-start",
            "twisted v5p is made by the Cloud TPU API");
    refused(twisted("Type=v5p Topology=4x4x8 DiskSize=50"), "3: DiskSize=50", "no such setting");
}
