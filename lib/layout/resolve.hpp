// What parsing and resolving have in common. Private to this folder.
#pragma once

#include "layout/layout.hpp"

namespace slices {

/// Checks that the keys of a layout suit its hardware, and works machine= and twisted= into the
/// slice's type if it has one. Doing so again changes nothing.
Result<Layout> apply_keys(Layout layout);

/// Puts "layout TEXT: " before the cause of a refusal.
Result<Layout> about(std::string_view text, Result<Layout> result);

} // namespace slices
