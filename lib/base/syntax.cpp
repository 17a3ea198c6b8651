#include "base/syntax.hpp"

#include "base/text.hpp"
#include "base/text_file.hpp"

#include <algorithm>

namespace slices {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_diagnostics = 100;
constexpr std::size_t max_nesting = 16;
constexpr std::size_t max_includes = 1000;
constexpr std::string_view blanks = " \t\v\f";

/// The limit is on a file and all that it includes together.
constexpr std::size_t max_bytes(ConfigFormat format) {
    return std::size_t{format == ConfigFormat::slices ? 1U : 32U} << 20U;
}

/// Undoes what editors and web pages do to text: a byte-order mark, CRLF or CR, no-break spaces.
std::string plain_text(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    constexpr std::string_view no_break_space = "\xc2\xa0";
    std::string plain;
    while (!text.empty()) {
        std::size_t length = 1;
        if (text.starts_with(byte_order_mark)) {
            length = byte_order_mark.size();
        } else if (text.starts_with(no_break_space)) {
            length = no_break_space.size();
            plain += ' ';
        } else if (!text.starts_with("\r\n")) {
            plain += text.front() == '\r' ? '\n' : text.front();
        }
        text.remove_prefix(length);
    }
    return plain;
}

/// A line and those that continue it, joined, without comments and escapes.
class LogicalLine {
public:
    /// Returns whether the next line continues this one.
    bool append(std::string_view line, SourceLine place) {
        starts_.emplace_back(text_.size(), std::move(place));
        for (std::size_t i = 0; i < line.size() && line[i] != '#'; ++i) {
            if (line[i] == '\\') {
                const auto after = line.substr(i + 1);
                const auto rest = trim(after);
                if (rest.empty() || (rest.starts_with('#') && !after.starts_with('#'))) {
                    return true;
                }
                ++i;
            }
            text_ += line[i];
        }
        return false;
    }

    [[nodiscard]] std::string_view text() const { return text_; }

    /// Where `part`, a view into `text()`, was typed.
    [[nodiscard]] const SourceLine& place_of(std::string_view part) const {
        const auto offset = static_cast<std::size_t>(part.data() - text_.data());
        const auto after = std::ranges::upper_bound(starts_, offset, {}, &Start::first);
        return std::prev(after)->second;
    }

private:
    using Start = std::pair<std::size_t, SourceLine>;
    std::string text_;
    std::vector<Start> starts_;
};

/// Removes from `rest` and returns its first `length` bytes, or all if it has fewer.
std::string_view take(std::string_view& rest, std::size_t length) {
    const auto taken = rest.substr(0, length);
    rest.remove_prefix(taken.size());
    return taken;
}

void skip_blanks(std::string_view& rest) {
    take(rest, rest.find_first_not_of(blanks));
}

Result<std::string> take_value(std::string_view& rest, ConfigFormat format) {
    skip_blanks(rest);
    if (rest.starts_with('"')) {
        take(rest, 1);
        const auto value = take(rest, rest.find('"'));
        if (take(rest, 1).empty()) {
            return refuse("the quote is never closed; add a \", and write any # inside as \\#");
        }
        if (!take(rest, rest.find_first_of(blanks)).empty()) {
            return refuse("text follows the closing quote; put the whole value in the quotes");
        }
        return std::string(value);
    }
    std::string value;
    do {
        value += take(rest, rest.find_first_of(blanks));
        skip_blanks(rest);
    } while (format == ConfigFormat::slices && !rest.empty() &&
             (value.ends_with(',') || rest.starts_with(',')));
    return value;
}

class Reader {
public:
    explicit Reader(ConfigFormat format) : format_(format), bytes_left_(max_bytes(format)) {}

    Document finish() { return std::move(document_); }

    void read(std::string_view text, const fs::path& file) {
        const SourceLine whole_file{file, 0, lines_read_};
        if (text.size() > bytes_left_) {
            return give_up(whole_file, fmt::format("the configuration is over the limit of {} KiB",
                                                   max_bytes(format_) / 1024));
        }
        if (text.find('\0') != std::string_view::npos) {
            return give_up(whole_file, "this is UTF-16, or not text; save it as UTF-8");
        }
        bytes_left_ -= text.size();
        open_files_.push_back(file);
        const std::string plain = plain_text(text);
        std::string_view rest = plain;
        for (std::uint32_t number = 0; !rest.empty() && !stopped();) {
            LogicalLine line;
            for (bool continued = true; continued; take(rest, 1)) {
                continued =
                    line.append(take(rest, rest.find('\n')), {file, ++number, ++lines_read_});
            }
            read_line(line);
        }
        open_files_.pop_back();
    }

private:
    void give_up(const SourceLine& place, std::string_view cause) {
        document_.errors.add(place, cause);
        document_.is_complete = false;
        gave_up_ = true;
    }

    [[nodiscard]] bool stopped() const { return gave_up_ || document_.errors.full(); }

    void read_line(const LogicalLine& line) {
        std::string_view rest = line.text();
        Statement statement{.indented = rest.find_first_of(blanks) == 0};
        for (skip_blanks(rest); !rest.empty() && !stopped(); skip_blanks(rest)) {
            Setting setting{.place = line.place_of(rest)};
            setting.key = take(rest, rest.find_first_of("= \t\v\f"));
            skip_blanks(rest);
            const bool is_include = statement.settings.empty() && setting.is("Include");
            if (rest.starts_with('=')) {
                take(rest, 1);
            } else if (!is_include) {
                document_.errors.add(
                    setting.place,
                    fmt::format("{}: this is not Key=Value; quote a value that has blanks, and "
                                "start a comment with #",
                                excerpt(setting.key)));
                continue;
            }
            auto value = take_value(rest, format_);
            if (!value) {
                document_.errors.add(setting.place, fmt::format("{}: {}", excerpt(setting.key),
                                                                value.error().message));
                document_.is_complete = false;
                continue;
            }
            setting.value = std::move(*value);
            if (is_include) {
                return include(setting, trim(rest));
            }
            if (format_ == ConfigFormat::slurm && setting.is("ClusterName")) {
                cluster_ = lower(setting.value);
            }
            statement.settings.push_back(std::move(setting));
        }
        if (!statement.settings.empty()) {
            document_.statements.push_back(std::move(statement));
        }
    }

    void include(const Setting& directive, std::string_view leftover) {
        const auto file = open_files_.back().parent_path() / with_cluster(directive.value);
        const auto complaint = [&](std::string_view cause) {
            return fmt::format("Include {}: {}", excerpt(directive.value), cause);
        };
        if (document_.includes.size() == max_includes) {
            return give_up(directive.place,
                           complaint(fmt::format("over the limit of {} included files; merge some",
                                                 max_includes)));
        }
        document_.includes.push_back(file);
        document_.include_directives.push_back(directive);
        const auto text = directive.value.empty() || !leftover.empty()
                              ? refuse("name one file, on a line of its own")
                              : text_to_include(file);
        if (text) {
            return read(*text, file);
        }
        document_.errors.add(directive.place, complaint(text.error().message));
        document_.is_complete = false;
    }

    [[nodiscard]] Result<std::string> text_to_include(const fs::path& file) const {
        for (const auto& open_file : open_files_) {
            if (std::error_code missing; fs::equivalent(open_file, file, missing)) {
                return refuse("{} is already being read, so this is a loop; remove this line",
                              printable(open_file.native()));
            }
        }
        if (open_files_.size() > max_nesting) {
            return refuse("includes nest deeper than the limit of {}; include it from higher up",
                          max_nesting);
        }
        return read_text_file(file, max_bytes(format_));
    }

    [[nodiscard]] std::string with_cluster(std::string name) const {
        for (auto at = name.find("%c"); !cluster_.empty() && at != std::string::npos;
             at = name.find("%c", at + cluster_.size())) {
            name.replace(at, 2, cluster_);
        }
        return name;
    }

    ConfigFormat format_;
    std::size_t bytes_left_;
    std::uint32_t lines_read_ = 0;
    bool gave_up_ = false;
    std::string cluster_;
    std::vector<fs::path> open_files_;
    Document document_;
};

} // namespace

std::string excerpt(std::string_view text) {
    std::size_t length = 100;
    if (text.size() <= length) {
        return printable(text);
    }
    while (length > 0 && (static_cast<unsigned char>(text[length]) & 0xc0U) == 0x80U) {
        --length; // Not in the middle of a UTF-8 character.
    }
    return printable(text.substr(0, length)) + "...";
}

std::string as_one_text(const Document& document) {
    std::string text;
    for (const Statement& statement : document.statements) {
        std::vector<std::string> words;
        words.reserve(statement.settings.size());
        for (const Setting& setting : statement.settings) {
            words.push_back(setting.key + '=' + in_slurm_syntax(setting.value));
        }
        text += join(words, " ") + '\n';
    }
    return text;
}

std::string in_slurm_syntax(std::string_view value) {
    std::string text;
    for (const char c : value) {
        if (c == '#' || c == '\\') {
            text += '\\';
        }
        text += c;
    }
    const bool is_one_word = !text.empty() && text.find_first_of(" \t") == std::string::npos &&
                             !text.ends_with(',') && !text.ends_with('\\');
    return is_one_word ? text : '"' + text + '"';
}

std::string SourceLine::text() const {
    return line == 0 ? printable(file) : fmt::format("{}:{}", printable(file), line);
}

bool Setting::is(std::string_view name) const {
    return key.size() == name.size() && lower(key) == lower(name);
}

std::string Setting::text() const {
    return excerpt(key) + '=' + excerpt(value);
}

void Diagnostics::add(const SourceLine& place, std::string_view cause) {
    if (!full()) {
        found_.emplace(place.order, fmt::format("{}: {}", place.text(), cause));
    }
}

void Diagnostics::add(const Setting& setting, std::string_view cause) {
    add(setting.place, fmt::format("{}: {}", setting.text(), cause));
}

bool Diagnostics::full() const {
    return found_.size() >= max_diagnostics;
}

std::vector<std::string> Diagnostics::messages() const {
    std::vector<std::string> messages;
    messages.reserve(found_.size() + 1);
    for (const auto& [order, message] : found_) {
        messages.push_back(message);
    }
    if (full()) {
        messages.push_back(fmt::format("stopped looking after {} mistakes", max_diagnostics));
    }
    return messages;
}

Result<> Diagnostics::to_result() const {
    return found_.empty() ? Result<>() : refuse("{}", join(messages(), "\n"));
}

Document parse_document(std::string_view text, const fs::path& file, ConfigFormat format) {
    Reader reader(format);
    reader.read(text, file);
    return reader.finish();
}

Result<Document> read_document(const fs::path& file, ConfigFormat format) {
    return read_text_file(file, max_bytes(format)).map([&](const std::string& text) {
        return parse_document(text, file, format);
    });
}

} // namespace slices
