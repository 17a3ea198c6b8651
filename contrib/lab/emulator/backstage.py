"""The control API: POST /lab/COMMAND, with the command's arguments as a JSON object."""

import inspect
import math
from collections.abc import Callable, Collection
from typing import Any

from .control import FAULTS, QUOTAS, STAGES
from .errors import ApiError, Json
from .model.cloud import Cloud, Outage
from .model.faults import Faults
from .model.resource import ZONE, Resource
from .web import Request, Response, json_response


def _require(condition: object, message: str) -> None:
    if not condition:
        raise ApiError(400, "invalid", message)


def _require_choice(what: str, value: str, choices: Collection[str]) -> None:
    _require(value in choices, f"unknown {what} '{value}'; try {', '.join(choices)}")


def _require_amount(what: str, value: float | None) -> None:
    _require(value is None or 0 <= value < math.inf, f"{what} must be 0 or more, not {value}")


def _summaries(resources: Collection[Resource]) -> list[Json]:
    return [resource.summary() for resource in sorted(resources, key=lambda each: each.name)]


class Backstage:
    """Each `do_` method is a command, described in control.py."""

    def __init__(self, cloud: Cloud, method_ids: Collection[str]) -> None:
        self._cloud = cloud
        self._faults = Faults(cloud)
        self._method_ids = method_ids

    def serve(self, request: Request) -> Response:
        name = request.path.removeprefix("/lab/")
        command: Callable[..., Any] | None = getattr(self, "do_" + name.replace("-", "_"), None)
        if command is None:
            raise ApiError(404, "notFound", f"unknown command '{name}'")
        arguments = request.json() or {}
        try:
            inspect.signature(command).bind(**arguments)
        except TypeError as error:
            raise ApiError(400, "invalid", f"{name}: {error}") from None
        with self._cloud.clock.lock:
            result = command(**arguments)
            self._cloud.clock.announce_change()
        return json_response(result)

    def do_list(self) -> Json:
        return {
            "instances": _summaries(self._cloud.fleet.instances.values()),
            "groups": _summaries(self._cloud.groups.values()),
            "policies": _summaries(self._cloud.policies.values()),
            "templates": _summaries(self._cloud.templates.values()),
            "tpuNodes": [],
            "queuedResources": [],
        }

    def do_stats(self) -> Json:
        return {"calls": dict(sorted(self._cloud.calls.items()))}

    def do_violations(self) -> list[str]:
        return list(self._cloud.violations)

    def do_fault(self, kind: str, vm: str, notice: float = 0) -> None:
        _require_choice("fault", kind, FAULTS)
        _require_amount("the notice", notice)
        named = [each for each in self._cloud.fleet.instances.values() if each.name == vm]
        _require(named, f"there is no VM named '{vm}'; `list` shows those that exist")
        _require(len(named) == 1, f"several projects have a VM named '{vm}'")
        self._faults.inject(kind, named[0], notice)

    def do_stockout(self, zone: str, on: bool) -> None:
        _require(ZONE.fullmatch(zone), f"'{zone}' is not the name of a zone, such as us-east5-a")
        self._cloud.capacity.set_stockout(zone, on)

    def do_hold(self, stage: str, on: bool) -> None:
        _require_choice("stage", stage, STAGES)
        self._cloud.clock.set_hold(stage, on)

    def do_quota(self, kind: str, limit: int | None) -> None:
        _require_choice("quota", kind, QUOTAS)
        _require_amount("a quota", limit)
        self._cloud.capacity.set_quota(kind, limit)

    def do_fail(
        self, method: str, status: int, times: int, lose_reply: bool, reason: str | None
    ) -> None:
        _require_choice("method", method, ["all", *self._method_ids])
        _require(lose_reply or 400 <= status < 600, f"{status} is no HTTP error; try 400 to 599")
        _require_amount("the number of times", times)
        self._cloud.outages[method] = Outage(status, reason, times, lose_reply)

    def do_page_size(self, size: int | None) -> None:
        _require(size is None or size > 0, f"a page size must be 1 or more, not {size}")
        self._cloud.page_size = size

    def do_repair_time(self, seconds: float) -> None:
        _require_amount("the repair time", seconds)
        self._cloud.fleet.repair_seconds = seconds

    def do_expire_tokens(self) -> None:
        self._cloud.tokens.expire_all()
