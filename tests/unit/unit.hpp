// cmocka for C++. Its own assertions leave by longjmp, which would skip destructors, so checks
// here throw and the runner reports to cmocka once the stack has unwound.
#pragma once

#include "base/result.hpp"

#include <fmt/core.h>

#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>

namespace unit {

using Where = std::source_location;

bool add_test(const char* name, void (*body)()) noexcept;
[[noreturn]] void fail_at(const Where& where, std::string_view message);

inline void check(bool holds, std::string_view what = "the condition is false",
                  const Where& where = Where::current()) {
    if (!holds) {
        fail_at(where, what);
    }
}

template <typename Got, typename Wanted>
void check_equal(const Got& got, const Wanted& wanted, const Where& where = Where::current()) {
    if (got == static_cast<Got>(wanted)) {
        return;
    }
    if constexpr (std::is_arithmetic_v<Got> || std::is_convertible_v<Got, std::string_view>) {
        fail_at(where, fmt::format("got {}, wanted {}", got, wanted));
    }
    fail_at(where, "the values differ");
}

void check_contains(std::string_view text, std::string_view part,
                    const Where& where = Where::current());

/// The value of a result that must have one.
template <typename T>
T value_of(slices::Result<T> result, const Where& where = Where::current()) {
    if (!result) {
        fail_at(where, result.error().message);
    }
    if constexpr (!std::is_void_v<T>) {
        return std::move(*result);
    }
}

/// The message of a result that must have failed.
template <typename T>
std::string error_of(const slices::Result<T>& result, const Where& where = Where::current()) {
    if (result) {
        fail_at(where, "it succeeded");
    }
    return result.error().message;
}

} // namespace unit

#define TEST(name)                                                                                 \
    static void name();                                                                            \
    [[maybe_unused]] static const bool name##_added = unit::add_test(#name, name);                 \
    static void name()
