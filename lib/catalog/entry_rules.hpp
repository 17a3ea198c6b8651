// The rules that relate the keys of a catalog entry to each other, and to other entries.
#pragma once

#include "catalog/entry_keys.hpp"

#include <functional>

namespace slices {

/// The key that is at fault, which may be one that is missing, and the cause with its remedy.
struct Mistake {
    std::string_view key;
    std::string cause;
};

using FindMachine = std::function<const MachineType*(const std::string& name)>;

// Each completes the draft's entry, and stops at the first mistake.

std::optional<Mistake> finish_entry(MachineDraft& draft, const FindMachine& find);
std::optional<Mistake> finish_entry(FamilyDraft& draft, const FindMachine& find);
std::optional<Mistake> finish_entry(ModelDraft& draft, const FindMachine& find);

} // namespace slices
