"""Google's own Python client, built from Google's schemas, makes slices in the emulator."""

import json
import socket

import pytest
from compute_client import named, policy, properties, slice_group, until
from tpu_client import LOCATION, node, queued

google = pytest.importorskip("googleapiclient.discovery", reason="needs python3-googleapi")
httplib2 = pytest.importorskip("httplib2")

IN_ZONE = {"project": "demo", "zone": "us-east5-a"}


@pytest.fixture
def google_client(shared, emulator, api, monkeypatch):
    """A function that builds a client, which can connect to nothing but the emulator."""
    resolve = socket.getaddrinfo

    def resolve_only_the_emulator(host, port, *others, **options):
        assert (host, port) == ("127.0.0.1", emulator.port)
        return resolve(host, port, *others, **options)

    class Authorized(httplib2.Http):
        def request(self, uri, method="GET", body=None, headers=None, **options):
            assert uri.startswith(origin)
            headers = {**headers, "Authorization": f"Bearer {api.token}"}
            return super().request(uri, method, body, headers, **options)

    def build_client(file, root):
        document = json.loads((shared / "discovery" / file).read_text())
        document["rootUrl"] = origin + root
        return google.build_from_document(document, http=Authorized(proxy_info=None))

    origin = f"http://127.0.0.1:{emulator.port}/"
    monkeypatch.setattr(socket, "getaddrinfo", resolve_only_the_emulator)
    return build_client


def everything(collection, key, **parameters):
    """Follows the pages by the client's own means."""
    items, request = [], collection.list(**parameters)
    while request:
        page = request.execute()
        items += page.get(key, [])
        request = collection.list_next(request, page)
    return items


def test_it_makes_lists_and_deletes_a_slice_on_compute_engine(google_client, control):
    compute = google_client("compute.v1.json", "")
    groups, group = compute.instanceGroupManagers(), {**IN_ZONE, "instanceGroupManager": "s"}
    in_project, in_region = {"project": "demo"}, {"project": "demo", "region": "us-east5"}

    def finish(request, operations, scope):
        wait = operations.wait(operation=request.execute()["name"], **scope)
        until(lambda: wait.execute()["status"] == "DONE")
        assert "error" not in wait.execute()

    def state():
        return groups.get(**group).execute()["status"]["appliedAcceleratorTopologies"][0]["state"]

    template = {"name": "s", "properties": properties()}
    insertion = compute.instanceTemplates().insert(body=template, **in_project)
    finish(insertion, compute.globalOperations(), in_project)
    insertion = compute.resourcePolicies().insert(body=policy("s"), **in_region)
    finish(insertion, compute.regionOperations(), in_region)
    zonal = compute.zoneOperations(), IN_ZONE
    finish(groups.insert(body=slice_group("s"), **IN_ZONE), *zonal)
    finish(groups.createInstances(body=named(*"abcd"), **group), *zonal)
    until(lambda: state() == "ACTIVE")

    control.page_size(2)
    vms = everything(compute.instances(), "items", **IN_ZONE)
    assert {vm["name"]: vm["status"] for vm in vms} == dict.fromkeys("abcd", "RUNNING")
    assert len(groups.listManagedInstances(**group).execute()["managedInstances"]) == 4

    finish(groups.delete(**group), *zonal)
    assert everything(compute.instances(), "items", **IN_ZONE) == []
    with pytest.raises(google.HttpError, match="404.*was not found"):
        state()
    assert control.violations() == []


def test_it_makes_lists_and_deletes_slices_through_the_tpu_api(google_client, control):
    locations = google_client("tpu.v2.json", "tpu/").projects().locations()
    nodes, requests = locations.nodes(), locations.queuedResources()

    def finish(request):
        look = locations.operations().get(name=request.execute()["name"])
        until(lambda: look.execute().get("done"))
        return look.execute()["response"]

    direct = finish(nodes.create(parent=LOCATION, nodeId="direct", body=node("v5litepod-16")))
    request = finish(requests.create(parent=LOCATION, queuedResourceId="q", body=queued("queued")))
    until(lambda: requests.get(name=request["name"]).execute()["state"]["state"] == "ACTIVE")

    control.page_size(1)
    listed = everything(nodes, "nodes", parent=LOCATION)
    assert [(each["state"], len(each["networkEndpoints"])) for each in listed] == [("READY", 4)] * 2

    finish(nodes.delete(name=direct["name"]))
    finish(requests.delete(name=request["name"], force=True))
    assert not any(control.list().values()) and control.violations() == []
