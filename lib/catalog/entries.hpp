// Reads lines of hardware.conf and slices-hardware.conf into entries of the catalog.
#pragma once

#include "base/syntax.hpp"
#include "catalog/catalog.hpp"

namespace slices {

/// Families and models point into `machines`.
struct Entries {
    Entries() = default;
    Entries(Entries&&) = default;
    Entries& operator=(Entries&&) = default;

    std::list<MachineType> machines;
    std::list<TpuFamily> families;
    std::list<GpuModel> models;
};

/// The built-in entries, with the site's added and laid over them key by key. The error has a line
/// for each mistake: "FILE:LINE: KEY=VALUE: cause; remedy".
Result<Entries> read_entries(const Document& site);

} // namespace slices
