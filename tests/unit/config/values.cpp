#include "config/values.hpp"

#include "config/config.hpp"
#include "unit.hpp"

using namespace slices;
using namespace unit;

TEST(times_are_read_as_slurm_reads_them) {
    for (const auto& [text, seconds] : std::map<std::string, int>{{"0", 0},
                                                                  {"10", 600},
                                                                  {"10:00", 600},
                                                                  {"0:05", 5},
                                                                  {"90:90", 5490},
                                                                  {"1:02:03", 3723},
                                                                  {"2-0", 172800},
                                                                  {"1-2", 93600},
                                                                  {"1-2:03", 93780},
                                                                  {"1-2:03:04", 93784}}) {
        check_equal(value_of(parse_time(text)).count(), seconds);
    }
    for (const auto* text : {"INFINITE", "unlimited", "-1"}) {
        check(value_of(parse_time(text)) == forever, text);
    }
}

TEST(other_spellings_of_time_are_refused) {
    for (const auto* text : {"", "10m", "1.5", "-5", "1-", ":30", "1:", "1:2:3:4", "1-2-3", "+1"}) {
        check_contains(error_of(parse_time(text)), "this is not a time");
    }
    check_contains(error_of(parse_time("4294967295-0")), "over 10000 days");
}

TEST(zones_are_told_from_regions_and_typos) {
    check_equal(value_of(parse_zones("US-East5-A, us-central1-ai1a,europe-west10-b")).size(), 3);
    check_contains(error_of(parse_zones("us-east5")), "such as us-east5-a");
    for (const auto* text : {"a", "us-east-a", "us-east5a", "us-east5-ab", "us-east-1", "east5-a",
                             "us_east5_a", "us-east5-", "us-east5-a/x"}) {
        check_contains(error_of(parse_zones(text)), "is not a zone");
    }
    check_contains(error_of(parse_zones("us-east5-a,US-EAST5-A")), "listed twice");
    check_contains(error_of(parse_zones("us-east5-a,")), "extra comma");
    check(is_ai_zone("us-south1-ai1b") && !is_ai_zone("us-south1-a"));
}

TEST(a_resource_is_a_name_a_path_or_a_url) {
    const std::string path = "projects/host/global/networks/shared";
    check_equal(value_of(parse_resource("shared", "networks")), "shared");
    check_equal(value_of(parse_resource(path, "networks")), path);
    check_equal(value_of(parse_resource("https://example.com/compute/v1/" + path, "networks")),
                path);
    for (const auto* text : {"Shared", "a?b", "global/images/x", "global/networks/../x",
                             "global/networks/", "/networks/x"}) {
        check_contains(error_of(parse_resource(text, "networks")), "networks/NAME");
    }
}

TEST(a_disk_size_may_name_its_unit) {
    for (const auto* text : {"200", "200G", "200gb", "200GiB"}) {
        check_equal(value_of(parse_gigabytes(text, 10, 1000)), 200);
    }
    for (const auto* text : {"200T", "GB", "5"}) {
        check_contains(error_of(parse_gigabytes(text, 10, 1000)), "from 10 to 1000");
    }
}
