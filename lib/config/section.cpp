#include "config/section.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace slices {
namespace {

std::string where_it_belongs(const Key& key, Scope found_in) {
    if (key.scopes == global_scope) {
        return "this is a setting of the whole cluster; put it on a line of its own";
    }
    if (key.name == "NodeSet" && found_in == budget_scope) {
        return "a Budget names its node sets with NodeSets; write that";
    }
    if (key.name == "NodeSet" || key.name == "LoginSet") {
        return "a line can hold only one set; start a new line here";
    }
    if (key.scopes == budget_scope) {
        return key.name == "Budget"
                   ? "a budget needs a line of its own; start a new line here"
                   : "this belongs on a Budget line; move it there, or end the line before with \\";
    }
    if (found_in == budget_scope) {
        return "a Budget has only Users, Accounts, NodeSets, Limit and Period; remove this";
    }
    if (found_in != global_scope) {
        return found_in == login_scope ? "only a NodeSet has this key; remove it"
                                       : "only a LoginSet has this key; a NodeSet has Hosts";
    }
    return fmt::format("this belongs on a {} line; move it there, or end the line before with \\",
                       (key.scopes & node_scope) != 0 ? "NodeSet" : "LoginSet");
}

} // namespace

void Section::read(const Setting& setting) {
    if (first_setting_.key.empty()) {
        first_setting_ = setting;
    }
    const Key* key = find_key(setting.key);
    if (key == nullptr) {
        return reject_unknown(setting);
    }
    if ((key->scopes & scope_) == 0) {
        return errors_->add(setting, where_it_belongs(*key, scope_));
    }
    const auto [entry, is_first] = given_.try_emplace(key->name, Given{setting});
    if (!is_first && entry->second.setting.is(key->name)) {
        return errors_->add(setting, fmt::format("{} is given twice, first at {}; keep one",
                                                 key->name, entry->second.setting.place.text()));
    }
    const auto result =
        setting.value.empty()
            ? refuse("the value is empty; give one, or leave the key out")
            : key->read(draft, {setting.place, std::string(key->name), setting.value});
    entry->second = {setting, result.has_value()};
    if (!result) {
        errors_->add(setting, result.error().message);
    }
}

void Section::reject_unknown(const Setting& setting) {
    std::vector<std::string> names;
    for (const Key& key : config_keys()) {
        names.emplace_back(key.name);
    }
    const auto meant = closest(setting.key, names);
    if (!meant) {
        return errors_->add(setting, "unknown key; slices.conf(5) lists them all");
    }
    errors_->add(setting, fmt::format("unknown key; did you mean {}?", *meant));
    given_.try_emplace(find_key(*meant)->name, Given{setting});
}

bool Section::is_valid(std::initializer_list<std::string_view> keys) const {
    return std::ranges::all_of(keys, [&](std::string_view key) {
        const auto found = given_.find(key);
        return found == given_.end() || found->second.good;
    });
}

const Setting& Section::at(std::string_view key) const {
    const auto found = given_.find(key);
    return found == given_.end() ? first_setting_ : found->second.setting;
}

void Section::reject(std::string_view key, std::string_view cause) {
    errors_->add(at(key), cause);
    if (const auto found = given_.find(key); found != given_.end()) {
        found->second.good = false;
    }
}

void Section::require(std::string_view key, std::string_view advice) {
    if (!has(key)) {
        errors_->add(first_setting_, fmt::format("{} is missing; {}", key, advice));
        given_.emplace(find_key(key)->name, Given{first_setting_});
    }
}

} // namespace slices
