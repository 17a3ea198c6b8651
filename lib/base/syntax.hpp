// The syntax that slices.conf shares with slurm.conf: Key=Value, comments, continued lines, quotes
// and Include. This layer gives no key a meaning.
#pragma once

#include "base/result.hpp"

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace slices {

struct SourceLine {
    std::string file;
    std::uint32_t line = 0;  ///< 0 for the file as a whole.
    std::uint32_t order = 0; ///< Grows with each line read, across included files.

    [[nodiscard]] std::string text() const; ///< "FILE:LINE"
};

struct Setting {
    SourceLine place;
    std::string key;   ///< As typed.
    std::string value; ///< Without its quotes and escapes.

    /// Whether the key is `name`, in any letter case.
    [[nodiscard]] bool is(std::string_view name) const;
    /// "KEY=VALUE", safe to print and cut short if long.
    [[nodiscard]] std::string text() const;
};

/// One line, with those that continue it. It has at least one setting.
struct Statement {
    std::vector<Setting> settings;
    bool indented = false;
};

/// Collects the errors or warnings of a file, so that all are reported at once.
class Diagnostics {
public:
    void add(const SourceLine& place, std::string_view cause);
    void add(const Setting& setting, std::string_view cause);

    /// Whether the limit is reached, after which more are dropped.
    [[nodiscard]] bool full() const;
    /// A message for each, in reading order.
    [[nodiscard]] std::vector<std::string> messages() const;
    /// An error with one line for each message, or success if there are none.
    [[nodiscard]] Result<> to_result() const;

private:
    std::multimap<std::uint32_t, std::string> found_; ///< By `SourceLine::order`.
};

enum class ConfigFormat {
    slices, ///< A blank may follow a comma in a list.
    slurm,  ///< Files may be larger, and %c in an Include is the cluster's name.
};

/// The statements of a file and of those that it includes, with their syntax errors.
struct Document {
    std::vector<Statement> statements;
    std::vector<std::filesystem::path> includes; ///< Every file named, whether or not it exists.
    std::vector<Setting> include_directives;     ///< The same, as they were written.
    Diagnostics errors;
    /// False if a part could not be read. A setting that seems to be missing may be in that part.
    bool is_complete = true;
};

/// `file` is for messages and relative paths.
Document parse_document(std::string_view text, const std::filesystem::path& file,
                        ConfigFormat format);

/// Fails only if `file` itself cannot be read.
Result<Document> read_document(const std::filesystem::path& file, ConfigFormat format);

/// One text with no comment or Include line, which means the same as `document`.
std::string as_one_text(const Document& document);

/// Quotes and escapes a value, so that parsing it gives the same value back.
std::string in_slurm_syntax(std::string_view value);

/// Untrusted text for a message: made safe to print, and cut short if long.
std::string excerpt(std::string_view text);

} // namespace slices
