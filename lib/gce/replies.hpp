// The parts of Google's replies that we use, each with the `fields` selector that asks for it.
// Whatever else a reply holds is ignored.
#pragma once

#include "base/result.hpp"
#include "json/json.hpp"

namespace slices::gce {

struct Group {
    struct Statuses {
        std::int64_t running = 0;
        std::int64_t starting = 0; ///< Given a machine, but not yet running.
        std::int64_t pending = 0;  ///< Waiting for a machine.
        std::int64_t halted = 0;   ///< Stopped, suspended, in repair, or on the way there.
    };

    std::string name;
    std::string description;
    std::vector<std::string> prerequisites; ///< The paths of its template and policy.
    bool linked = false;                    ///< It has a workload policy, and so a slice state.
    std::int64_t size = 0;
    std::int64_t left_alone = 0; ///< VMs that the group is doing nothing to.
    std::int64_t deleting = 0;
    std::string state; ///< The slice's: ACTIVE, FAILED, ...
    std::optional<Statuses> statuses;
    std::optional<Error> state_error;
    std::optional<Error> progress_error; ///< Why its VMs could not be made at the last try.
};

inline constexpr std::string_view group_fields =
    "name,description,instanceTemplate,resourcePolicies,targetSize,currentActions(none,deleting),"
    "status(appliedAcceleratorTopologies,bulkInstanceOperation,currentInstanceStatuses)";
Group read_group(const Json& group);

struct Vm {
    std::string name;
    std::string status; ///< Empty while there is no VM.
    std::string action;
    std::optional<Error> last_error;
};

inline constexpr std::string_view vm_fields =
    "managedInstances(name,instance,instanceStatus,currentAction,lastAttempt)";
std::vector<Vm> read_vms(const Json& reply);

/// One page of an aggregated list.
struct ScopedPage {
    struct Item {
        std::string scope; ///< "zones/ZONE" or "regions/REGION"
        std::string name;
        std::string description;
    };

    std::vector<Item> items;
    std::vector<std::string> unreachable; ///< Scopes that may hold more.
};

std::string scoped_fields(std::string_view collection);
/// Fails if the page admits to gaps but does not say where.
Result<ScopedPage> read_scoped_page(const Json& page, std::string_view collection);

} // namespace slices::gce
