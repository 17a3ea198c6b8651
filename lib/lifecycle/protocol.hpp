// What the controller and sliced say to each other: sliced sends commands, and gets back the whole
// view. A command names the state that it expects, so one that is late or repeated does nothing.
#pragma once

#include "placement/pool.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slices {

struct Command {
    enum class Kind {
        found,   ///< Put a static slice on the vacant place at `first_host` of `node_set`.
        aim,     ///< Try `zone` and `capacity` next, as `attempt`.
        order,   ///< No older VM bears its hosts' names: expect them to boot.
        active,  ///< The cloud says that `attempt` is up.
        note,    ///< Tell people `text`.
        retire,  ///< Give it up because of `text`, and requeue its jobs.
        expire,  ///< The same, but only if it has had no job after `idle_since`.
        release, ///< The cloud holds nothing of it any more.
    };

    Kind kind = Kind::note;
    std::string id;
    std::uint32_t attempt = 0;
    std::string text;
    std::string zone;
    Capacity capacity = Capacity::on_demand;
    std::optional<Time> idle_since;
    std::optional<Time> expires;
    std::string node_set;
    HostIndex first_host = 0;
};

struct SliceReport {
    Slice slice;
    JobId gang = 0;        ///< Slices that start together share this; 0 without a waiting job.
    bool clearing = false; ///< A job that has ended is still leaving its hosts.
    std::string trouble;   ///< What Slurm has against one of its hosts.
    std::string silent;    ///< While it registers: the first host that has not.
};

struct VacantPlace {
    std::string node_set;
    HostIndex first_host = 0;
};

struct SlurmView {
    std::string generation; ///< Changes whenever the controller reads its configuration.
    std::string frozen;     ///< Why the controller keeps no slices now; the rest is then empty.
    std::vector<SliceReport> slices;
    std::vector<VacantPlace> vacant;
};

std::string encode(const std::vector<Command>& commands);
std::string encode(const SlurmView& view);

/// A message that is cut short, or of another version, is refused whole.
Result<std::vector<Command>> decode_commands(std::string_view message);
Result<SlurmView> decode_view(std::string_view message);

} // namespace slices
