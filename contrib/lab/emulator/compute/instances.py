"""VMs, whether made alone or by a group."""

import copy
import re
from functools import partial

from ..errors import Json, Problem, invalid, not_ready
from ..model.instance import Instance, Owner
from ..model.operations import Operation, Operations
from .call import MUTATION, ZONAL, Call, Method
from .listing import reading_methods
from .rules import check_properties

_COLLECTION = "instances"
_PATH = f"{ZONAL}/{_COLLECTION}"


class _Insertion(Owner):
    """The operation that makes a lone VM lasts until the VM runs."""

    def __init__(self, operations: Operations, operation: Operation) -> None:
        self._finish = partial(operations.finish, operation)

    def vm_running(self, vm: Instance) -> None:
        self._finish()

    def vm_lost(self, vm: Instance, problem: Problem) -> None:
        self._finish([problem])


def _properties_of(call: Call) -> Json:
    """The body as a template would have it: where that has bare names, a VM has zonal URLs."""

    def make_bare(holder: Json, field: str) -> None:
        if field in holder:
            prefix = f"zones/{call.parts['zone']}/{field}s/"
            match = re.fullmatch(f"(?:.*/)?{prefix}([^/]+)", holder[field])
            if not match:
                raise invalid(field, holder[field], f"Must be a URL that ends in {prefix}NAME.")
            holder[field] = match[1]

    properties = copy.deepcopy(call.body)
    make_bare(properties, "machineType")
    for disk in properties.get("disks", []):
        make_bare(disk.get("initializeParams", {}), "diskType")
    for gpu in properties.get("guestAccelerators", []):
        make_bare(gpu, "acceleratorType")
    if url := call.query.get("sourceInstanceTemplate"):
        template = call.follow(call.cloud.templates, "sourceInstanceTemplate", url)
        return template.properties | properties
    return properties


def _insert(call: Call) -> Json:
    fleet, operations = call.cloud.fleet, call.cloud.operations
    properties = _properties_of(call)
    check_properties(properties)
    fleet.check_room(call.project, [call.body["name"]])
    vm = fleet.add(call.scope, call.body["name"], properties, Owner())
    vm.status = "PROVISIONING"

    def work(operation: Operation) -> None:
        vm.owner = _Insertion(operations, operation)
        if vm.deleting:
            operations.finish(operation, [Problem("RESOURCE_NOT_FOUND", "It was deleted.", 404)])
        elif problems := fleet.capacity.shortage(vm.location, vm.chips):
            fleet.forget(vm)
            operations.finish(operation, problems)
        else:
            fleet.launch(vm)

    return call.operate("insert", vm, work)


def _delete(call: Call) -> Json:
    fleet = call.cloud.fleet
    vm = call.find(fleet.instances, _COLLECTION)
    if vm.deleting:
        raise not_ready(vm.path)
    fleet.delete(vm)

    def work(operation: Operation) -> None:
        finish = partial(call.cloud.operations.finish, operation)
        if fleet.instances.get(vm.path) is vm:
            vm.when_gone.append(finish)
        else:
            finish()

    return call.operate("delete", vm, work)


METHODS = [
    *reading_methods(_COLLECTION, _PATH, "Instance", lambda cloud: cloud.fleet.instances),
    Method(
        "instances.insert",
        "POST",
        _PATH,
        _insert,
        (*MUTATION, "sourceInstanceTemplate"),
        "Instance",
    ),
    Method("instances.delete", "DELETE", _PATH + "/{name}", _delete, MUTATION),
]
