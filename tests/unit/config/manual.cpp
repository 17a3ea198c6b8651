// Keeps slices.conf(5) true.
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "config/keys.hpp"
#include "fixtures.hpp"

using namespace slices;
using namespace unit;

namespace {

struct Entry {
    std::string key;
    unsigned scopes = 0; ///< As the heading above it says.
    std::string text;
};

std::string manual() {
    return value_of(read_text_file(SOURCE_ROOT "/man/slices.conf.5.scd", 100000));
}

std::vector<Entry> entries() {
    const std::map<std::string_view, unsigned> headings{
        {"# GLOBAL KEYS", global_scope},  {"# VM KEYS", all_scopes},
        {"# LOGIN SETS", login_scope},    {"# NODE SETS", node_scope},
        {"# PARTITION KEYS", node_scope}, {"# BUDGETS", budget_scope}};
    const std::string page = manual();
    std::vector<Entry> found;
    unsigned scopes = 0;
    for (const auto line : split(page, '\n')) {
        if (line.starts_with("# ")) {
            scopes = headings.contains(line) ? headings.at(line) : 0;
        } else if (scopes != 0 && line.starts_with('*') && line.find("*=") != line.npos) {
            found.push_back({std::string(line.substr(1, line.find("*=") - 1)), scopes});
        } else if (scopes != 0 && line.starts_with('\t')) {
            found.back().text += fmt::format(" {}", trim(line));
        }
    }
    return found;
}

std::string between(std::string_view text, std::string_view before, std::string_view after) {
    text.remove_prefix(text.find(before) + before.size());
    return std::string(text.substr(0, text.find(after)));
}

/// A valid file, with `setting` added where a key of these scopes may stand.
Config with(std::string_view setting, unsigned scopes) {
    const auto place = scopes == all_scopes ? global_scope : static_cast<Scope>(scopes);
    const auto in = [&](Scope scope) { return scope == place ? setting : ""; };
    return value_of(parse_config(fmt::format("Project=p {}\n"
                                             "LoginSet=l Zones=us-east5-a {}\n"
                                             "NodeSet=n Type=v5p Hosts=4 Zones=us-east5-a {}\n",
                                             in(global_scope), in(login_scope), in(node_scope)),
                                 "slices.conf"));
}

} // namespace

TEST(the_manual_has_each_key_under_the_right_heading_and_no_other) {
    std::map<std::string, unsigned> documented;
    for (const Entry& entry : entries()) {
        documented[entry.key] |= entry.scopes;
    }
    for (const Key& key : config_keys()) {
        check(documented[std::string(key.name)] == key.scopes, key.name);
    }
    check_equal(documented.size(), config_keys().size());
}

TEST(writing_a_documented_default_changes_nothing) {
    int tried = 0;
    for (const Entry& entry : entries()) {
        if (entry.text.find("Default: *") != std::string::npos) {
            const auto setting = entry.key + '=' + between(entry.text, "Default: *", "*");
            check(with(setting, entry.scopes) == with("", entry.scopes), setting);
            ++tried;
        }
    }
    check(tried >= 14, "some defaults have gone from the manual");
}

TEST(the_manuals_example_is_valid) {
    std::string example = between(between(manual(), "# EXAMPLE", "# FILES"), "```", "```");
    for (auto at = example.find("\\\\"); at != std::string::npos; at = example.find("\\\\")) {
        example.erase(at, 1);
    }
    check_equal(value_of(parse_config(example, "example")).node_sets.size(), 2);
}
