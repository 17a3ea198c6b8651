"""The way of every call: route, outage, token, parameters, body, handler, selection of fields."""

import re
from collections.abc import Iterable
from typing import cast
from urllib.parse import unquote

from ..discovery import Discovery, path_pattern
from ..errors import ApiError, Json, invalid, not_found
from ..model.cloud import Cloud
from ..model.resource import REGION, ZONE
from ..selector import parse_selector, select
from ..web import Request, Response, error_response, json_response
from . import groups, instances, operations, policies, templates
from .call import Call, Method
from .shapes import check_body

METHODS = [
    method
    for module in (groups, instances, operations, policies, templates)
    for method in module.METHODS
]
_COMMON_PARAMETERS = ("alt", "fields", "prettyPrint", "quotaUser")
_UUID = re.compile(r"(?![-0]*$)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class ComputeApi:
    def __init__(self, cloud: Cloud, discovery: Discovery | None) -> None:
        self.method_ids = [method.id for method in METHODS]
        self._cloud = cloud
        self._discovery = discovery
        self._routes = [(path_pattern("/compute/v1/" + method.path), method) for method in METHODS]

    def serve(self, request: Request) -> Response | None:
        method, parts = self._route(request)
        if self._discovery:
            self._report(method, self._discovery.check_request(method.id, request))
        with self._cloud.clock.lock:
            outage = self._cloud.count_call(method.id)
        if outage and not outage.lose_reply:
            raise outage.error()
        try:
            response = json_response(self._answer(method, parts, request))
        except ApiError as error:
            response = error_response(error)
        return None if outage else response

    def _route(self, request: Request) -> tuple[Method, dict[str, str]]:
        for pattern, method in self._routes:
            if method.verb == request.verb and (match := pattern.fullmatch(request.path)):
                return method, {name: unquote(part) for name, part in match.groupdict().items()}
        # A client may well take the 404 for "already deleted", so it must not pass unnoticed.
        self._cloud.violations.append(f"{request.verb} {request.path}: no such method is emulated")
        raise not_found(request.path)

    def _answer(self, method: Method, parts: dict[str, str], request: Request) -> Json:
        self._authenticate(request)
        _check_parameters(method, parts, request.query)
        selector = parse_selector(request.query["fields"]) if "fields" in request.query else {}
        call = Call(self._cloud, parts, request.query, check_body(request.json(), method.body))
        with self._cloud.clock.lock:
            first = self._cloud.operations.by_request.get((call.project, call.request_id or ""))
            reply = first.render() if first else method.handler(call)
        reply = cast(Json, select(reply, selector))
        if self._discovery:
            self._report(method, self._discovery.check_reply(method.id, reply))
        return reply

    def _authenticate(self, request: Request) -> None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme != "Bearer":
            raise ApiError(401, "required", "The request has no bearer token.")
        with self._cloud.clock.lock:
            if not self._cloud.tokens.is_valid(token):
                raise ApiError(401, "authError", "The bearer token is unknown or has expired.")

    def _report(self, method: Method, violations: Iterable[str]) -> None:
        self._cloud.violations.extend([f"{method.id}: {violation}" for violation in violations])


def _check_parameters(method: Method, parts: dict[str, str], query: dict[str, str]) -> None:
    for name, pattern in (("zone", ZONE), ("region", REGION)):
        if name in parts and not pattern.fullmatch(parts[name]):
            raise invalid(name, parts[name], f"Unknown {name}.")
    for name, value in query.items():
        if name not in method.parameters + _COMMON_PARAMETERS:
            raise invalid(name, value, f"{method.id} has no such parameter.")
    if "requestId" in query and not _UUID.fullmatch(query["requestId"]):
        raise invalid("requestId", query["requestId"], "Must be a UUID, and not all zeros.")
