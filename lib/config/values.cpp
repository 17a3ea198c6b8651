#include "config/values.hpp"

#include "base/syntax.hpp"
#include "base/text.hpp"
#include "config/config.hpp"

#include <algorithm>
#include <array>

namespace slices {
namespace {

constexpr std::size_t max_list_items = 1000;

bool is_letter(char c) {
    return c >= 'a' && c <= 'z';
}

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/// "us-east5"
bool is_region(std::string_view text) {
    return is_resource_name(text) && text.find('-') != std::string_view::npos &&
           is_digit(text.back()) && is_letter(text[text.rfind('-') + 1]);
}

std::string_view zone_suffix(std::string_view zone) {
    return zone.substr(zone.rfind('-') + 1);
}

Result<> check_zone(std::string_view zone) {
    if (is_region(zone)) {
        return refuse("{0} is a region; name one of its zones, such as {0}-a", zone);
    }
    if (!is_resource_name(zone) || !is_region(region_of(zone)) || !is_letter(zone.back()) ||
        (zone_suffix(zone).size() > 1 && !is_ai_zone(zone))) {
        return refuse("{} is not a zone; write one like us-east5-a", excerpt(zone));
    }
    return {};
}

} // namespace

Result<std::uint32_t> parse_count(std::string_view text, std::uint32_t least, std::uint32_t most) {
    const auto number = parse_number(text);
    if (!number || *number < least || *number > most) {
        return refuse("write a whole number from {} to {}", least, most);
    }
    return *number;
}

Result<bool> parse_yes_no(std::string_view text) {
    const std::string word = lower(text);
    if (word == "yes" || word == "true" || word == "on" || word == "1") {
        return true;
    }
    if (word == "no" || word == "false" || word == "off" || word == "0") {
        return false;
    }
    return refuse("write yes or no");
}

Result<std::uint32_t> parse_gigabytes(std::string_view text, std::uint32_t least,
                                      std::uint32_t most) {
    const auto unit = lower(text.substr(text.find_last_of("0123456789") + 1));
    if (unit == "g" || unit == "gb" || unit == "gib") {
        text.remove_suffix(unit.size());
    }
    return parse_count(text, least, most);
}

Result<std::string> parse_choice(std::string_view text, const std::vector<std::string>& choices) {
    const auto found = std::ranges::find(choices, lower(text), lower);
    if (found == choices.end()) {
        return refuse("write {}", either(choices));
    }
    return *found;
}

Result<std::vector<std::string>> parse_list(std::string_view text) {
    const auto pieces = split(text, ',');
    if (pieces.empty() || pieces.size() > max_list_items) {
        return refuse("list from 1 to {} items, with commas between", max_list_items);
    }
    std::vector<std::string> items;
    for (const auto piece : pieces) {
        const auto item = trim(piece);
        if (item.empty()) {
            return refuse("the list has an empty item; remove the extra comma");
        }
        if (std::ranges::find(items, item) != items.end()) {
            return refuse("{} is listed twice; remove one", excerpt(item));
        }
        items.emplace_back(item);
    }
    return items;
}

bool is_made_of(std::string_view text, std::string_view others) {
    return !text.empty() && std::ranges::all_of(text, [&](char c) {
        return is_letter(c) || is_digit(c) || others.find(c) != std::string_view::npos;
    });
}

bool is_resource_name(std::string_view text) {
    return is_made_of(text, "-") && text.size() <= max_name_length && is_letter(text.front()) &&
           text.back() != '-';
}

Result<std::string> parse_set_name(std::string_view text) {
    // Leaves room for a short cluster name and an index.
    constexpr std::size_t longest = 50;
    if (!is_resource_name(text) || text.size() > longest) {
        return refuse("this cannot be part of a VM's name; use up to {} lower-case letters, digits "
                      "and hyphens, with a letter first and no hyphen last",
                      longest);
    }
    return std::string(text);
}

Result<std::string> parse_project(std::string_view text) {
    // Old projects have ids such as example.com:name.
    if (!is_made_of(text, "-.:") || text.size() > 100 || text.front() == '.') {
        return refuse("this is not a project id; use the id, such as my-project-123, and not the "
                      "project's display name");
    }
    return std::string(text);
}

Result<std::string> parse_service_account(std::string_view text) {
    std::string account = lower(text);
    const auto parts = split(account, '@');
    const bool is_address =
        parts.size() == 2 && is_made_of(parts[0], "-._") && is_made_of(parts[1], "-.");
    if (!is_address && account != "default") {
        return refuse("write the account's address, such as NAME@PROJECT.iam.gserviceaccount.com");
    }
    return account;
}

Result<std::map<std::string, std::string>> parse_labels(std::string_view text) {
    const auto items = parse_list(text);
    if (!items) {
        return pass_on(items);
    }
    const auto fits = [](std::string_view part) {
        return is_made_of(part, "-_") && part.size() <= max_name_length;
    };
    std::map<std::string, std::string> labels;
    for (const std::string_view item : *items) {
        const auto pair = split(item, '=');
        if (pair.size() != 2 || !fits(pair[0]) || !is_letter(pair[0].front()) ||
            !(pair[1].empty() || fits(pair[1]))) {
            return refuse("{} is not a label; write NAME=VALUE, each of up to {} lower-case "
                          "letters, digits, - and _, and start NAME with a letter",
                          excerpt(item), max_name_length);
        }
        if (pair[0].starts_with("slurm-slices")) {
            return refuse("labels like {} mark the cluster's VMs; choose another name", pair[0]);
        }
        if (!labels.emplace(pair[0], pair[1]).second) {
            return refuse("the label {} is given twice; remove one", pair[0]);
        }
    }
    return labels;
}

Result<std::string> parse_resource(std::string_view text, std::string_view collection) {
    if (const auto path = text.find("/projects/");
        text.starts_with("https://") && path != std::string_view::npos) {
        text.remove_prefix(path + 1);
    }
    const auto parts = split(text, '/');
    const bool is_path =
        std::ranges::all_of(
            parts, [](std::string_view part) { return parse_project(part).has_value(); }) &&
        text.find(fmt::format("/{}/", collection)) != std::string_view::npos;
    if (!is_resource_name(text) && !is_path) {
        return refuse("write a name of lower-case letters, digits and hyphens, or a path such as "
                      "projects/PROJECT/.../{}/NAME",
                      collection);
    }
    return std::string(text);
}

Result<std::vector<std::string>> parse_reservations(std::string_view text) {
    auto list = parse_list(text);
    if (!list) {
        return list;
    }
    for (std::string& item : *list) {
        const std::string path = parse_resource(item, "reservations").value_or("");
        auto parts = split(path, '/');
        if (parts.size() > 4 && parts[2] == "zones") {
            parts.erase(parts.begin() + 2, parts.begin() + 4);
        }
        if (parts.size() != 1 &&
            (parts.size() < 4 || parts[0] != "projects" || parts[2] != "reservations")) {
            return refuse("write the reservation's name, or projects/OWNER/reservations/NAME for "
                          "one that another project shares");
        }
        item = join({parts.begin(), parts.end()}, "/");
    }
    return list;
}

std::string network_path(std::string_view project, std::string_view network) {
    if (network.starts_with("projects/")) {
        return std::string(network);
    }
    return fmt::format("projects/{}/global/networks/{}", project,
                       network.substr(network.rfind('/') + 1));
}

Result<std::vector<std::string>> parse_zones(std::string_view text) {
    auto zones = parse_list(lower(text));
    if (zones) {
        for (const auto& zone : *zones) {
            if (const auto checked = check_zone(zone); !checked) {
                return pass_on(checked);
            }
        }
    }
    return zones;
}

std::string_view region_of(std::string_view zone) {
    return zone.substr(0, zone.rfind('-'));
}

bool is_ai_zone(std::string_view zone) {
    const auto suffix = zone_suffix(zone);
    return suffix.size() > 2 && suffix.starts_with("ai") && is_digit(suffix[2]);
}

} // namespace slices
