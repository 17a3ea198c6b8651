"""The metadata server. A VM is known by its source address; anyone else gets only a token."""

import json
import time
import zlib

from .model.cloud import Cloud
from .model.instance import Instance
from .web import Request, Response

_INSTANCE = "/computeMetadata/v1/instance/"
_TOKEN = _INSTANCE + "service-accounts/default/token"
_PROJECT_NUMBER = 123456789012
_WARNING_SECONDS = {"MIGRATE": 60, "TERMINATE": 3600}


def _maintenance_event(vm: Instance) -> str:
    action = vm.scheduling["onHostMaintenance"]
    is_near = vm.maintenance_at and vm.maintenance_at - time.time() <= _WARNING_SECONDS[action]
    return f"{action}_ON_HOST_MAINTENANCE" if is_near else "NONE"


def _entries(vm: Instance) -> dict[str, str]:
    attributes = vm.attributes()
    entries = {
        "name": vm.name,
        "id": str(vm.id),
        "hostname": f"{vm.name}.c.{vm.project}.internal",
        "zone": f"projects/{_PROJECT_NUMBER}/zones/{vm.location}",
        "machine-type": f"projects/{_PROJECT_NUMBER}/machineTypes/{vm.machine.name}",
        "network-interfaces/0/ip": vm.address,
        "preempted": "TRUE" if vm.preempted else "FALSE",
        "maintenance-event": _maintenance_event(vm),
        "attributes/": "".join(f"{key}\n" for key in sorted(attributes)),
        **{f"attributes/{key}": value for key, value in attributes.items()},
    }
    if maintenance := vm.upcoming_maintenance():
        entries["upcoming-maintenance"] = json.dumps(maintenance)
    return {_INSTANCE + key: value for key, value in entries.items()} | {
        "/computeMetadata/v1/project/project-id": vm.project
    }


def _etag(value: str | None) -> str:
    return f"{zlib.crc32(repr(value).encode()):016x}"


def _response(status: int, body: str, content_type: str = "application/text") -> Response:
    return Response(status, body, content_type, {"Metadata-Flavor": "Google", "ETag": _etag(body)})


class MetadataServer:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud

    def serve(self, request: Request) -> Response:
        if request.headers.get("Metadata-Flavor") != "Google":
            return _response(403, "Missing Metadata-Flavor: Google header.\n")
        if request.verb != "GET":
            return _response(405, "Only GET is allowed.\n")
        timeout = request.query.get("timeout_sec", "3600")
        if not timeout.isdecimal():
            return _response(400, "timeout_sec is a whole number of seconds.\n")

        with self._cloud.clock.lock:
            if request.path == _TOKEN:
                return _response(200, json.dumps(self._cloud.tokens.issue()), "application/json")
            value = self._look_up(request)
            if value is not None and request.query.get("wait_for_change") == "true":
                seen = request.query.get("last_etag", _etag(value))
                self._cloud.clock.wait(lambda: _etag(self._look_up(request)) != seen, int(timeout))
                value = self._look_up(request)
        return _response(404, "Not found.\n") if value is None else _response(200, value)

    def _look_up(self, request: Request) -> str | None:
        vm = self._cloud.fleet.by_address.get(request.source)
        return _entries(vm).get(request.path) if vm else None
