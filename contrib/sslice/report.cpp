#include "report.hpp"

#include "base/text.hpp"

#include <pwd.h>

#include <algorithm>
#include <iomanip>
#include <regex>
#include <sstream>
#include <utility>

namespace slices {

std::string field_text(std::string_view any_label, std::string_view any_text) {
    const std::string safe_label = printable(any_label);
    const std::string safe_text = printable(any_text);
    std::string_view label = safe_label;
    std::string_view text = safe_text;
    constexpr std::size_t label_width = 16;
    constexpr std::size_t text_width = 80 - label_width;
    std::string lines;
    if (label.size() >= label_width && !text.empty()) {
        lines = fmt::format("{}\n", std::exchange(label, ""));
    }
    while (!text.empty()) {
        auto end = text.size() <= text_width ? text.size() : text.rfind(' ', text_width);
        if (end == std::string_view::npos) {
            end = std::min(text.find(' '), text.size());
        }
        lines += fmt::format("{:{}}{}\n", label, label_width, text.substr(0, end));
        text = trim(text.substr(end));
        label = "";
    }
    return lines;
}

void print_field(std::string_view label, std::string_view text) {
    fmt::print("{}", field_text(label, text));
}

std::string table_text(Table rows) {
    std::vector<std::size_t> widths;
    for (auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            row[column] = printable(row[column]);
            widths[column] = std::max(widths[column], row[column].size());
        }
    }
    std::string lines;
    for (const auto& row : rows) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column) {
            line += fmt::format("{:{}}", row[column], widths[column] + 2);
        }
        line.erase(line.find_last_not_of(' ') + 1);
        lines += line + '\n';
    }
    return lines;
}

void print_table(const Table& rows) {
    fmt::print("{}", table_text(rows));
}

std::string csv_text(std::string_view text) {
    static const std::regex converted(
        "[^a-z].*|true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ .]*[0-9].*",
        std::regex::icase);
    const std::string shown = printable(text);
    std::ostringstream field;
    field << std::quoted((std::regex_match(shown.substr(0, 64), converted) ? "'" : "") + shown, '"',
                         '"');
    return field.str();
}

void print_json(const Json& report) {
    fmt::print("{}\n", report.pretty());
}

void print_json_line(const Json& report) {
    const std::string text = report.pretty();
    for (const auto line : split(text, '\n')) {
        fmt::print("{}", trim(line));
    }
    fmt::print("\n");
}

void print_to_stderr(std::string_view lead, std::string_view message) {
    for (const auto line : split(message, '\n')) {
        fmt::print(stderr, "{}{}\n", std::exchange(lead, ""), printable(line));
    }
}

std::string name_of_user(std::uint32_t user) {
    const passwd* entry = getpwuid(user);
    return entry != nullptr ? entry->pw_name : std::to_string(user);
}

Json or_null(std::uint32_t figure) {
    return figure == 0 ? Json() : Json(figure);
}

Json or_null(std::string_view text) {
    return text.empty() ? Json() : Json(text);
}

} // namespace slices
