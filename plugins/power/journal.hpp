#pragma once

#include "lifecycle/protocol.hpp"

#include <map>
#include <string>
#include <string_view>

namespace slices {

/// sliced's log: a line on standard error for each thing that happens, and none for what goes on.
class Journal {
public:
    static void say(std::string_view line);

    /// Says that something is wrong when it starts to be, and when it is over. Empty if all is
    /// well.
    void condition(const std::string& subject, const std::string& trouble);

    /// Says what has become of each slice since the last view.
    void observe(std::string_view cluster, const SlurmView& view);

private:
    std::map<std::string, std::string> troubles_;
    std::map<std::string, Slice> slices_;
};

} // namespace slices
