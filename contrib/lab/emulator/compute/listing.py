"""Listings: filter, order and pages. A page token is a cursor, so it survives changes."""

import base64
import json
from collections.abc import Callable, Collection, Mapping

from ..errors import Json, invalid
from ..model.cloud import Cloud
from ..model.resource import LINK_PREFIX, Resource, last_part
from .call import GLOBAL, PROJECT, Call, Method
from .filters import parse_filter
from .shapes import SHAPES

LISTING = ("filter", "maxResults", "orderBy", "pageToken", "returnPartialSuccess")
_AGGREGATED = (*LISTING, "includeAllScopes")

_LARGEST_PAGE = 500
_OUTPUT_FIELDS = "id name creationTimestamp selfLink status zone region".split()
_OPERATION_FIELDS = "operationType targetLink targetId user clientOperationId insertTime".split()
_EMPTY_SCOPE = {"warning": {"code": "NO_RESULTS_ON_PAGE", "message": "No results on this page."}}


def reading_methods(
    name: str, path: str, shape: str, store: Callable[[Cloud], Mapping[str, Resource]]
) -> list[Method]:
    """get and list, and aggregatedList for a resource that lives in many zones or regions."""
    collection = last_part(path)

    def get(call: Call) -> Json:
        return call.find(store(call.cloud), collection).render()

    def list_here(call: Call) -> Json:
        page = _page_of(call, store(call.cloud), f"{call.scope}/", shape)
        return _envelope(f"{call.scope}/{collection}", shape, "List") | page

    def list_everywhere(call: Call) -> Json:
        return _list_aggregated(call, store(call.cloud), collection, shape)

    methods = [
        Method(f"{name}.get", "GET", path + "/{name}", get),
        Method(f"{name}.list", "GET", path, list_here, LISTING),
    ]
    if name == collection and not path.startswith(GLOBAL):
        path = f"{PROJECT}/aggregated/{collection}"
        methods.append(Method(f"{name}.aggregatedList", "GET", path, list_everywhere, _AGGREGATED))
    return methods


def paginate(
    call: Call, entries: Mapping[str, Callable[[], Json]], fields: Collection[str], key: str
) -> Json:
    """One page of `entries` under `key`, in the order of their keys, and a token if more follow."""
    matches = parse_filter(call.query.get("filter", ""), fields)
    number, cursor = _read_token(call.query.get("pageToken"))
    size = _page_size(call, number)
    items: list[Json] = []
    page: Json = {}
    for position in sorted(position for position in entries if position > cursor):
        if matches(item := entries[position]()):
            if len(items) == size:
                token = json.dumps([number + 1, cursor]).encode()
                page["nextPageToken"] = base64.b64encode(token).decode()
                break
            items.append(item)
            cursor = position
    return {key: items, **page} if items else page


def _list_aggregated(
    call: Call, store: Mapping[str, Resource], collection: str, shape: str
) -> Json:
    project = f"projects/{call.project}/"
    page = _page_of(call, store, project, shape)
    scopes: Json = {}
    for item in page.pop("items", []):
        scope = store[item["selfLink"].removeprefix(LINK_PREFIX)].scope.removeprefix(project)
        scopes.setdefault(scope, {collection: []})[collection].append(item)
    # Google names every scope it has, with a warning in place of an empty list.
    is_regional = collection == "resourcePolicies"
    scopes.setdefault("regions/us-west1" if is_regional else "zones/us-west1-a", _EMPTY_SCOPE)
    envelope = _envelope(f"{project}aggregated/{collection}", shape, "AggregatedList")
    return envelope | {"items": scopes} | page


def _envelope(path: str, shape: str, suffix: str) -> Json:
    kind = f"compute#{shape[0].lower()}{shape[1:]}{suffix}"
    return {"kind": kind, "id": path, "selfLink": LINK_PREFIX + path}


def _page_of(call: Call, store: Mapping[str, Resource], prefix: str, shape: str) -> Json:
    order = call.query.get("orderBy", "name")
    if order not in ("name", "creationTimestamp desc"):
        raise invalid("orderBy", order, "Must be 'name' or 'creationTimestamp desc'.")
    entries = {
        path if order == "name" else f"{2**64 - resource.id:020}": resource.render
        for path, resource in store.items()
        if path.startswith(prefix)
    }
    own_fields = _OPERATION_FIELDS if shape == "Operation" else SHAPES[shape]["properties"]
    return paginate(call, entries, [*_OUTPUT_FIELDS, *own_fields], "items")


def _read_token(token: str | None) -> tuple[int, str]:
    if not token:
        return 0, ""
    try:
        number, cursor = json.loads(base64.b64decode(token, validate=True))
        return int(number), str(cursor)
    except (TypeError, ValueError):
        raise invalid("pageToken", token, "Not a token from this listing.") from None


def _page_size(call: Call, number: int) -> int:
    asked = call.query.get("maxResults", "0")
    if not asked.isdecimal() or int(asked) > _LARGEST_PAGE:
        raise invalid("maxResults", asked, f"Must be 0 to {_LARGEST_PAGE}.")
    size = int(asked) or _LARGEST_PAGE
    if call.cloud.page_size is None:
        return size
    # Only a missing token ends a listing: a full page is followed by an empty and a short one.
    size = min(size, call.cloud.page_size)
    return (size, 0, (size + 1) // 2)[number % 3]
