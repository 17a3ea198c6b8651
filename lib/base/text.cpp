#include "base/text.hpp"

#include <fmt/core.h>

// Distributions install utfcpp in one of two places.
#if __has_include(<utf8cpp/utf8.h>)
#include <utf8cpp/utf8.h>
#else
#include <utf8.h>
#endif

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace slices {
namespace {

/// Edits needed to turn `a` into `b`, where swapping two neighbours counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::vector<std::size_t>> cost(a.size() + 1,
                                               std::vector<std::size_t>(b.size() + 1));
    for (std::size_t i = 0; i <= a.size(); ++i) {
        for (std::size_t j = 0; j <= b.size(); ++j) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const std::size_t replace = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
            cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replace});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[a.size()][b.size()];
}

/// Whether the character could end a line, control a terminal, reorder the text around it, or be
/// invisible.
bool is_unprintable(char32_t code) {
    constexpr std::array<std::pair<char32_t, char32_t>, 10> ranges{{
        {0x00, 0x1f},       // C0 controls
        {0x7f, 0x9f},       // DEL and C1 controls
        {0x61c, 0x61c},     // Arabic letter mark
        {0x200b, 0x200b},   // Zero width space
        {0x200e, 0x200f},   // Direction marks
        {0x2028, 0x202e},   // Line and paragraph separators, embeddings and overrides
        {0x2060, 0x206f},   // Invisible operators and isolates
        {0xfeff, 0xfeff},   // Byte order mark
        {0xfff9, 0xfffb},   // Annotations
        {0xe0000, 0xe007f}, // Tags
    }};
    return std::ranges::any_of(
        ranges, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

/// Passes each run of valid UTF-8 in `text` to `on_valid`, and each other byte to `on_invalid`.
void scan_utf8(std::string_view text, const auto& on_valid, const auto& on_invalid) {
    while (!text.empty()) {
        const std::string_view valid(text.begin(), utf8::find_invalid(text.begin(), text.end()));
        on_valid(valid);
        text.remove_prefix(valid.size());
        if (!text.empty()) {
            on_invalid(text.front());
            text.remove_prefix(1);
        }
    }
}

} // namespace

std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        if (c >= 'A' && c <= 'Z') {
            c = static_cast<char>(c - 'A' + 'a');
        }
    }
    return result;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n\v\f";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) {
        return {};
    }
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    if (text.empty()) {
        return pieces;
    }
    for (auto end = text.find(separator); end != std::string_view::npos;
         end = text.find(separator)) {
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
    return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
    std::string result;
    for (const auto& piece : pieces) {
        if (&piece != &pieces.front()) {
            result += separator;
        }
        result += piece;
    }
    return result;
}

std::string either(const std::vector<std::string>& choices) {
    if (choices.size() < 2) {
        return join(choices, "");
    }
    return join({choices.begin(), choices.end() - 1}, ", ") + " or " + choices.back();
}

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

template <typename Unsigned>
std::optional<Unsigned> parse_number(std::string_view text) {
    Unsigned value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc{} || stop != end) {
        return std::nullopt;
    }
    return value;
}

template std::optional<std::uint32_t> parse_number(std::string_view);
template std::optional<std::uint64_t> parse_number(std::string_view);

std::optional<double> parse_decimal(std::string_view text) {
    constexpr std::size_t most_digits = 20;
    double value = 0;
    const char* end = text.data() + text.size();
    if (text.empty() || text.size() > most_digits ||
        text.find_first_not_of("0123456789.") != std::string_view::npos ||
        std::from_chars(text.data(), end, value).ptr != end) {
        return std::nullopt;
    }
    return value;
}

std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& choices) {
    const std::string typed = lower(word);
    std::optional<std::string> best;
    std::size_t to_beat = typed.size() <= 4 ? 2 : 3;
    for (const auto& choice : choices) {
        if (typed.size() >= choice.size() + to_beat) {
            continue;
        }
        if (const auto distance = edit_distance(typed, lower(choice)); distance < to_beat) {
            to_beat = distance;
            best = choice;
        }
    }
    return best;
}

std::string printable(std::string_view text) {
    std::string result;
    result.reserve(text.size());
    const auto escape = [&](char byte) {
        result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    };
    const auto copy_printable = [&](std::string_view valid) {
        for (const char* next = valid.data(); next != valid.data() + valid.size();) {
            const char* start = next;
            const char32_t code = utf8::unchecked::next(next);
            if ((code >= ' ' && code <= '~') || !is_unprintable(code)) {
                result += std::string_view(start, next);
            } else {
                std::for_each(start, next, escape);
            }
        }
    };
    scan_utf8(text, copy_printable, escape);
    return result;
}

std::string repair_utf8(std::string_view text) {
    std::string result;
    scan_utf8(
        text, [&](std::string_view valid) { result += valid; }, [&](char) { result += "\uFFFD"; });
    return result;
}

} // namespace slices
