// Tells whether a job has written any output on this host.
//
// Output is what reaches a file through the standard output or error of one of the job's processes,
// or through an srun or slurmstepd that writes it for them. Other files do not count, since
// libraries go on writing their own logs while a program hangs.
#pragma once

#include "node/process_table.hpp"

#include <set>
#include <tuple>

namespace slices {

class OutputWatch {
public:
    OutputWatch(std::uint32_t job, uid_t user) : job_(job), user_(user) {}

    /// Since the last call. A file counts as new when it is first seen, unless it is empty.
    bool has_new_output(const Processes& all);

private:
    /// Its device, inode, size and time of change.
    using File = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, std::int64_t>;

    void add_files(std::set<File>& files, const Process& process) const;

    std::uint32_t job_;
    uid_t user_;
    std::set<File> files_;
};

} // namespace slices
