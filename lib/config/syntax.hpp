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

struct Place {
    std::string file;
    std::uint32_t line = 0;  ///< 0 for the file as a whole.
    std::uint32_t order = 0; ///< Grows with each line read, across included files.

    [[nodiscard]] std::string text() const; ///< "FILE:LINE"
};

struct Setting {
    Place place;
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

/// Gathers what is wrong with a file, so that its author hears of everything at once.
class Mistakes {
public:
    void add(const Place& place, std::string_view cause);
    void add(const Setting& setting, std::string_view cause);

    /// Whether there are so many that looking for more would help nobody.
    [[nodiscard]] bool full() const;
    /// A message for each, in reading order.
    [[nodiscard]] std::vector<std::string> messages() const;
    /// A refusal with a line for each, if there are any.
    [[nodiscard]] Result<> verdict() const;

private:
    std::multimap<std::uint32_t, std::string> found_; ///< By `Place::order`.
};

enum class Dialect {
    slices, ///< A blank may follow a comma in a list.
    slurm,  ///< Files may be larger, and %c in an Include is the cluster's name.
};

/// What could be read of a file and of those it includes, and what could not.
struct Document {
    std::vector<Statement> statements;
    std::vector<std::filesystem::path> includes; ///< Every file named, whether or not it exists.
    std::vector<Setting> include_directives;     ///< The same, as they were written.
    Mistakes mistakes;
    bool whole = true; ///< If not, a setting that seems to be missing may be in the part unread.
};

/// `file` is for messages and relative paths.
Document parse_document(std::string_view text, const std::filesystem::path& file, Dialect dialect);

/// Fails only if `file` itself cannot be read.
Result<Document> read_document(const std::filesystem::path& file, Dialect dialect);

/// Foreign text for a message: safe to print, and cut short if long.
std::string excerpt(std::string_view text);

} // namespace slices
