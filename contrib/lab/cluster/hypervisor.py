"""Boots and halts the lab's VMs, for the cloud emulator and for the lab itself."""

import json
import subprocess
from pathlib import Path

import emulator

from . import conf, paths, sysfs
from .daemon import Daemon, log_file
from .errors import LabError, complain
from .machine import Machine
from .network import Network


class Hypervisor(emulator.Hypervisor):
    def __init__(self, network: Network) -> None:
        self._network = network
        self._machines: dict[str, Machine] = {}
        self._tpu_machines = {}
        if paths.SSLICE.exists():
            catalog = json.loads(subprocess.check_output([paths.SSLICE, "list", "--json"]))
            self._tpu_machines = {
                entry["name"]: entry for entry in sysfs.tpu_machine_types(catalog)
            }

    def boot(self, vm: emulator.Vm) -> None:
        try:
            self._start(
                vm.name, vm.address, self._hardware(vm.machine_type, getattr(vm, "gpu_count", 0))
            )
        except (LabError, OSError, subprocess.CalledProcessError) as error:
            complain(f"cannot boot {vm.name}: {error}")
            raise

    def halt(self, vm: emulator.Vm) -> None:
        self._machines.pop(vm.name).halt()

    def boot_own(self, name: str, gpus: int = 0) -> None:
        """Boots a machine that the cloud knows nothing of."""
        self._start(name, self._network.own_address(name), self._hardware("", gpus))

    def is_up(self, name: str) -> bool:
        return name in self._machines

    def machine(self, name: str) -> Machine:
        if machine := self._machines.get(name):
            return machine
        raise LabError(f"no VM named {name} is up; there are {', '.join(sorted(self._machines))}")

    def _hardware(self, machine_type: str, gpus: int) -> list[tuple[Path, Path]]:
        machine = sysfs.gpu_machine(gpus) if gpus else self._tpu_machines.get(machine_type)
        return sysfs.mounts(machine, paths.HARDWARE) if machine else []

    def _start(self, name: str, address: str, hardware: list[tuple[Path, Path]]) -> None:
        if self.is_up(name):
            raise LabError("another VM of that name is up")
        is_node = conf.is_node(name)
        machine = Machine(name, address, self._network, is_node, hardware)
        log_file(name).touch()
        if is_node:
            # With -b, slurmd reports its own start as the boot time, and not the real machine's.
            slurmd = [paths.program("slurmd"), "-D", "-b"]
            Daemon(name, slurmd, own_log=True, spawn=machine.spawn).start()
        self._machines[name] = machine
