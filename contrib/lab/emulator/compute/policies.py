"""Resource policies, of which only the workload kind is emulated."""

from ..errors import Json, invalid
from ..model.operations import Operation
from ..model.resource import Policy
from .call import MUTATION, PROJECT, REGIONAL, Call, Method
from .groups import delete_unless_used
from .listing import AGGREGATED, LISTING, list_aggregated, list_in_scope
from .shapes import require

_COLLECTION = "resourcePolicies"
_PATH = f"{REGIONAL}/{_COLLECTION}"
_AGGREGATED_PATH = f"{PROJECT}/aggregated/{_COLLECTION}"


def _find(call: Call) -> Policy:
    return call.find(call.cloud.policies, _COLLECTION)


def _insert(call: Call) -> Json:
    require(call.body, "workloadPolicy")
    require(call.body["workloadPolicy"], "type", within="resource.workloadPolicy")
    policies = call.cloud.policies
    policy = Policy(call.free_path(policies, _COLLECTION), call.body)
    if policy.topology and (kind := call.body["workloadPolicy"]["type"]) != "HIGH_THROUGHPUT":
        raise invalid("workloadPolicy.type", kind, "A topology needs HIGH_THROUGHPUT.")
    problems = call.cloud.capacity.over_quota("policies", len(policies) + 1, policy.location)
    if not problems:
        policies[policy.path] = policy

    def work(operation: Operation) -> None:
        policy.ready = True
        call.cloud.operations.finish(operation, problems)

    return call.operate("insert", policy, work)


def _list(call: Call) -> Json:
    return list_in_scope(call, call.cloud.policies, _COLLECTION, "ResourcePolicy")


def _list_all(call: Call) -> Json:
    return list_aggregated(call, call.cloud.policies, _COLLECTION, "ResourcePolicy")


def _delete(call: Call) -> Json:
    return delete_unless_used(call, call.cloud.policies, _find(call))


METHODS = [
    Method("resourcePolicies.insert", "POST", _PATH, _insert, MUTATION, "ResourcePolicy"),
    Method("resourcePolicies.list", "GET", _PATH, _list, LISTING),
    Method("resourcePolicies.aggregatedList", "GET", _AGGREGATED_PATH, _list_all, AGGREGATED),
    Method("resourcePolicies.get", "GET", _PATH + "/{name}", lambda call: _find(call).render()),
    Method("resourcePolicies.delete", "DELETE", _PATH + "/{name}", _delete, MUTATION),
]
