// What is legal in a finished set, but probably not what its author wants.
#pragma once

#include "config/section.hpp"

namespace slices {

void find_doubts(const NodeSet& set, const Section& section, Mistakes& doubts);

} // namespace slices
