// The rules that the keys of one set must keep together.
#pragma once

#include "config/section.hpp"

namespace slices {

/// Each blames in `section` what is wrong. The set is fit for use only if nothing was.
NodeSet finish_node_set(Section& section, const Section& global);
LoginSet finish_login_set(Section& section);

/// What is legal in a finished set, but probably not what its author wants.
void find_doubts(const NodeSet& set, const Section& section, Mistakes& doubts);

} // namespace slices
