// Cluster Director's rules for pairing TPUs with login nodes.
#pragma once

#include "config/section.hpp"

namespace slices {

/// Blames each set that breaks them. The sections are those of the sets of `config`, in order.
void check_pairing(const Config& config, const Section& global, std::span<Section> login_sections,
                   std::span<Section> node_sections);

} // namespace slices
