// Parsers for the values in slices.conf. An error gives the cause and the remedy, and leaves it to
// the caller to name the key and the value.
#pragma once

#include "base/result.hpp"
#include "base/time.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace slices {

/// Compute Engine's limit for the name of a VM, a label and most other resources.
inline constexpr std::size_t max_name_length = 63;

Result<std::uint32_t> parse_count(std::string_view text, std::uint32_t least, std::uint32_t most);
Result<bool> parse_yes_no(std::string_view text);

/// A count of gigabytes, with or without a unit: 200, 200G or 200GB.
Result<std::uint32_t> parse_gigabytes(std::string_view text, std::uint32_t least,
                                      std::uint32_t most);

/// The one of `choices` that `text` is in any letter case, spelt as it is there.
Result<std::string> parse_choice(std::string_view text, const std::vector<std::string>& choices);

/// Comma-separated items: at least one, and none empty or repeated.
Result<std::vector<std::string>> parse_list(std::string_view text);

/// Whether `text` is not empty, and has only lower-case letters, digits and characters of `others`.
bool is_made_of(std::string_view text, std::string_view others);

/// Whether Compute Engine takes this as the name of a VM, a network and so on.
bool is_resource_name(std::string_view text);

Result<std::string> parse_set_name(std::string_view text);
Result<std::string> parse_project(std::string_view text);
Result<std::string> parse_service_account(std::string_view text);
Result<std::map<std::string, std::string>> parse_labels(std::string_view text);

/// A resource's name, or a path to it through `collection`, such as "networks". Of a whole URL,
/// only the path from "projects/" on is kept.
Result<std::string> parse_resource(std::string_view text, std::string_view collection);

/// Each becomes NAME, or projects/OWNER/reservations/NAME, as a VM's reservation affinity needs it.
/// A zone in the path is removed.
Result<std::vector<std::string>> parse_reservations(std::string_view text);

/// One spelling for "default" and "projects/THIS/global/networks/default".
std::string network_path(std::string_view project, std::string_view network);

Result<std::vector<std::string>> parse_zones(std::string_view text);
std::string_view region_of(std::string_view zone);
bool is_ai_zone(std::string_view zone);

} // namespace slices
