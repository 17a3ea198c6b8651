// The cloud as the reconciler sees it: whole slices, with no trace of the API that makes them.
#pragma once

#include "base/time.hpp"
#include "config/config.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace slices {

/// One try at making a slice in one zone with one kind of capacity.
struct SliceOrder {
    std::string id; ///< Lower-case letters and digits, 12 at most. Never used for another slice.
    std::uint32_t attempt = 0; ///< Counts the orders placed for this id.
    std::string node_set;
    SliceType type;
    std::vector<std::string> hosts; ///< VM names, which are node names.
    std::string zone;
    Capacity capacity = Capacity::on_demand;
    std::string reservation;
    Seconds lease{0}; ///< For flex-start.
    VmSettings vm;
};

struct LoginOrder {
    std::string name;
    std::string zone;
    std::string machine_type;
    VmSettings vm;
};

/// A slice that bears this cluster's mark, or whose order is on its way.
struct CloudSlice {
    enum class Phase {
        ordering,   ///< `Cloud::create` has calls left to make.
        unfinished, ///< Left half ordered, as by a crash; `Cloud::create` carries on from there.
        refused,    ///< The order failed for good; see `problem`. Something may be left to remove.
        waiting,    ///< Accepted, but the zone or the quota has no room; see `problem`.
        booting,
        active,
        broken, ///< Some VM or the interconnect was lost; see `problem`.
        deleting,
    };

    std::string id;
    std::uint32_t attempt = 0;
    std::string node_set;
    std::string layout; ///< "v5p=2x2x4"
    std::vector<std::string> hosts;
    std::string zone;
    Capacity capacity = Capacity::on_demand;
    Phase phase = Phase::ordering;
    std::optional<Error> problem;
};

struct CloudView {
    /// When the oldest of the listings behind this view began. Empty until every zone has been
    /// listed once: before that, a slice that is missing here may well exist.
    std::optional<Time> listed_at;
    /// By id. A failed listing leaves the entries as they were. A slice appears with the call to
    /// `create`, and leaves only when the cloud has confirmed that nothing of it remains.
    std::map<std::string, CloudSlice> slices;
    /// Why the view is getting old, if it is.
    std::optional<Error> trouble;
};

/// Calls return at once and may be repeated at will. The work goes on behind them, retried until
/// it is done or fails for good, and shows in `view`.
class Cloud {
public:
    virtual ~Cloud() = default;

    [[nodiscard]] virtual const CloudView& view() const = 0;
    virtual void create(const SliceOrder& order) = 0;
    /// Also withdraws an order that is still on its way.
    virtual void remove(const std::string& id) = 0;
    /// Makes those of these VMs that do not exist.
    virtual void keep_logins(const std::vector<LoginOrder>& logins) = 0;
};

} // namespace slices
