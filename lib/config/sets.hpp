// The rules that the keys of one set must keep together.
#pragma once

#include "config/section.hpp"

namespace slices {

/// Each blames in `section` what is wrong. The set is fit for use only if nothing was.
NodeSet finish_node_set(Section& section, const Section& global);
LoginSet finish_login_set(Section& section, const Section& global);

/// Blames a set that lists an AI zone. `what` is the plural of what the set holds.
void refuse_ai_zones(Section& section, std::string_view what);

bool needs_tpu_api(const NodeSet& set);
/// How a refusal starts that is due to that API.
std::string made_by_tpu_api(const NodeSet& set);

} // namespace slices
