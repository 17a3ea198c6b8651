// The catalog of this process. At its first use it takes in the site's file, if that can be read.
//
// An entry is never freed or moved, and a name keeps its entry through every change, so pointers
// stay valid and equal. slurmctld changes it only under its write locks.
#pragma once

#include "catalog/slice_spec.hpp"

#include <filesystem>

namespace slices {

/// It lies beside slices.conf.
inline constexpr std::string_view site_hardware_name = "slices-hardware.conf";

/// Puts the file in force, or only the built-in catalog if there is none. After a refusal nothing
/// has changed.
Result<> use_site_hardware(const std::filesystem::path& file);

/// The site's lines that are in force, with no comment or Include. It lives as long as the process.
std::string_view site_hardware();

/// The site's lines that the spec needs, for its slice's records. Empty if it needs none.
std::string site_lines_of(const SliceSpec& type);

/// A stored `SliceSpec::text` that the catalog no longer accepts, with its `site_lines_of`. What
/// has been removed is known to no layout, and is listed nowhere.
std::optional<SliceSpec> spec_from_site_lines(std::string_view text, std::string_view lines);

} // namespace slices
