#pragma once

#include "config/keys.hpp"

namespace slices {

/// The settings of one scope: a set's line, or all the global lines. It remembers where each key
/// stood, so that a rule about several keys can blame the right one.
class Section {
public:
    Section(Scope scope, Mistakes& mistakes) : scope_(scope), mistakes_(&mistakes) {}

    void read(const Setting& setting);

    /// Whether the key was given, rightly or not.
    [[nodiscard]] bool has(std::string_view key) const { return given_.contains(key); }

    /// Whether each key has a good value or its default. Rules stay silent about other keys, so
    /// that one mistake gives one message.
    [[nodiscard]] bool sound(std::initializer_list<std::string_view> keys) const;

    /// The key as it was typed, or the set's name if it was left out.
    [[nodiscard]] const Setting& at(std::string_view key) const;

    void blame(std::string_view key, std::string_view cause);

    /// Blames the set if it lacks the key.
    void require(std::string_view key, std::string_view way_out);

    Draft draft;

private:
    struct Given {
        Setting setting;
        bool good = false;
    };

    void refuse_unknown(const Setting& setting);

    Scope scope_;
    Mistakes* mistakes_;
    Setting head_;
    std::map<std::string_view, Given> given_;
};

} // namespace slices
