#include "base/text.hpp"
#include "layout/layout.hpp"
#include "layout/sources.hpp"

#include "unit.hpp"

#include <random>

using namespace slices;
using namespace unit;

namespace {

using Cases = std::initializer_list<std::pair<std::string_view, std::string_view>>;

Result<Layout> request(std::string_view text) {
    return parse_user_layout(text, {"ocs", "ranks", "mask", "a", "mesh2"});
}

void check_spellings(Cases cases, const Where& where = Where::current()) {
    for (const auto& [typed, canonical] : cases) {
        check_equal(value_of(request(typed), where).text(), canonical, where);
    }
}

/// The layouts after "; try " in a refusal.
std::vector<std::string> suggestions_in(std::string_view message) {
    constexpr std::string_view lead = "; try ";
    std::vector<std::string> found;
    if (const auto start = message.find(lead); start != std::string_view::npos) {
        for (const auto word : split(message.substr(start + lead.size()), ' ')) {
            if (word != "or") {
                found.emplace_back(word);
            }
        }
    }
    return found;
}

void check_refusals(Cases cases, const Where& where = Where::current()) {
    for (const auto& [typed, cause] : cases) {
        const auto message = error_of(request(typed), where);
        check(message.starts_with(fmt::format("layout {}: ", printable(typed))), message, where);
        check_contains(message, cause, where);
        for (const auto& suggestion : suggestions_in(message)) {
            value_of(request(suggestion), where);
        }
    }
}

void check_round_trip(const Layout& layout) {
    const auto again = value_of(parse_layout(layout.text()));
    check(again.hardware == layout.hardware && again.slices == layout.slices &&
              again.limits == layout.limits && again.twisted == layout.twisted &&
              again.numa == layout.numa && again.other_pairs == layout.other_pairs,
          layout.text());
}

/// Mostly well-formed layouts, with the odd byte changed.
std::string random_layout(std::mt19937& random) {
    const auto any_of = [&](std::initializer_list<const char*> choices) {
        return std::string(choices.begin()[random() % choices.size()]);
    };
    const auto number = [&] {
        return any_of({"0", "1", "2", "2", "3", "4", "4", "4", "8", "8", "16", "32", "96", "256",
                       "65536", "4294967295", "99999999999999999999"});
    };
    std::string text = any_of({"", "", "", "", "", "tpu-", "gpu:"});
    text += any_of({"v3", "v4", "V5E", "v5litepod", "v5p", "v6e", "tpu7x", "v5", "7x", "a100",
                    "a100-80gb", "nvidia-l4", "h900", "cpu", "ct3p-hightpu-4t"});
    const char* separator = "=";
    for (auto axes = random() % 4; axes > 0; --axes) {
        text += *separator == '=' ? any_of({"=", "=", "-", "x"}) : separator;
        text += number();
        separator = "x";
    }
    for (auto pairs = random() % 3; pairs > 0; --pairs) {
        const auto pair =
            any_of({",slices=", ",numa=", ",Ranks=", ",twisted=yes", ",numa=off", ",capacity=spot",
                    ",machine=ct6e-standard-8t", ",machine=ct5lp-hightpu-4t", ":spot"});
        text += pair.ends_with('=') ? pair + number() : pair;
    }
    if (random() % 8 == 0) {
        text[random() % text.size()] = static_cast<char>(random());
    }
    return text;
}

} // namespace

TEST(tpu_spellings) {
    check_spellings({
        {"v5p=2x2x4", "v5p=2x2x4"},
        {"V5P=2X2X4", "v5p=2x2x4"},
        {"v5litepod=4x8", "v5e=4x8"},
        {"v5p-32", "v5p=2x2x4"},
        {"tpu-v6e-8", "v6e=2x4"},
        {"TPU:tpu7x-256", "tpu7x=4x4x8"},
        {"v4-2x2x2", "v4=2x2x2"},
        {"v5litepod", "v5e"},
        {"v6e-16:spot", "v6e=4x4,capacity=spot"},
    });
}

TEST(gpu_and_cpu_spellings) {
    check_spellings({
        {"a100x4", "a100=4"},
        {"H100=8", "h100=8"},
        {"nvidia-l4", "l4=1"},
        {"gpu:l4-2", "l4=2"},
        {"gpu-nvidia-a100-80gbx2", "a100-80gb=2"},
        {"a100-80gbx16", "a100-80gb=16"},
        {"t4:spot", "t4=1,capacity=spot"},
        {"CPU", "cpu"},
    });
}

TEST(one_large_host_differs_from_two_usual_ones) {
    check_spellings({
        {"v5litepod-8", "v5e=2x4,machine=ct5lp-hightpu-8t"},
        {"v5e-2x4", "v5e=2x4,machine=ct5lp-hightpu-8t"},
        {"v5e=2x4", "v5e=2x4"},
        {"v5e-8,machine=ct5lp-hightpu-4t", "v5e=2x4"},
        {"v6e-8,machine=CT6E-standard-8t", "v6e=2x4,machine=ct6e-standard-8t"},
    });
}

TEST(keys_come_in_one_order_without_their_defaults) {
    check_spellings({
        {"NUMA=1,Capacity=Flex-Start,slices=2,twisted=YES,v4-256",
         "v4=4x4x8,twisted=yes,slices=2,capacity=flex-start,numa=1"},
        {"v5p,slices=1,twisted=no,numa=auto", "v5p"},
        {"a100,numa=off,capacity=on-demand", "a100=1,capacity=on-demand,numa=off"},
    });
}

TEST(googles_other_names_for_a_family_are_understood) {
    check_spellings({
        {"v7x-8", "tpu7x=2x2x1"},
        {"Ironwood", "tpu7x"},
        {"tpu-v7x=4x4x4", "tpu7x=4x4x4"},
        {"trillium", "v6e"},
        {"trillium-16", "v6e=4x4"},
    });
}

TEST(any_name_can_be_written_as_a_pair) {
    check_spellings({
        {"accelerator=v5p-32", "v5p=2x2x4"},
        {"slices=2,Accelerator=V6E-16", "v6e=4x4,slices=2"},
        {"accelerator=a100x4:spot", "a100=4,capacity=spot"},
        {"accelerator=cpu", "cpu"},
    });
    check_refusals({
        {"accelerator=", "needs a value"},
        {"accelerator=b900", "not a known TPU or GPU"},
        {"accelerator=v5p,a100", "hardware twice"},
    });
}

TEST(the_sites_pairs_pass_through_untouched) {
    check_spellings({
        {"OCS=On,v5p-8,ranks=8,ranks=9", "v5p=2x2x1,OCS=On,ranks=8,ranks=9"},
        {"mask=0x10,a=b=c|d", "mask=0x10,a=b=c|d"},
        {"mesh2=2x2,v5p", "v5p,mesh2=2x2"},
        {"", ""},
    });
    check(std::holds_alternative<std::monostate>(value_of(request("ocs=on,ranks=8")).hardware));
}

TEST(any_other_key_is_refused_with_what_was_probably_meant) {
    check_refusals({
        {"b900=8", "b900 is not a known TPU or GPU"},
        {"h10=8", "; try h100=8"},
        {"v6e-16,num_slices=2", "write slices=2"},
        {"v6e-16,slice=2", "write slices=2"},
        {"chips=16,v5p", "write v5p=2x2x4"},
        {"v5p,cores=32", "write v5p-32"},
        {"v5p,chips=3", "v5p=2x2x1"},
        {"v6e,topology=4x4", "write v6e=4x4"},
        {"a100,gpus=4", "write a100=4"},
        {"v5p,hosts=4", "-N 4"},
        {"spot=true", "write capacity=spot"},
        {"v5p,preemptible=yes", "write capacity=spot"},
        {"v5p,spot=false", "write capacity=on-demand"},
        {"v5p,Capcity=spot", "write capacity=spot"},
        {"v5p,provisioning-model=flex-start", "write capacity=flex-start"},
        {"v5p,twist=yes", "write twisted=yes"},
        {"v6e,machine_type=ct6e-standard-8t", "write machine=ct6e-standard-8t"},
        {"accelerator-type=v5p-8", "write accelerator=v5p-8"},
        {"tpu=v5p-8", "write accelerator=v5p-8"},
        {"gpu=4", "a100=4"},
        {"v5p,rank=8", "write ranks=8"},
        {"v5p,team=red", "LayoutKeys"},
    });
}

TEST(a_max_cost_is_an_amount_in_cents) {
    check_equal(value_of(request("v5p,Max-Cost=12.5")).text(), "v5p,max-cost=12.50");
    for (const char* amount : {"0", "0.001", "$5", "-1", "1e3", "inf"}) {
        check_contains(error_of(request(fmt::format("v5p,max-cost={}", amount))),
                       "such as max-cost=250");
    }
}

TEST(a_range_and_its_times_have_one_spelling) {
    for (const auto& [typed, resolved] : {
             std::pair("STALL=1:00:00,v5p=2x2x2,Slices=1-8,grow=5",
                       "v5p=2x2x2,slices=1-8,grow=5:00,stall=60:00"),
             {"v5p=2x2x2,slices=2-2,stall=0", "v5p=2x2x2,slices=2,stall=off"},
             {"v5p=2x2x2|v6e=4x4,slices=2-3,grow=INFINITE",
              "v5p=2x2x2|v6e=4x4,slices=2-3,grow=off"},
             {"l4x1,grow=0", "l4=1,grow=0:00"},
         }) {
        check_equal(value_of(parse_user_layout(typed, {})).text(), resolved);
        check_equal(value_of(parse_layout(resolved)).text(), resolved);
    }
    check_equal(layout_of_run("v5p=2x2x2,slices=1-8,grow=5:00,numa=off", 3),
                "v5p=2x2x2,slices=3,numa=off");
}

TEST(a_bad_range_or_time_is_refused_with_the_way_out) {
    for (const auto& [typed, advice] : {
             std::pair("v5p,slices=8-2", "write slices=2-8"),
             {"v5p,slices=0-2", "such as slices=2-8"},
             {"v5p,slices=2-", "such as slices=2-8"},
             {"v5p,slices=1-2-3", "such as slices=2-8"},
             {"v5p=2x2x1,slices=2-257", "slices=256"},
             {"v3,slices=1-2", "v3 has no multislice"},
             {"l4,slices=1-2", "ask for more nodes with -N"},
             {"v5p,slices=2,grow=5", "grow= needs a range"},
             {"v5p,slices=2-3,grow=5m", "such as grow=30:00"},
             {"v5p,stall=soon", "such as stall=20:00"},
         }) {
        check_contains(error_of(parse_user_layout(typed, {})), advice);
    }
}

TEST(a_stored_layout_keeps_whatever_pairs_it_was_admitted_with) {
    for (const char* text : {"v6e=4x4,num_slices=2", "v5p=2x2x1,accelerator=v6e,team=a|b",
                             "a100=4,b900=8,trillium=yes", "cpu,spot=true"}) {
        check_equal(value_of(parse_layout(text)).text(), text);
    }
}

TEST(a_scripts_lines_are_read_as_sbatch_reads_them) {
    for (const auto& [script, layouts] :
         Cases{{"#!/bin/sh\n\n# note\n#SBATCH -t 5 --layout=v5p\ntrue", "v5p"},
               {"#SBATCH --layout 'v6e-8,slices=2' # --layout=cpu\r\n", "v6e-8,slices=2"},
               {"#SBATCH --layout=cpu\n#SBATCH\t--lay=\"v5p\"", "v5p"},
               {"#SBATCH -J 'a --layout=v5p'\n##SBATCH --layout=v5p", ""},
               {"#SBATCH --comment=layout=v5p\n#SBATCH --comment other", "v5p"},
               {"true\n#SBATCH --layout=v5p", ""},
               {"#SBATCH -n1\n#SBATCH hetjob\n#SBATCH --layout=v5p", ";v5p"}}) {
        check_equal(join(layouts_in_script(script, "#SBATCH"), ";"), layouts);
    }
}

TEST(notes_tell_of_kinetic_and_of_googles_limits) {
    for (const auto& [typed, note] : Cases{{"v5p-8", "in Kinetic it means 8 chips"},
                                           {"v4-64", "v4=4x4x4"},
                                           {"v3-2048", "more than any slice has"},
                                           {"v4-4", "Google calls this slice v4-8"},
                                           {"v3-16", "Google calls this slice v3-32"},
                                           {"a100-80gbx16", "2 hosts"},
                                           {"h100x4", "only as spot"},
                                           {"p100", "2026-09-15"}}) {
        check_contains(join(value_of(parse_layout(typed)).notes, "\n"), note);
    }
    for (const auto* plain : {"v5p=2x2x1", "v5p-64", "v6e-8", "v3-8", "tpu7x-8", "h100x8"}) {
        check(value_of(parse_layout(plain)).notes.empty(), plain);
    }
}

TEST(a_bad_shape_or_size_is_refused_with_the_nearest_good_one) {
    check_refusals({
        {"v5p=2x2x3", "; try v5p=2x2x2 or v5p=2x2x4"},
        {"v5p=4x4x6", "multiple of 4; try v5p=4x4x4 or v5p=4x4x8"},
        {"v5p=16x4x4", "must not decrease; try v5p=4x4x16"},
        {"v6e=4x2", "must not decrease; try v6e=2x4"},
        {"v4=1x2x2", "; try v4=2x2x1"},
        {"v5p=4x4", "has 3 axes; try v5p=2x2x4"},
        {"v6e=16x32", "largest v6e slice has 256; try v6e=16x16"},
        {"v5p=32", "; try v5p=2x2x4"},
        {"v5p=", "two or three numbers"},
        {"v5p-96", "; try v5p-64 or v5p-128"},
        {"v5p-4", "; try v5p-8"},
        {"v5p-9", "; try v5p-8 or v5p-16"},
        {"v5p-08", "leading zero"},
        {"v5e-512", "; try v5litepod-256"},
        {"h100x3", "1, 2, 4 or 8; try h100=4"},
        {"t4=8", "; try t4=4"},
        {"a100=2x2", "counts of"},
    });
}

TEST(unknown_hardware_is_refused) {
    check_refusals({
        {"7x=2x2x2", "; try tpu7x=2x2x2"},
        {"v5q-32", "not a known TPU or GPU; try v5"},
        {"h101x8", "; try h100x8"},
        {"mesh=2x2", "mesh is not a key"},
        {"v7=2x2x2", "; try tpu7x=2x2x2"},
        {"v7-8", "; try tpu7x-8"},
        {"v6-8", "; try v6e-8"},
        {"tpuv5p-8", "; try v5p-8"},
        {"v5lite-16", "; try v5e-16"},
        {"v6e_16", "; try v6e-16"},
        {"trilium", "; try trillium"},
        {"gpu:a100:4", "; try a100=4"},
        {"v8-8", "name cpu or one of"},
        {"tpu-a100", "; try a100"},
        {"ct5p-hightpu-4t", "a machine type, not a layout; try v5p=2x2x1"},
        {"t6e-standard-8t", "; try v6e=2x4,machine=ct6e-standard-8t"},
        {"gpu:4", "which type; name gb300"},
        {"tpu", "which type; name v3"},
        {"cpu:8", "--cpus-per-task"},
    });
}

TEST(keys_must_suit_the_hardware) {
    check_refusals({
        {"v5p,slices=0", "not a number of slices"},
        {"v5p,slices=4294967296", "not a number of slices"},
        {"v5p,slices=257", "at most 256 slices"},
        {"v3,slices=2", "no multislice"},
        {"a100,slices=2", "only for TPUs"},
        {"cpu,twisted=yes", "only for TPUs"},
        {"l4,machine=g2-standard-8", "only for TPUs"},
        {"v5p,capacity=cheap", "on-demand, spot, reservation or flex-start"},
        {"v5p,twisted=maybe", "yes or no"},
        {"v6e,twisted=yes", "no twisted torus"},
        {"tpu7x=4x4x8,twisted=yes", "no twisted torus"},
        {"v5p=2x2x4,twisted=yes", "; try v5p=4x4x8,twisted=yes"},
        {"v5p,numa=-1", "auto, off"},
        {"v6e=2x2,numa=1", "has 1 NUMA node"},
        {"v6e=4x4,machine=ct6e-standard-8t", "made of ct6e-standard-4t"},
        {"v6e,machine=ct5p-hightpu-4t", "not a v6e machine type"},
        {"v6e,machine=big", "not a known machine type"},
        {"slices=2", "needs hardware"},
    });
}

TEST(malformed_text_is_refused) {
    check_refusals({
        {"v5p,", "empty"},
        {",v5p", "empty"},
        {"=2x2x2", "no key"},
        {"v5p,ocs=", "no value"},
        {"v5p,twisted", "twisted=yes"},
        {"v5p,spot", "capacity=spot"},
        {"v5p,slices=2,SLICES=2", "slices is given twice"},
        {"v5p:spot,capacity=spot", "capacity is given twice"},
        {"v5p=2x2x2,v6e=2x2", "hardware twice"},
        {"cpu,a100", "hardware twice"},
        {"v5p-16;slices=2", "semicolon"},
        {"v5p, slices=2", "whitespace"},
        {"v5p\n", "control character"},
        {"v5p,a=\x1b[2J", "control character"},
        {"v5p,a=\x7f", "control character"},
        {std::string_view("v5p\0x", 5), "control character"},
    });
}

TEST(a_layout_has_at_most_1024_bytes_as_typed_and_as_resolved) {
    const auto padded = [](std::string text, std::size_t bytes) {
        text.resize(bytes, 'a');
        return parse_layout(text);
    };
    check_equal(value_of(padded("v5p=2x2x4,pad=", 1024)).text().size(), 1024);
    check_contains(error_of(padded("v5p=2x2x4,pad=", 1025)), "the limit is 1024");
    check_contains(error_of(padded("v5p-32,pad=", 1024)), "spelt out it has 1027 bytes");
    check(error_of(padded("", 1 << 20)).size() < 200, "the refusal repeats the whole text");
}

TEST(every_slice_spec_survives_a_round_trip) {
    for (const auto& family : tpu_families()) {
        for (const auto& shape : legal_shapes(family)) {
            for (const MachineType* machine : machines_for(family, shape)) {
                const SliceSpec type{&family, shape, machine, can_twist(family, shape)};
                const auto layout = value_of(parse_layout(type.text()));
                check(std::get<TpuLayout>(layout.hardware).type == type, type.text());
            }
        }
    }
}

TEST(any_text_round_trips_or_is_refused_with_legal_suggestions) {
    std::mt19937 random(1);
    int accepted = 0;
    int suggested = 0;
    for (int round = 0; round < 4000; ++round) {
        const auto layout = request(random_layout(random));
        if (layout) {
            ++accepted;
            check_round_trip(*layout);
            if (const auto resolved = resolve(*layout)) {
                check_round_trip(*resolved);
            }
            continue;
        }
        const std::string& message = layout.error().message;
        check_equal(printable(message), message);
        for (const auto& suggestion : suggestions_in(message)) {
            ++suggested;
            check(request(suggestion).has_value(), message);
        }
    }
    check(accepted > 200 && suggested > 200, "the generator misses one side or the other");
}
