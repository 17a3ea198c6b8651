"""What can go wrong with a VM, and what Google then does with it and its slice."""

import time
from collections.abc import Callable
from functools import partial

from ..errors import ApiError, Problem
from .cloud import Cloud
from .instance import Instance
from .slice import Slice


class Faults:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._fleet = cloud.fleet
        self._strikes: dict[str, Callable[[Instance], None]] = {
            "crash": self._crash,
            "delete": self._fleet.delete,
            "preempt": self._preempt,
            "maintenance": self._maintain,
            "interconnect": self._cut_interconnect,
            "shutdown": self._shut_down,
        }

    def inject(self, kind: str, vm: Instance, notice: float) -> None:
        """Only preemption and maintenance show their notice; other faults just come later."""

        def can_strike() -> bool:
            return vm.is_up or kind == "delete"

        if not can_strike():
            raise ApiError(400, "invalid", f"{vm.name} is {vm.status}: it can only be deleted")
        if kind == "interconnect" and not isinstance(vm.owner, Slice):
            raise ApiError(400, "invalid", f"{vm.name} has no interconnect: it is not in a slice")
        if kind == "preempt":
            vm.preempted = True
        if kind == "maintenance":
            vm.maintenance_at = time.time() + notice
        strike = partial(self._strikes[kind], vm)
        if notice:
            self._cloud.clock.after(notice, lambda: can_strike() and strike())
        else:
            strike()

    def _crash(self, vm: Instance) -> None:
        self._lose_host(vm, "hostError")

    def _maintain(self, vm: Instance) -> None:
        vm.maintenance_at = None
        if vm.scheduling["onHostMaintenance"] == "MIGRATE":
            self._record("migrateOnHostMaintenance", vm)
        else:
            self._lose_host(vm, "terminateOnHostMaintenance")

    def _lose_host(self, vm: Instance, event: str) -> None:
        self._record(event, vm)
        if vm.scheduling["automaticRestart"]:
            self._fleet.restart(vm)
            vm.owner.vm_repairing(vm)
        else:
            self._fleet.stop(vm, Problem("HOST_ERROR", f"'{vm.name}' lost its host."))

    def _preempt(self, vm: Instance) -> None:
        """Google does this only to Spot VMs. Here any can be, so that any cluster can be tested."""
        problem = Problem("INSTANCE_PREEMPTED", f"'{vm.name}' was preempted.")
        for each in vm.owner.vms() if isinstance(vm.owner, Slice) else [vm]:
            each.preempted = True
            self._record("preempted", each)
            self._fleet.terminate(each, problem)

    def _cut_interconnect(self, vm: Instance) -> None:
        """As in All Capacity mode, where Google moves nothing."""
        assert isinstance(vm.owner, Slice)
        vm.owner.fail(Problem("INTERCONNECT_ERROR", f"A link of '{vm.name}' has failed."))

    def _shut_down(self, vm: Instance) -> None:
        self._record("guestTerminate", vm)
        self._fleet.stop(vm, Problem("INSTANCE_STOPPED", f"'{vm.name}' shut itself down."))

    def _record(self, event: str, vm: Instance) -> None:
        self._cloud.operations.record_event(f"compute.instances.{event}", vm)
