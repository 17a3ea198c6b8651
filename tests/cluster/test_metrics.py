"""sliced's Prometheus metrics, and its reloading of slices.conf."""

import re
import subprocess

import pytest
from driver import wait_until
from lifecycle import OTHER_ZONE, await_empty, await_save, await_slice, cloud
from scheduling import QUICK, TWO, ZONE, cluster, occupy
from watching import await_status, reload_sliced

FILE = "/run/slurm-slices/lab.prom"
ADDRESS = "lab-controller:9464"

# Keeps a request half sent on each of several connections.
DAWDLER = """
import socket, sys
connections = [socket.create_connection(("lab-controller", 9464)) for _ in range(8)]
for connection in connections:
    connection.sendall(b"GET /metr")
print(flush=True)
sys.stdin.read()
"""


def text(lab):
    """As node_exporter would read it."""
    return lab.run("cat", FILE, user="nobody", check=False).stdout


def value(lab, name, **labels):
    pairs = "".join(f',{key}="{label}"' for key, label in labels.items())
    found = re.search(rf'^slices_{name}{{cluster="lab"{re.escape(pairs)}}} (.*)', text(lab), re.M)
    return float(found[1]) if found else None


def await_value(lab, wanted, name, **labels):
    wait_until(lambda: value(lab, name, **labels) == wanted, f"{name} {labels} to be {wanted}")


def fetch(lab, path="/metrics", *options):
    url = f"http://{ADDRESS}{path}"
    return lab.run("curl", "--noproxy", "*", "-si", *options, url, check=False).stdout


@pytest.fixture(scope="module")
def lab(start_module_lab):
    """One slice has met a stockout, been made elsewhere, run a job, and been lost."""
    lab = start_module_lab(
        cluster(f"a Hosts=2 Zones={ZONE},{OTHER_ZONE} CapacityWait=0:01", "b Hosts=2"),
        slurm_conf=QUICK,
        boot_delay=1,
    )
    await_value(lab, 0, "faults_total", node_set="a", kind="cloud")
    cloud(lab, "stockout", ZONE, "on")
    occupy(lab, TWO, "-pa", "--no-requeue")
    cloud(lab, "stockout", ZONE, "off")
    await_value(lab, 1, "in_state", node_set="a", state="ready")
    cloud(lab, "fault", "crash", "lab-a-1")
    await_empty(lab, "a")
    await_value(lab, 0, "in_state", node_set="a", state="ready")
    return lab


def test_each_event_is_counted_once(lab):
    faults = [value(lab, "faults_total", node_set="a", kind=k) for k in ("cloud", "host", "notice")]
    assert faults == [1, 0, 0]
    for zone, count in ((ZONE, 1), (OTHER_ZONE, 0)):
        assert value(lab, "stockouts_total", node_set="a", zone=zone, capacity="on-demand") == count
    assert value(lab, "time_to_ready_seconds_bucket", node_set="a", le="+Inf") == 1
    assert value(lab, "time_to_ready_seconds_sum", node_set="a") >= 1
    assert value(lab, "chip_seconds_total", node_set="a", use="busy") > 0
    assert value(lab, "cloud_calls_total", method="POST", code="200") >= 2


def test_calls_are_still_counted_when_the_controller_has_been_away(start_lab):
    def posts():
        return value(lab, "cloud_calls_total", method="POST", code="200")

    lab = start_lab(cluster("a Hosts=2"))
    before = wait_until(posts, "the login VM to be counted")
    await_save(lab)
    lab.run("lab", "kill", "slurmctld")
    await_value(lab, 1, "trouble", subject="slurmctld")
    assert value(lab, "in_state", node_set="a", state="ready") is None
    lab.run("lab", "start", "slurmctld")
    await_value(lab, 0, "in_state", node_set="a", state="ready")
    assert posts() >= before


def test_promtool_accepts_them(lab):
    assert "slices_cloud_calls_total{" in text(lab)
    subprocess.run(["promtool", "check", "metrics"], input=text(lab), text=True, check=True)


def test_sighup_opens_and_closes_the_port_and_a_broken_file_changes_nothing(lab):
    def load(content):
        file.write_text(content)
        reload_sliced(lab)

    file = lab.conf / "slices.conf"
    plain = file.read_text()
    assert fetch(lab) == ""

    # The emulated cloud has this port.
    load(plain + "MetricsAddress=lab-controller:8080\n")
    await_status(lab, "cannot listen on MetricsAddress=lab-controller:8080: Address already in use")
    load(plain + f"MetricsAddress={ADDRESS}\n")
    wait_until(lambda: "slices_in_state{" in fetch(lab), "the metrics to be served")
    assert " 404 " in fetch(lab, "/") and " 405 " in fetch(lab, "/metrics", "-XPOST")

    load(plain + "Nonsense=1\n")
    await_value(lab, 1, "trouble", subject="slices.conf")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with lab.popen("/usr/bin/python3", "-c", DAWDLER, **pipes) as dawdler:
        assert dawdler.stdout.readline()
        occupy(lab, TWO, "-pb")
        await_slice(lab, "b", "ready")
        assert " 200 " in fetch(lab)

    load(plain)
    await_value(lab, 0, "trouble", subject="slices.conf")
    assert fetch(lab) == ""
