#include "base/host_list.hpp"

#include "base/text.hpp"

namespace slices {
namespace {

using Names = std::vector<std::string>;

/// As in DNS. It also bounds the memory that a short list can be made to take.
constexpr std::size_t longest_host_name = 253;

/// Each of `stems` with each number of `ranges`, such as "0-3,07", after it.
std::optional<Names> numbered(const Names& stems, std::string_view ranges) {
    Names names;
    if (ranges.empty()) {
        return std::nullopt;
    }
    for (const auto& stem : stems) {
        for (const auto range : split(ranges, ',')) {
            const auto low_text = range.substr(0, range.find('-'));
            const auto low = parse_number(low_text);
            const auto high = parse_number(range.substr(range.find('-') + 1));
            if (!low || !high || *low > *high || names.size() + (*high - *low) >= max_nodes ||
                stem.size() + low_text.size() > longest_host_name) {
                return std::nullopt;
            }
            for (std::uint64_t number = *low; number <= *high; ++number) {
                names.push_back(fmt::format("{}{:0{}}", stem, number, low_text.size()));
            }
        }
    }
    return names;
}

/// Takes one expression, such as "rack[1-2]n[0-3]", from the front of `rest`.
std::optional<Names> take_expression(std::string_view& rest) {
    std::optional<Names> names = Names{""};
    while (names && !rest.empty() && rest.front() != ',') {
        if (rest.front() == '[') {
            const auto close = rest.find(']');
            if (close == std::string_view::npos) {
                return std::nullopt;
            }
            names = numbered(*names, rest.substr(1, close - 1));
            rest.remove_prefix(close + 1);
        } else {
            const auto literal = rest.substr(0, rest.find_first_of("[,"));
            for (auto& name : *names) {
                if (name.size() + literal.size() > longest_host_name) {
                    return std::nullopt;
                }
                name += literal;
            }
            rest.remove_prefix(literal.size());
        }
    }
    return names;
}

} // namespace

Result<Names> expand_host_list(std::string_view text) {
    Names all;
    for (std::string_view rest = text; !rest.empty();) {
        if (rest.front() == ',') {
            rest.remove_prefix(1);
            continue;
        }
        const auto names = take_expression(rest);
        if (!names || all.size() + names->size() > max_nodes) {
            return refuse("this is not a list of at most {} hosts; write one like node[0-3]",
                          max_nodes);
        }
        all.insert(all.end(), names->begin(), names->end());
    }
    return all;
}

} // namespace slices
