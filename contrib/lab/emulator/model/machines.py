"""The machine types on offer. Kept apart from the product's catalog, so that it can check it."""

import math
import re
from dataclasses import dataclass

_PERSISTENT: tuple[str, ...] = ("pd-balanced", "pd-ssd", "pd-standard")
_HYPERDISK: tuple[str, ...] = ("hyperdisk-balanced",)


@dataclass(frozen=True)
class Tpu:
    family: str
    host_shape: str
    count_per_chip: int  # What the number in a name like v5p-32 counts, for each chip.
    listed: tuple[str, ...]
    most_chips: int = 0  # Up to this size, any three even axes will do as well.

    def offers(self, topology: str) -> bool:
        axes = axes_of(topology)
        is_even_box = len(axes) == 3 and all(axis % 2 == 0 for axis in axes)
        return topology in self.listed or is_even_box and math.prod(axes) <= self.most_chips

    def hosts_along_axes(self, topology: str) -> list[int]:
        return [axis // host for axis, host in zip(axes_of(topology), axes_of(self.host_shape))]

    def size_name(self, topology: str) -> str:
        return f"{self.family}-{math.prod(axes_of(topology)) * self.count_per_chip}"


@dataclass(frozen=True)
class Machine:
    name: str
    boot_disks: tuple[str, ...]  # The first is the default.
    chips: int = 0  # TPU chips, or GPUs that come with the type.
    tpu: Tpu | None = None
    only_short_lived: bool = False  # Sold only as Spot or flex-start.
    cpus: int = 0  # Known only where the name says so.


def axes_of(topology: str) -> list[int]:
    return [int(axis) for axis in topology.split("x")]


def _tpu_machine(name: str, boot_disks: tuple[str, ...], tpu: Tpu) -> Machine:
    return Machine(name, boot_disks, math.prod(axes_of(tpu.host_shape)), tpu)


_V6E_SHAPES = ("2x2", "2x4", "4x4", "4x8", "8x8", "8x16", "16x16")
_G2_GPUS = {4: 1, 8: 1, 12: 1, 16: 1, 32: 1, 24: 2, 48: 4, 96: 8}
_ACCELERATED = [
    _tpu_machine("tpu7x-standard-4t", _HYPERDISK, Tpu("tpu7x", "2x2x1", 2, ("2x2x1",), 9216)),
    _tpu_machine("ct5p-hightpu-4t", ("pd-balanced",), Tpu("v5p", "2x2x1", 2, ("2x2x1",), 6144)),
    _tpu_machine("ct6e-standard-1t", _HYPERDISK, Tpu("v6e", "1x1", 1, ("1x1",))),
    _tpu_machine("ct6e-standard-4t", _HYPERDISK, Tpu("v6e", "2x2", 1, _V6E_SHAPES)),
    _tpu_machine("ct6e-standard-8t", _HYPERDISK, Tpu("v6e", "2x4", 1, ("2x4",))),
    *(
        Machine(f"a3-highgpu-{n}g", _PERSISTENT[:2] + _HYPERDISK, n, only_short_lived=n < 8)
        for n in (1, 2, 4, 8)
    ),
    *(
        Machine(f"a2-{kind}gpu-{n}g", _PERSISTENT, n)
        for kind in ("high", "ultra")
        for n in (1, 2, 4, 8)
    ),
    Machine("a2-megagpu-16g", _PERSISTENT, 16),
    *(Machine(f"g2-standard-{cpus}", _PERSISTENT[:2], n) for cpus, n in _G2_GPUS.items()),
]
_BY_NAME = {machine.name: machine for machine in _ACCELERATED}

_SERIES_DISKS = {
    **dict.fromkeys(("e2", "n1", "n2", "n2d", "c2", "c2d", "t2d"), _PERSISTENT),
    **dict.fromkeys(("c3", "c3d"), _PERSISTENT[:2] + _HYPERDISK),
    **dict.fromkeys(("n4", "n4d", "c4", "c4d"), _HYPERDISK),
}

# For the GPUs that are attached to N1: the most vCPUs that each count of them allows.
ATTACHED_GPUS = {
    "nvidia-tesla-v100": {1: 12, 2: 24, 4: 48, 8: 96},
    "nvidia-tesla-t4": {1: 48, 2: 48, 4: 96},
    "nvidia-tesla-p4": {1: 24, 2: 48, 4: 96},
}


def find_machine(name: str) -> Machine | None:
    general = re.fullmatch(r"(\w+)-(?:standard|highmem|highcpu)-([1-9][0-9]{0,2})", name)
    if general and general[1] in _SERIES_DISKS:
        return Machine(name, _SERIES_DISKS[general[1]], cpus=int(general[2]))
    if name in ("e2-micro", "e2-small", "e2-medium"):
        return Machine(name, _PERSISTENT)
    return _BY_NAME.get(name)
