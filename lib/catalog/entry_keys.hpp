// The keys of each kind of line in hardware.conf, and how their values are parsed.
#pragma once

#include "catalog/catalog.hpp"

#include <span>

namespace slices {

// Each value has been checked alone, but not yet against the others.

struct MachineDraft {
    MachineType entry;
    double memory_gib = 0;
    double memory_gib_per_cpu = 0;
    bool is_metal = false;
};

struct FamilyDraft {
    TpuFamily entry;
    std::vector<std::string> machines;
};

struct ModelDraft {
    GpuModel entry;
    std::vector<std::string> machines;
    std::vector<std::pair<std::uint32_t, std::string>> counts;
};

template <typename Draft>
struct EntryKey {
    std::string_view name;
    Result<> (*read)(Draft& draft, std::string_view value);
};

std::span<const EntryKey<MachineDraft>> keys_of(const MachineDraft& draft);
std::span<const EntryKey<FamilyDraft>> keys_of(const FamilyDraft& draft);
std::span<const EntryKey<ModelDraft>> keys_of(const ModelDraft& draft);

/// A copy that lives as long as the process.
std::string_view keep_text(std::string_view text);

/// Names in lower case, from a list such as "n2-standard-[4,8],e2-medium".
Result<std::vector<std::string>> parse_entry_names(std::string_view text);

} // namespace slices
