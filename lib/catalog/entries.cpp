#include "catalog/entries.hpp"

#include "base/text.hpp"
#include "catalog/built_in.hpp"
#include "catalog/entry_rules.hpp"

#include <algorithm>
#include <unordered_map>

namespace slices {
namespace {

constexpr std::string_view built_in_file = "the built-in catalog";
constexpr std::size_t most_entries_of_a_kind = 5000;

bool is_sites(const Setting* setting) {
    return setting->place.file != built_in_file;
}

/// The lines about one name. Later ones override earlier ones.
struct Lines {
    std::string name;
    std::vector<const Statement*> statements;
};

/// Of one kind, in the order in which they were first named.
struct NamedLines {
    std::vector<Lines> all;
    std::unordered_map<std::string, std::size_t> places;

    void add(std::string name, const Statement& statement) {
        const auto [place, is_new] = places.try_emplace(name, all.size());
        (is_new ? all.emplace_back(Lines{std::move(name)}) : all[place->second])
            .statements.push_back(&statement);
    }
};

class EntryReader {
public:
    explicit EntryReader(const Document& site) : errors_(site.errors) {
        for (const Document* document : {&built_in_, &site}) {
            for (const Statement& statement : document->statements) {
                sort_in(statement);
            }
        }
    }

    Result<Entries> run() {
        for (const Lines& lines : series_.all) {
            MachineDraft unused;
            for (const Statement* statement : lines.statements) {
                read(unused, *statement);
            }
        }
        for (const Lines& lines : machines_.all) {
            if (const auto* machine = add(entries_.machines, MachineDraft(), with_series(lines))) {
                by_name_.emplace(machine->name, machine);
            }
        }
        // A machine type with a mistake would be reported again as unknown.
        if (const auto result = errors_.to_result(); !result) {
            return pass_on(result);
        }
        for (const Lines& lines : families_.all) {
            if (const TpuFamily* family = add(entries_.families, FamilyDraft(), lines)) {
                claim(lines, {family->name, family->alias}, family->machines);
            }
        }
        for (const Lines& lines : models_.all) {
            if (const GpuModel* model = add(entries_.models, ModelDraft(), lines)) {
                std::vector<const MachineType*> machines;
                std::ranges::transform(model->offers, std::back_inserter(machines),
                                       &GpuOffer::machine);
                claim(lines, {model->name, model->accelerator_type}, machines);
            }
        }
        return errors_.to_result().map([&] { return std::move(entries_); });
    }

private:
    void sort_in(const Statement& statement) {
        const Setting& first = statement.settings.front();
        NamedLines* const kind = first.is("Machine")  ? &machines_
                                 : first.is("Series") ? &series_
                                 : first.is("TPU")    ? &families_
                                 : first.is("GPU")    ? &models_
                                                      : nullptr;
        if (kind == nullptr) {
            return errors_.add(first, "a line begins with Machine, Series, TPU or GPU; or end the "
                                      "line before with \\");
        }
        auto names = parse_entry_names(first.value);
        if (!names) {
            return errors_.add(first, names.error().message);
        }
        if (kind->all.size() + names->size() > most_entries_of_a_kind) {
            return errors_.add(first,
                               fmt::format("this is over the limit of {} such entries; remove some",
                                           most_entries_of_a_kind));
        }
        for (std::string& name : *names) {
            kind->add(std::move(name), statement);
        }
    }

    /// A machine type's own lines override those of its series, and a longer series a shorter one.
    [[nodiscard]] Lines with_series(const Lines& own) const {
        Lines lines{own.name};
        const auto append = [&](const Lines& more) {
            lines.statements.insert(lines.statements.end(), more.statements.begin(),
                                    more.statements.end());
        };
        for (auto end = own.name.find('-'); end != std::string::npos;
             end = own.name.find('-', end + 1)) {
            if (const auto series = series_.places.find(own.name.substr(0, end));
                series != series_.places.end()) {
                append(series_.all[series->second]);
            }
        }
        append(own);
        return lines;
    }

    /// False if the line has a mistake, which is reported once.
    template <typename Draft>
    bool read(Draft& draft, const Statement& statement) {
        if (std::ranges::count(faulty_, &statement) > 0) {
            return false;
        }
        const auto keys = keys_of(draft);
        bool is_good = true;
        const auto first = statement.settings.begin() + 1;
        for (auto setting = first; setting != statement.settings.end() && !errors_.full();
             ++setting) {
            const auto key = std::ranges::find_if(keys, [&](const auto& each) {
                return each.name.size() == setting->key.size() && setting->is(each.name);
            });
            const auto is_same = [&](const Setting& other) { return other.is(setting->key); };
            const auto result = key == keys.end()
                                    ? refuse("unknown key; {}", advice_on(*setting, keys))
                                : is_sites(&*setting) && std::any_of(first, setting, is_same)
                                    ? refuse("{} is given twice; keep one", key->name)
                                : setting->value.empty()
                                    ? refuse("the value is empty; give one, or leave the key out")
                                    : key->read(draft, setting->value);
            if (!result) {
                errors_.add(*setting, result.error().message);
                is_good = false;
            }
        }
        if (!is_good) {
            faulty_.push_back(&statement);
        }
        return is_good;
    }

    template <typename Keys>
    static std::string advice_on(const Setting& unknown, const Keys& keys) {
        std::vector<std::string> names;
        for (const auto& key : keys) {
            names.emplace_back(key.name);
        }
        const auto meant = closest(unknown.key, names);
        return meant ? fmt::format("did you mean {}?", *meant)
                     : "slices-hardware.conf(5) lists them all";
    }

    /// The site's setting of the key if it has one, or else the start of the last line.
    static const Setting& blame(const Lines& lines, std::string_view key) {
        const Setting* found = nullptr;
        for (const Statement* statement : lines.statements) {
            for (const Setting& setting : statement->settings) {
                found = is_sites(&setting) && setting.is(key) ? &setting : found;
            }
        }
        return found != nullptr ? *found : lines.statements.back()->settings.front();
    }

    /// One line that means the same as all of them. Empty if none is the site's.
    static std::string_view as_site_line(const Lines& lines) {
        if (std::ranges::none_of(lines.statements, [](const Statement* each) {
                return is_sites(&each->settings.front());
            })) {
            return {};
        }
        std::map<std::string, std::string> settings;
        for (const Statement* statement : lines.statements) {
            for (const Setting& setting : std::span(statement->settings).subspan(1)) {
                settings[lower(setting.key)] = in_slurm_syntax(setting.value);
            }
        }
        std::string line =
            fmt::format("{}={}", lines.statements.back()->settings.front().key, lines.name);
        for (const auto& [key, value] : settings) {
            line += fmt::format(" {}={}", key, value);
        }
        return keep_text(line + '\n');
    }

    template <typename Entry, typename Draft>
    const Entry* add(std::list<Entry>& entries, Draft draft, const Lines& lines) {
        draft.entry.name = keep_text(lines.name);
        bool is_good = true;
        for (const Statement* statement : lines.statements) {
            is_good = read(draft, *statement) && is_good;
        }
        if (!is_good) {
            return nullptr;
        }
        if (const auto mistake = finish_entry(draft, find_machine_)) {
            errors_.add(blame(lines, mistake->key), mistake->cause);
            return nullptr;
        }
        draft.entry.site_line = as_site_line(lines);
        return &entries.emplace_back(std::move(draft.entry));
    }

    /// A name, and a machine type with chips, belong to one family or model.
    void claim(const Lines& lines, std::vector<std::string_view> names,
               const std::vector<const MachineType*>& machines) {
        const Setting& line = lines.statements.back()->settings.front();
        if (lines.name.find_first_of("0123456789") == std::string::npos) {
            errors_.add(line, "a name needs a digit, so that it is no key of a layout; add one");
        }
        for (const MachineType* machine : machines) {
            names.push_back(machine->chips > 0 ? machine->name : "");
        }
        std::erase(names, "");
        for (const auto name : names) {
            if (const Lines& owner = *owners_.try_emplace(name, &lines).first->second;
                &owner != &lines) {
                errors_.add(is_sites(&line) ? line : owner.statements.back()->settings.front(),
                            fmt::format("both {} and {} have {}; keep it for one", owner.name,
                                        lines.name, name));
                return;
            }
        }
    }

    const Document built_in_ =
        parse_document(built_in_hardware, built_in_file, ConfigFormat::slices);
    Diagnostics errors_;
    NamedLines series_;
    NamedLines machines_;
    NamedLines families_;
    NamedLines models_;
    std::vector<const Statement*> faulty_;
    Entries entries_;
    std::unordered_map<std::string_view, const MachineType*> by_name_;
    std::unordered_map<std::string_view, const Lines*> owners_;
    const FindMachine find_machine_ = [this](const std::string& name) {
        const auto found = by_name_.find(name);
        return found != by_name_.end() ? found->second : nullptr;
    };
};

} // namespace

Result<Entries> read_entries(const Document& site) {
    return EntryReader(site).run();
}

} // namespace slices
