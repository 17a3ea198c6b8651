#include "base/text.hpp"
#include "unit.hpp"

using namespace slices;
using namespace unit;

TEST(split_keeps_empty_pieces) {
    check(split("a,,b,", ',') == std::vector<std::string_view>{"a", "", "b", ""});
    check(split("", ',').empty());
}

TEST(numbers_are_digits_that_fit) {
    check_equal(*parse_number("4294967295"), 4294967295U);
    for (const char* text : {"", "-1", "+1", "1 ", "0x1", "4294967296"}) {
        check(!parse_number(text), text);
    }
}

TEST(closest_finds_misspellings_only) {
    const std::vector<std::string> keys{"Hosts", "Zones", "KeepWarm"};
    check_equal(*closest("hsots", keys), "Hosts");
    check_equal(*closest("KEEP_WARM", keys), "KeepWarm");
    check(!closest("ocs", keys));
}

TEST(choices_read_as_a_sentence) {
    check_equal(either({"a"}), "a");
    check_equal(either({"a", "b", "c"}), "a, b or c");
}

TEST(printable_hides_control_characters_and_keeps_the_rest) {
    check_equal(printable("é\n\x1b[0m"), "é\\x0a\\x1b[0m");
}
