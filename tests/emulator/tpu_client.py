"""A plain client of the emulator's Cloud TPU API."""

from compute_client import Client, until

LOCATION = "projects/demo/locations/us-east5-a"
RUNTIMES = {
    "v3": "tpu-ubuntu2204-base",
    "v4": "tpu-ubuntu2204-base",
    "v5litepod": "v2-alpha-tpuv5-lite",
    "v5p": "v2-alpha-tpuv5",
    "v6e": "v2-alpha-tpuv6e",
}


def node(kind="v4-32", **others):
    return {"acceleratorType": kind, "runtimeVersion": RUNTIMES[kind.split("-")[0]], **others}


def shaped(family, topology):
    config = {"type": family, "topology": topology}
    return {"acceleratorConfig": config, "runtimeVersion": RUNTIMES["v4"]}


def queued(name, body=None, **others):
    spec = {"parent": LOCATION, "nodeId": name, "node": body or node()}
    return {"tpu": {"nodeSpec": [spec]}, **others}


class TpuClient(Client):
    root = f"/tpu/v2/{LOCATION}/"

    def wait(self, operation):
        path = operation["name"].removeprefix(f"{LOCATION}/")
        until(lambda: self.get(path).get("done"))
        return self.get(path)

    def make(self, name, body=None):
        return self.do("POST", "nodes", body or node(), nodeId=name)["response"]

    def enqueue(self, name, body=None, **others):
        self.do("POST", "queuedResources", queued(name, body, **others), queuedResourceId=name)

    def await_node(self, name, state):
        until(lambda: self.get(f"nodes/{name}")["state"] == state)

    def await_request(self, name, state):
        until(lambda: self.get(f"queuedResources/{name}")["state"]["state"] == state)
        return self.get(f"queuedResources/{name}")["state"]
