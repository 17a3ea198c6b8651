"""The check against Google's schemas, and the emulator's own tables against the same."""

import json
import re
from contextlib import suppress

import pytest
from compute_client import GROUPS, INSTANCES, POLICIES, Client, Refused, policy

from emulator import Emulator
from emulator.compute.api import METHODS
from emulator.compute.shapes import SHAPES
from emulator.discovery import NEWER_FIELDS


@pytest.fixture
def document(shared):
    return json.loads((shared / "discovery/compute.v1.json").read_text())


@pytest.mark.parametrize(
    "violation, verb, path, body, query",
    [
        ("body: unknown field 'labels'", "POST", POLICIES, policy("p") | {"labels": {}}, {}),
        ("body.id: 5 is not of type string", "POST", POLICIES, policy("p") | {"id": 5}, {}),
        ("field 'targetSize' is missing", "POST", GROUPS, {"name": "g"}, {}),
        ("takes no body", "POST", f"{GROUPS}/g/listManagedInstances", {}, {}),
        ("parameter 'size' is missing", "POST", f"{GROUPS}/g/resize", None, {}),
        ("unknown parameter 'pageSize'", "GET", INSTANCES, None, {"pageSize": 1}),
        ("not of type boolean", "GET", INSTANCES, None, {"returnPartialSuccess": 1}),
        ("fields/items: unknown field 'state'", "GET", INSTANCES, None, {"fields": "items/state"}),
        ("'VM' does not match", "GET", f"{INSTANCES}/VM", None, {}),
        ("no such method", "POST", f"{GROUPS}/g/deleteInstances", {}, {}),
    ],
)
def test_bad_request_is_a_violation(shared, api, control, violation, verb, path, body, query):
    with suppress(Refused):
        api.call(verb, path, body, **query)
    (recorded,) = control.violations()
    assert violation in recorded


def test_bad_reply_is_a_violation(document, tmp_path):
    del document["schemas"]["InstanceList"]["properties"]["kind"]
    (tmp_path / "compute.v1.json").write_text(json.dumps(document))
    emulator = Emulator(None, listen=("127.0.0.1", 0), discovery=tmp_path)
    emulator.start()
    try:
        Client(emulator.port).get(INSTANCES)
    finally:
        emulator.stop()
    assert emulator.violations() == ["compute.instances.list: reply: unknown field 'kind'"]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_method_is_googles(document, method):
    resource, name = method.name.split(".")
    theirs = document["resources"][resource]["methods"][name]
    assert (method.id, method.verb) == (theirs["id"], theirs["httpMethod"])
    assert re.sub("{.*?}", "*", method.path) == re.sub("{.*?}", "*", theirs["flatPath"])
    assert set(method.parameters) <= set(theirs["parameters"])
    assert method.body == theirs.get("request", {}).get("$ref")


@pytest.mark.parametrize("shape", SHAPES)
def test_shape_allows_nothing_that_google_does_not(document, shape):
    def compare(ours, theirs):
        newer = NEWER_FIELDS.get(theirs.get("$ref"), {})
        theirs = document["schemas"].get(theirs.get("$ref"), theirs)
        assert (ours["type"], ours.get("format")) == (theirs["type"], theirs.get("format"))
        assert set(ours.get("enum", [])) <= set(theirs.get("enum", []))
        if "items" in ours:
            compare(ours["items"], theirs["items"])
        for name, member in ours.get("properties", {}).items():
            compare(member, (theirs["properties"] | newer)[name])

    compare(SHAPES[shape], {"$ref": shape})
