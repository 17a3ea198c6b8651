#include "config/partition_values.hpp"

#include "base/syntax.hpp"
#include "base/text.hpp"
#include "config/config.hpp"
#include "config/values.hpp"

namespace slices::partition_values {
namespace {

bool is_weight(std::string_view text) {
    if (text.find_last_of("kmgtp") + 1 == text.size() && !text.empty()) {
        text.remove_suffix(1);
    }
    return parse_decimal(text).has_value();
}

} // namespace

Value time_limit(std::string_view text) {
    return parse_time(text).map(
        [&](Seconds time) { return std::string(time == forever ? "INFINITE" : text); });
}

Value yes_or_no(std::string_view text) {
    return parse_yes_no(text).map([](bool yes) { return std::string(yes ? "YES" : "NO"); });
}

/// Slurm holds these in 16 bits, and reserves the two largest values.
Value number(std::string_view text) {
    return parse_count(text, 0, 65533).map([](std::uint32_t n) { return std::to_string(n); });
}

Value number_or_unlimited(std::string_view text) {
    return is_infinite(text) ? "UNLIMITED" : number(text);
}

Value names(std::string_view text) {
    return parse_list(text).and_then([](const std::vector<std::string>& items) -> Value {
        for (const auto& item : items) {
            if (!is_made_of(lower(item), "-_.@")) {
                return refuse("{} is not a name; use letters, digits and any of - _ . @",
                              excerpt(item));
            }
        }
        return join(items, ",");
    });
}

Value one_name(std::string_view text) {
    return split(text, ',').size() == 1 ? names(text) : refuse("write one name");
}

/// Not SUSPEND or GANG: a stopped process keeps its chips open, so no other job could use them.
Value preempt_mode(std::string_view text) {
    return parse_choice(text, {"OFF", "CANCEL", "REQUEUE"});
}

Value state(std::string_view text) {
    return parse_choice(text, {"UP", "DOWN", "DRAIN", "INACTIVE"});
}

Value billing_weights(std::string_view text) {
    return parse_list(text).and_then([](const std::vector<std::string>& items) -> Value {
        for (const auto& item : items) {
            const std::string folded = lower(item);
            const auto pair = split(folded, '=');
            if (pair.size() != 2 || !is_made_of(pair[0], "-_./:") || !is_weight(pair[1])) {
                return refuse("{} is not TRES=WEIGHT; write a list like CPU=0.1,GRES/tpu=10",
                              excerpt(item));
            }
        }
        return join(items, ",");
    });
}

} // namespace slices::partition_values
