"""The two ends of these tests: the emulator on loopback, and the driver that talks to it."""

import json
import os
import subprocess
import sys
import time
import urllib.request
from collections import Counter
from pathlib import Path

LAB = Path(__file__).resolve().parents[2] / "contrib/lab"
sys.path.insert(0, str(LAB))

from emulator.control import Control  # noqa: E402

ZONE = "us-east5-a"
OTHER_ZONE = "europe-west4-b"
PROJECT = "my-project"


def eventually(probe, explain=lambda: ""):
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + 60
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting: {explain()}"
        time.sleep(0.01)
    return value


def order(slice_id="a", layout="v5p=2x2x4", hosts=4, first=0, **changes):
    names = [f"lab-set-{number}" for number in range(first, first + hosts)]
    return {"id": slice_id, "layout": layout, "hosts": names, "zone": ZONE, **changes}


class Cloud(Control):
    """The emulator, with what a person at Google's console could do besides."""

    def __init__(self, port):
        self.host = f"127.0.0.1:{port}"
        super().__init__(f"http://{self.host}")

    def names(self, kind):
        return [each["name"] for each in self.list()[kind]]

    def calls(self):
        calls = self.stats()["calls"]
        return Counter({name.removeprefix("compute."): count for name, count in calls.items()})

    def mutations(self):
        verbs = (".insert", ".delete", ".createInstances")
        return Counter({name: n for name, n in self.calls().items() if name.endswith(verbs)})

    def await_calls(self, method, more):
        wanted = self.calls()[method] + more
        eventually(lambda: self.calls()[method] >= wanted, self.calls)

    def api(self, method, path, body=None):
        token = self._ask("GET", "computeMetadata/v1/instance/service-accounts/default/token")
        return self._ask(method, f"compute/v1/projects/{PROJECT}/{path}", body, token)

    def _ask(self, method, path, body=None, token=None):
        headers = {"Metadata-Flavor": "Google", "Content-Type": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token['access_token']}"
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(f"http://{self.host}/{path}", data, headers, method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=60) as reply:
            return json.load(reply)


class Driver:
    def __init__(self, program, cloud, cluster="lab", zones=(ZONE,), retention=3600):
        self.site = {"project": PROJECT, "cluster": cluster, "zones": zones, "retention": retention}
        self.notices = []
        endpoints = {
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE": f"http://{cloud.host}/compute/v1/",
            "GCE_METADATA_HOST": cloud.host,
        }
        self.process = subprocess.Popen(
            [program, json.dumps(self.site)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | endpoints,
        )

    def tell(self, **command):
        """Gives the view as it is right after the command."""
        print(json.dumps(command), file=self.process.stdin, flush=True)
        view = json.loads(self.process.stdout.readline())
        self.notices += view.pop("notices")
        return view

    def until(self, holds):
        def probe():
            return view if holds(view := self.tell()) else None

        return eventually(probe, lambda: (self.tell(), self.notices))

    def listed(self):
        return self.until(lambda view: view["listed"])["slices"]

    def reaches(self, phase, slice_id="a"):
        view = self.until(lambda view: view["slices"].get(slice_id, {}).get("phase") == phase)
        return view["slices"][slice_id]

    def reports(self, text):
        self.until(lambda _: any(text in notice for notice in self.notices))

    def make(self, *orders):
        self.tell(create=orders)
        return [self.reaches("active", each["id"]) for each in orders]

    def remove(self, *ids):
        self.tell(remove=ids)
        self.until(lambda view: not view["slices"].keys() & ids)

    def kill(self):
        self.process.kill()
        self.process.communicate()
