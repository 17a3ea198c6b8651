#include "config/prices.hpp"

#include "base/text.hpp"
#include "config/values.hpp"

#include <algorithm>

namespace slices {
namespace {

Result<Prices::Scope> parse_scope(std::string_view text) {
    const auto slash = text.find('/');
    // A zone's name has a digit in it, and no kind of capacity has.
    if (slash == std::string_view::npos &&
        text.find_first_of("0123456789") != std::string_view::npos) {
        return Prices::Scope{lower(text), std::nullopt};
    }
    const std::string zone =
        slash != std::string_view::npos ? lower(trim(text.substr(0, slash))) : "";
    return parse_capacity(trim(text.substr(slash + 1))).map([&](Capacity kind) {
        return Prices::Scope{zone, kind};
    });
}

} // namespace

Result<Prices> Prices::parse(std::string_view text) {
    const auto items = parse_list(text);
    if (!items) {
        return pass_on(items);
    }
    Prices prices;
    for (const std::string& item : *items) {
        const std::string_view whole = item;
        const auto equals = whole.find('=');
        const bool is_general = equals == std::string_view::npos;
        const auto price = parse_decimal(trim(whole.substr(equals + 1)));
        // A later number by itself is what a decimal comma leaves.
        if (!price || (is_general && !prices.by_scope.empty())) {
            return refuse("write a number with a decimal point and no currency, such as 4.20, or "
                          "one for each kind of capacity, such as spot=1.30,on-demand=4.20");
        }
        const auto scope = is_general ? Scope() : parse_scope(trim(whole.substr(0, equals)));
        if (!scope) {
            return pass_on(scope);
        }
        if (!prices.by_scope.emplace(*scope, *price).second) {
            return refuse("{} is listed twice; remove one",
                          printable(trim(whole.substr(0, equals))));
        }
    }
    return prices;
}

std::optional<double> Prices::of(const std::string& zone, Capacity capacity) const {
    for (const Scope& scope : {Scope{zone, capacity}, {zone, std::nullopt}, {"", capacity}, {}}) {
        if (const auto found = by_scope.find(scope); found != by_scope.end()) {
            return found->second;
        }
    }
    return std::nullopt;
}

} // namespace slices
