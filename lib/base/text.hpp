#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slices {

/// A view of a C string, which is empty for a null pointer.
inline std::string_view text_of(const char* text) {
    return text != nullptr ? text : "";
}

/// ASCII only, whatever the locale of the process that loaded us.
std::string lower(std::string_view text);
std::string_view trim(std::string_view text);

/// Keeps empty pieces, so that callers can refuse them. An empty text has no pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// "a", "a or b", "a, b or c".
std::string either(const std::vector<std::string>& choices);

template <typename Range, typename ToText>
std::string either(const Range& choices, const ToText& to_text) {
    std::vector<std::string> texts;
    texts.reserve(choices.size());
    for (const auto& choice : choices) {
        texts.emplace_back(to_text(choice));
    }
    return either(texts);
}

/// "1 host", "4 hosts".
std::string counted(std::uint64_t count, std::string_view noun);

/// Parses decimal digits. Empty if `text` has anything else, or the value does not fit.
template <typename Unsigned = std::uint32_t>
std::optional<Unsigned> parse_number(std::string_view text);

/// Digits with at most one decimal point, whatever the locale.
std::optional<double> parse_decimal(std::string_view text);

/// The choice that `word` is probably a misspelling of, in any letter case.
std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& choices);

/// Makes untrusted text safe for one line of a terminal or log. Control characters and bytes that
/// are not UTF-8 become \xNN.
std::string printable(std::string_view text);

/// Replaces each byte that is not part of valid UTF-8 with U+FFFD.
std::string repair_utf8(std::string_view text);

} // namespace slices
