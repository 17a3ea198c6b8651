"""The record of one VM."""

import random
from collections.abc import Sequence

from ..errors import Json, Problem
from ..hypervisor import Vm
from .clock import Action
from .machines import Tpu, find_machine
from .resource import LINK_PREFIX, Resource, timestamp

_MAINTENANCE_WINDOW_SECONDS = 4 * 3600


class Owner:
    """Whoever had a VM made, and is told what becomes of it. Each event is optional."""

    def vm_running(self, vm: "Instance") -> None:
        """It has booted."""

    def vm_repairing(self, vm: "Instance") -> None:
        """Its host has failed, and Google is going to restart it."""

    def vm_lost(self, vm: "Instance", problem: Problem) -> None:
        """It has begun to stop for good, or to be deleted."""

    def vm_stopped(self, vm: "Instance") -> None:
        """It is TERMINATED."""

    def vm_gone(self, vm: "Instance") -> None:
        """It has left the listings."""


def chips_of(properties: Json) -> int:
    machine = find_machine(properties["machineType"])
    attached: int = sum(gpu["acceleratorCount"] for gpu in properties.get("guestAccelerators", []))
    return machine.chips if machine and machine.chips else attached


def scheduling_of(properties: Json) -> Json:
    defaults = {"automaticRestart": True, "onHostMaintenance": "MIGRATE", "preemptible": False}
    return {**defaults, "provisioningModel": "STANDARD", **properties.get("scheduling", {})}


class Instance(Resource):
    kind = "compute#instance"

    def __init__(self, path: str, properties: Json, address: str, owner: Owner) -> None:
        """`properties` are as in a template, with bare names, and have passed the rules."""
        super().__init__(path, {})
        machine = find_machine(properties["machineType"])
        assert machine
        self.machine = machine
        boot_disk = properties["disks"][0]["initializeParams"]
        self.boot_disk: str = boot_disk.get("diskType", machine.boot_disks[0])
        self.chips = chips_of(properties)
        self.scheduling = scheduling_of(properties)
        self.address = address
        self.owner = owner
        self.body = properties | self._resolved(properties)
        self.status = "PENDING"
        self.placed = False  # From then on it counts against the quota, even when TERMINATED.
        self.course = 0  # Counts changes of plan. Steps of an earlier plan are dropped.
        self.when_gone: list[Action] = []
        self.worker_attributes: dict[str, str] = {}
        self.preempted = False
        self.maintenance_at: float | None = None

    @property
    def is_up(self) -> bool:
        """Whether it runs, or is going to with no further call."""
        return self.status in ("STAGING", "RUNNING", "REPAIRING")

    def attributes(self) -> dict[str, str]:
        items = self.body.get("metadata", {}).get("items", [])
        return {item["key"]: item.get("value", "") for item in items} | self.worker_attributes

    def for_hypervisor(self) -> Vm:
        return Vm(
            self.name, self.id, self.location, self.machine.name, self.address, self.attributes()
        )

    def upcoming_maintenance(self) -> Json | None:
        if self.maintenance_at is None:
            return None
        return {
            "type": "SCHEDULED",
            "maintenanceStatus": "PENDING",
            "canReschedule": True,
            "windowStartTime": timestamp(self.maintenance_at),
            "latestWindowStartTime": timestamp(self.maintenance_at),
            "windowEndTime": timestamp(self.maintenance_at + _MAINTENANCE_WINDOW_SECONDS),
        }

    def render(self) -> Json:
        rendered = super().render() | {"status": self.status}
        if maintenance := self.upcoming_maintenance():
            rendered["resourceStatus"] = {"upcomingMaintenance": maintenance}
        return rendered

    def summary(self) -> Json:
        return {
            "name": self.name,
            "status": self.status,
            "machineType": self.machine.name,
            "bootDisk": self.boot_disk,
            "zone": self.location,
            "id": str(self.id),
            "address": self.address,
            "provisioningModel": self.scheduling["provisioningModel"],
        }

    def _resolved(self, properties: Json) -> Json:
        """The fields that read differently on a VM than in the request for it."""
        zone = LINK_PREFIX + self.scope
        first, *others = properties["networkInterfaces"]
        resolved = {
            "machineType": f"{zone}/machineTypes/{self.machine.name}",
            "scheduling": self.scheduling,
            "networkInterfaces": [first | {"name": "nic0", "networkIP": self.address}, *others],
            "disks": [
                {"source": f"{zone}/disks/{self.name}" + (f"-{index}" if index else "")}
                | {key: value for key, value in disk.items() if key != "initializeParams"}
                for index, disk in enumerate(properties["disks"])
            ],
        }
        if "guestAccelerators" in properties:
            resolved["guestAccelerators"] = [
                gpu | {"acceleratorType": f"{zone}/acceleratorTypes/{gpu['acceleratorType']}"}
                for gpu in properties["guestAccelerators"]
            ]
        return resolved


def number_workers(vms: Sequence[Instance], tpu: Tpu, topology: str) -> None:
    """Google promises no link between names and worker ids, so here their orders always differ."""
    workers = random.sample(vms, len(vms))
    if workers == list(vms):
        workers.reverse()
    endpoints = ",".join(vm.name for vm in workers)
    bounds = (tpu.hosts_along_axes(topology) + [1])[:3]
    for number, vm in enumerate(workers):
        environment = {
            "TPU_WORKER_ID": number,
            "TPU_ACCELERATOR_TYPE": tpu.size_name(topology),
            "TOPOLOGY": topology,
            "HOST_BOUNDS": ",".join(map(str, bounds)),
        }
        vm.worker_attributes = {
            "agent-worker-number": str(number),
            "worker-network-endpoints": endpoints,
            "tpu-env": "".join(f"{key}: '{value}'\n" for key, value in environment.items()),
        }
