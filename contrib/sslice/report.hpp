// How sslice lays out what it prints, for a terminal of 80 columns or for a program. Any text may
// be passed in: none reaches the terminal with its control characters.
#pragma once

#include "json/json.hpp"

#include <string>
#include <vector>

namespace slices {

/// A label, and beside it a text that wraps between words. Nothing for an empty text.
std::string field_text(std::string_view label, std::string_view text);
void print_field(std::string_view label, std::string_view text);

/// Columns as wide as their widest cell. The first row is the heading.
using Table = std::vector<std::vector<std::string>>;
std::string table_text(Table rows);
void print_table(const Table& rows);

/// A CSV field that a spreadsheet will not take for a formula, a number or a date.
std::string csv_text(std::string_view text);

void print_json(const Json& report);
void print_json_line(const Json& report);

/// The lines of `message`, with `lead` before the first.
void print_to_stderr(std::string_view lead, std::string_view message);

/// The number, if the user has no name here.
std::string name_of_user(std::uint32_t user);

/// Null for the 0 or the empty text with which the catalog marks what is not published.
Json or_null(std::uint32_t figure);
Json or_null(std::string_view text);

} // namespace slices
