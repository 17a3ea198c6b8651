#include "json/json.hpp"
#include "unit.hpp"

using namespace slices;
using namespace unit;

TEST(json_text_stays_text) {
    const std::string awkward = "a \"quote\", a \\ and\na line";
    const auto json = value_of(Json::parse(Json::object({{"k", awkward}}).compact()));
    check_equal(json["k"].text(), awkward);
}

TEST(json_repairs_bytes_that_are_not_utf8) {
    check_equal(Json("é\xff!").text(), "é\uFFFD!");
}

TEST(json_reads_what_is_missing_as_empty) {
    const auto json = value_of(Json::parse(R"({"a": 3})"));
    check_equal(json["a"].integer(), 3);
    check(json["a"]["b"]["c"].is_null());
    check(json["items"].elements().empty());
}

TEST(json_writes_an_empty_optional_as_null) {
    check_equal(Json::array({std::optional<int>(), 1, true}).compact(), "[null,1,true]");
}
