// One line of key=value words: the form of slice records, and of what the controller and sliced
// say to each other. It is not JSON because people read these lines in sinfo and scontrol.
#pragma once

#include "base/time.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace slices {

class Fields {
public:
    /// Never fails: words that are no pair are passed over, as readers do with unknown keys.
    static Fields parse(std::string_view line);

    /// Any text survives. An empty value is left out, since a missing one reads as empty.
    Fields& add(std::string_view key, std::string_view value);
    Fields& add(std::string_view key, std::uint64_t number);
    Fields& add(std::string_view key, Time time); ///< To the second.
    template <typename T>
    Fields& add(std::string_view key, const std::optional<T>& maybe) {
        return maybe ? add(key, *maybe) : *this;
    }

    [[nodiscard]] std::string text(std::string_view key) const;
    [[nodiscard]] std::vector<std::string> list(std::string_view key) const; ///< Split at commas.
    [[nodiscard]] std::optional<std::uint32_t> number(std::string_view key) const;
    [[nodiscard]] std::optional<Time> time(std::string_view key) const;

    /// Holds no control character and no square bracket.
    [[nodiscard]] std::string line() const;

private:
    std::vector<std::pair<std::string, std::string>> pairs_;
};

/// The first part of `text` from `opening` to a closing square bracket; empty if there is none.
std::string_view find_bracket(std::string_view text, std::string_view opening);

/// `text` without any such part, and without the space before each.
std::string without_brackets(std::string_view text, std::string_view opening);

/// "7,3" for any numbers.
std::string join_numbers(const std::vector<std::uint32_t>& numbers);

/// "0-3,8" for rising numbers.
std::string format_ranges(const std::vector<std::uint32_t>& numbers);

/// Empty unless the numbers rise and stay below a million.
std::optional<std::vector<std::uint32_t>> parse_ranges(std::string_view text);

} // namespace slices
