#include "catalog/registry.hpp"

#include "base/conf_paths.hpp"
#include "base/text.hpp"
#include "catalog/entries.hpp"
#include "catalog/entry_keys.hpp"

#include <algorithm>
#include <mutex>
#include <set>

namespace slices {
namespace {

/// Where slices-boot leaves the site's file on a VM.
constexpr std::string_view site_hardware_on_vm = "/run/slurm-slices-boot/hardware.conf";

/// It goes into the metadata of every VM.
constexpr std::size_t largest_site_text = std::size_t{64} * 1024;

template <typename List>
auto* entry_named(List& entries, std::string_view name) {
    const auto found = std::ranges::find(entries, name, &List::value_type::name);
    return found != entries.end() ? &*found : nullptr;
}

class Registry {
public:
    static Registry& get() {
        // Never destroyed, since slurmctld's threads run until the process ends.
        static auto& registry = *new Registry;
        return registry;
    }

    Result<> use(const std::filesystem::path& file) {
        auto document = read_document(file, ConfigFormat::slices);
        if (!document && document.error().kind == ErrorKind::not_found) {
            document = Document();
        }
        if (!document) {
            return pass_on(document);
        }
        const std::string text = as_one_text(*document);
        if (text.size() > largest_site_text) {
            return refuse("{}: its settings are over the limit of {} bytes; remove some",
                          printable(file.native()), largest_site_text);
        }
        if (text == site_text && !listed.machines.empty() && document->errors.to_result()) {
            return {};
        }
        return read_entries(*document).map([&](Entries fresh) {
            list(std::move(fresh));
            site_text = keep_text(text);
        });
    }

    /// Adds those of the entries whose names are new, without listing them.
    void remember(const Entries& stored) {
        remember(stored.machines, &Entries::machines);
        remember(stored.families, &Entries::families);
        remember(stored.models, &Entries::models);
    }

    template <typename Entry>
    const Entry* known(std::list<Entry> Entries::* kind, std::string_view name) {
        const Entry* entry = entry_named(listed.*kind, name);
        return entry != nullptr ? entry : entry_named(unlisted_.*kind, name);
    }

    Entries listed;
    std::string_view site_text;

private:
    Registry() {
        const auto beside = slurm_conf_path().replace_filename(site_hardware_name);
        std::error_code unreadable;
        // `load_config` reads the file again, and reports what is wrong with it.
        if (!use(std::filesystem::exists(beside, unreadable) ? beside : site_hardware_on_vm)) {
            list(read_entries({}).value());
        }
    }

    void list(Entries fresh) {
        if (listed.machines.empty()) {
            listed = std::move(fresh);
            return;
        }
        const std::scoped_lock lock(unlisted_mutex);
        relist(fresh.machines, &Entries::machines);
        relist(fresh.families, &Entries::families);
        relist(fresh.models, &Entries::models);
    }

    // These make an entry point to our own machine types.

    static MachineType as_own(MachineType machine) { return machine; }

    TpuFamily as_own(TpuFamily family) {
        for (const MachineType*& machine : family.machines) {
            machine = known(&Entries::machines, machine->name);
        }
        return family;
    }

    GpuModel as_own(GpuModel model) {
        for (GpuOffer& offer : model.offers) {
            offer.machine = known(&Entries::machines, offer.machine->name);
        }
        return model;
    }

    template <typename Entry>
    void relist(const std::list<Entry>& fresh, std::list<Entry> Entries::* kind) {
        std::list<Entry>& old = unlisted_.*kind;
        old.splice(old.begin(), listed.*kind);
        for (const Entry& entry : fresh) {
            auto same = std::ranges::find(old, entry.name, &Entry::name);
            same = same != old.end() ? same : old.emplace(same);
            *same = as_own(entry);
            (listed.*kind).splice((listed.*kind).end(), old, same);
        }
    }

    template <typename Entry>
    void remember(const std::list<Entry>& stored, std::list<Entry> Entries::* kind) {
        for (const Entry& entry : stored) {
            if (known(kind, entry.name) == nullptr) {
                (unlisted_.*kind).push_back(as_own(entry));
            }
        }
    }

    Entries unlisted_;

public:
    /// Records are read under Slurm's read locks too.
    std::mutex unlisted_mutex;
};

} // namespace

const std::list<TpuFamily>& tpu_families() {
    return Registry::get().listed.families;
}

const std::list<GpuModel>& gpu_models() {
    return Registry::get().listed.models;
}

const std::list<MachineType>& machine_types() {
    return Registry::get().listed.machines;
}

Result<> use_site_hardware(const std::filesystem::path& file) {
    return Registry::get().use(file);
}

std::string_view site_hardware() {
    return Registry::get().site_text;
}

std::string site_lines_of(const SliceSpec& type) {
    std::string lines;
    std::vector<std::string_view> of_machines;
    const auto add = [&](const MachineType* machine) {
        if (!machine->site_line.empty() &&
            std::ranges::count(of_machines, machine->site_line) == 0) {
            lines += of_machines.emplace_back(machine->site_line);
        }
    };
    add(type.machine);
    if (type.family != nullptr && !type.family->site_line.empty()) {
        lines += type.family->site_line;
        std::ranges::for_each(type.family->machines, add);
    }
    if (type.gpu != nullptr && !type.gpu->site_line.empty()) {
        lines += type.gpu->site_line;
        std::ranges::for_each(type.gpu->offers, add, &GpuOffer::machine);
    }
    return lines;
}

namespace {

bool are_entries(std::string_view lines) {
    const auto is_entry = [](std::string_view line) {
        const std::string kind = lower(line.substr(0, line.find('=')));
        return line.empty() || kind == "machine" || kind == "tpu" || kind == "gpu";
    };
    return lines.find('\r') == lines.npos && std::ranges::all_of(split(lines, '\n'), is_entry);
}

} // namespace

std::optional<SliceSpec> spec_from_site_lines(std::string_view text, std::string_view lines) {
    Registry& registry = Registry::get();
    const std::scoped_lock lock(registry.unlisted_mutex);
    // The hosts of a large slice all have the same lines.
    static auto& taken_in = *new std::set<std::string, std::less<>>;
    if (!taken_in.contains(lines)) {
        // Whoever can write a record must not be able to make us read a file.
        const auto entries =
            lines.empty() || !are_entries(lines)
                ? refuse("these are no lines of ours")
                : read_entries(parse_document(lines, "a record", ConfigFormat::slices));
        if (!entries) {
            return std::nullopt;
        }
        registry.remember(*entries);
        taken_in.emplace(lines);
    }
    const auto items = split(text, ',');
    const std::string_view first = items.empty() ? "" : items.front();
    SliceSpec type{.twisted = text.ends_with(",twisted=yes")};
    if (constexpr std::string_view key = "machine=";
        items.size() > 1 && items[1].starts_with(key)) {
        type.machine = registry.known(&Entries::machines, items[1].substr(key.size()));
    }
    if (const auto equals = first.find('='); equals != first.npos) {
        type.family = registry.known(&Entries::families, first.substr(0, equals));
        type.shape = Shape::parse(first.substr(equals + 1)).value_or(Shape());
        if (type.family == nullptr || type.shape.rank == 0) {
            return std::nullopt;
        }
        type.machine =
            type.machine != nullptr ? type.machine : machines_for(*type.family, type.shape).front();
        if (type.machine->shape.rank == 0 || type.hosts() == 0) {
            return std::nullopt;
        }
    } else if (const auto times = first.rfind('x'); times != first.npos) {
        type.gpu = registry.known(&Entries::models, first.substr(0, times));
        type.gpus = parse_number(first.substr(times + 1)).value_or(0);
    }
    return type.machine != nullptr && type.text() == text ? std::optional(type) : std::nullopt;
}

} // namespace slices
