"""Zonal, regional and global operations."""

from ..errors import Json
from ..model.operations import Operation
from .call import GLOBAL, REGIONAL, ZONAL, Call, Method
from .listing import LISTING, list_in_scope

_LONGEST_WAIT = 120
_IMPATIENT_EVERY = 4


def _find(call: Call) -> Operation:
    return call.find(call.cloud.operations.by_path, "operations")


def _wait(call: Call) -> Json:
    operation = _find(call)
    # Google may answer at any time, with the operation unfinished. So now and then does this.
    waits = sum(count for method, count in call.cloud.calls.items() if method.endswith(".wait"))
    if waits % _IMPATIENT_EVERY:
        call.cloud.clock.wait(operation.is_done, _LONGEST_WAIT)
    return operation.render()


def _list(call: Call) -> Json:
    return list_in_scope(call, call.cloud.operations.by_path, "operations", "Operation")


def _methods(name: str, scope: str) -> list[Method]:
    path = f"{scope}/operations"
    return [
        Method(f"{name}.list", "GET", path, _list, LISTING),
        Method(f"{name}.get", "GET", path + "/{name}", lambda call: _find(call).render()),
        Method(f"{name}.wait", "POST", path + "/{name}/wait", _wait),
    ]


METHODS = [
    *_methods("zoneOperations", ZONAL),
    *_methods("regionOperations", REGIONAL),
    *_methods("globalOperations", GLOBAL),
]
