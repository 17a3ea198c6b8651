#include "lifecycle/set_mark.hpp"

#include "base/text.hpp"

namespace slices {
namespace {

constexpr std::string_view mark_opening = "[slices-set/1";

std::string_view mark_in(std::string_view comment) {
    const auto start = comment.find(mark_opening);
    const auto end = comment.find(']', start);
    return end == std::string_view::npos ? "" : comment.substr(start, end - start + 1);
}

} // namespace

SetMark SetMark::find_in(std::string_view comment) {
    const std::string_view mark = mark_in(comment);
    return {.is_paused = mark.find(" paused") != std::string_view::npos,
            .is_static = mark.find(" static") != std::string_view::npos};
}

std::string SetMark::put_in(std::string_view comment) const {
    std::string text(comment);
    if (const std::string_view old = mark_in(comment); !old.empty()) {
        const auto at = static_cast<std::size_t>(old.data() - comment.data());
        const std::size_t space = at > 0 && text[at - 1] == ' ' ? 1 : 0;
        text.erase(at - space, old.size() + space);
    }
    if (*this != SetMark()) {
        text.append(" ").append(mark_opening).append(is_static ? " static" : "");
        text.append(is_paused ? " paused]" : "]");
    }
    return std::string(trim(text));
}

} // namespace slices
