"""Google's own gcloud works in the lab, and asks for a slice and a batch of GPU VMs as we do."""

import json
import re

import pytest

ZONE, REGION = "us-east5-a", "us-east5"
ACCOUNT = "slurm-nodes@my-project.iam.gserviceaccount.com"
CONFIG = f"""
Project=my-project
ServiceAccount={ACCOUNT}
LoginSet=login Zones={ZONE}
NodeSet=e Type=v6e Hosts=2 Zones={ZONE} Capacity=spot MaxLifetime=60 MaxTime=30
NodeSet=g Type=a100 Hosts=2 Zones={ZONE} Capacity=spot MaxLifetime=60 MaxTime=30
NodeSet=fast Type=h200 Hosts=2 Zones={ZONE} RDMANetwork=roce RDMASubnetworks=roce-[0-7]
NodeSet=nvl Type=gb200 Hosts=2 Zones={ZONE} Reservation=r
NodeSet=old Type=v5e Hosts=1 Zones={ZONE} Capacity=spot
"""
SETTINGS = {
    "CLOUDSDK_CORE_PROJECT": "my-project",
    "CLOUDSDK_CORE_DISABLE_PROMPTS": "true",
    "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING": "true",
    "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
    "CLOUDSDK_CORE_CHECK_GCE_METADATA": "false",
}
SPOT_VM = (
    f"--provisioning-model=SPOT --no-address --service-account={ACCOUNT} "
    "--scopes=cloud-platform --boot-disk-size=100GB"
)
PLACEMENT = f"resource-policies create group-placement --collocation=collocated --region={REGION}"
# What differs between any two resources, or only says whose they are.
IDENTITY = {"name", "id", "selfLink", "creationTimestamp", "description", "labels", "metadata"}
IDENTITY |= {"networkIP", "source", "lastStartTimestamp", "baseInstanceName", "instanceGroup"}
IDENTITY |= {"instanceTemplate", "versions", "nodeId", "createTime", "state"}
# gcloud spells these out. Google's REST examples leave them out, and so do we.
DEFAULTS = {
    "canIpForward": False,
    "mode": "READ_WRITE",
    "type": "PERSISTENT",
    "preemptible": True,
    "deletionProtection": False,
}


@pytest.fixture(scope="module")
def lab(start_module_lab):
    lab = start_module_lab(CONFIG)
    lab.run("lab", "cloud", "reserve", "r", ZONE, "a4x-highgpu-4g", 18, "--kind=dense")
    return lab


@pytest.fixture(scope="module")
def gcloud(conda_env, request):
    """A function that runs `gcloud compute` inside the lab, and returns what it prints as JSON."""
    program = conda_env("gcloud", "google-cloud-sdk") / "bin/gcloud"
    lab = request.getfixturevalue("lab")
    host = lab.environment["GCE_METADATA_HOST"]
    url = f"http://{host}/computeMetadata/v1/instance/service-accounts/default/token"
    token = json.loads(lab.run("curl", "-sf", "-H", "Metadata-Flavor: Google", url).stdout)
    settings = SETTINGS | {
        "CLOUDSDK_AUTH_ACCESS_TOKEN": token["access_token"],
        "CLOUDSDK_CONFIG": str(lab.home / "gcloud"),
    }

    def run(command):
        done = lab.run(program, "compute", *command.split(), "--format=json", env=settings)
        assert "did not succeed" not in done.stderr
        return json.loads(done.stdout or "[]")

    return run


def fields(value, path=""):
    """Every value by its path. Links are cut down to what follows the project."""
    if isinstance(value, list):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return {path: re.sub(r"^(http.*/compute/v1/)?(projects/my-project/)?", "", str(value))}
    return {
        below: leaf
        for key, member in value.items()
        if key not in IDENTITY and (key, member) not in DEFAULTS.items()
        for below, leaf in fields(member, f"{path}/{key}").items()
    }


def differences(listed, theirs):
    """Between the one that gcloud made under that name, and the first of ours."""
    (expected,) = [fields(each) for each in listed if each["name"].endswith(theirs)]
    ours = next(fields(each) for each in listed if "theirs" not in each["name"])
    keys = ours.keys() | expected.keys()
    return {key: ours.get(key) for key in keys if ours.get(key) != expected.get(key)}


def left_by_gcloud(lab):
    everything = [each["name"] for kind in lab.cloud().values() for each in kind]
    return [name for name in everything if "theirs" in name]


def test_a_slice_on_compute_engine(lab, gcloud):
    lab.run("srun", "--layout=v6e=2x4", "--time=5", "true")
    gcloud(
        f"instance-templates create theirs --machine-type=ct6e-standard-4t {SPOT_VM} "
        "--maintenance-policy=TERMINATE --instance-termination-action=STOP "
        "--host-error-timeout-seconds=90 "
        "--boot-disk-type=hyperdisk-balanced --image-project=ubuntu-os-accelerator-images "
        "--image-family=ubuntu-accel-2204-amd64-tpu-v5e-v5p-v6e"
    )
    gcloud(
        "resource-policies create workload-policy theirs --type=high-throughput "
        f"--accelerator-topology=2x4 --region={REGION}"
    )
    policy = f"projects/my-project/regions/{REGION}/resourcePolicies/theirs"
    gcloud(
        f"instance-groups managed create theirs --zone={ZONE} --template=theirs --size=2 "
        f"--workload-policy={policy} --target-size-policy-mode=bulk "
        "--default-action-on-vm-failure=do-nothing"
    )
    lab.wait_until(
        lambda: {each["state"] for each in lab.cloud()["groups"]} == {"ACTIVE"}, "both slices"
    )

    # The machine type implies gVNIC, and each group has a policy under a name of its own.
    nic = {"/properties/networkInterfaces/0/nicType": "GVNIC"}
    assert differences(gcloud("instance-templates list"), "theirs") == nic
    assert differences(gcloud("resource-policies list"), "theirs") == {}
    groups = gcloud("instance-groups managed list")
    assert differences(groups, "theirs").keys() == {"/resourcePolicies/workloadPolicy"}

    gcloud(f"instance-groups managed delete theirs --zone={ZONE}")
    gcloud("instance-templates delete theirs")
    gcloud(f"resource-policies delete theirs --region={REGION}")
    assert left_by_gcloud(lab) == []


def test_a_batch_of_gpu_vms(lab, gcloud):
    lab.run("srun", "--layout=a100", "--nodes=2", "--time=5", "true")
    gcloud(f"{PLACEMENT} theirs")
    gcloud(
        f"instances bulk create --zone={ZONE} --predefined-names=theirs-0,theirs-1 {SPOT_VM} "
        "--resource-policies=theirs "
        "--machine-type=a2-highgpu-1g --on-host-maintenance=TERMINATE --max-run-duration=65m "
        "--host-error-timeout-seconds=90 "
        "--instance-termination-action=DELETE --image-project=debian-cloud --image-family=debian-12"
    )
    vms = [each for each in gcloud("instances list") if "/a2-" in each["machineType"]]
    assert [each["status"] for each in vms] == ["RUNNING"] * 4
    assert differences(vms, "theirs-0").keys() == {"/resourcePolicies/0"}
    assert differences(policy_of(gcloud, vms), "theirs") == {}
    gcloud(f"instances delete theirs-0 theirs-1 --zone={ZONE}")
    gcloud(f"resource-policies delete theirs --region={REGION}")
    assert left_by_gcloud(lab) == []


def policy_of(gcloud, vms):
    links = {vm["resourcePolicies"][0].rsplit("/")[-1] for vm in vms}
    return [each for each in gcloud("resource-policies list") if each["name"] in links]


def test_a_vm_with_rdma(lab, gcloud):
    lab.run("srun", "--layout=h200", "true")
    interfaces = [f"nic-type=MRDMA,network=roce,subnet=roce-{n}" for n in range(8)]
    gcloud(
        f"instances create theirs --zone={ZONE} {SPOT_VM.replace('--no-address', '')} "
        "--machine-type=a3-ultragpu-8g --maintenance-policy=TERMINATE --no-restart-on-failure "
        "--instance-termination-action=STOP --host-error-timeout-seconds=90 "
        "--image-project=debian-cloud --image-family=debian-12 --boot-disk-type=hyperdisk-balanced "
        + " ".join(
            f"--network-interface={each},no-address"
            for each in ["nic-type=GVNIC,network=default", *interfaces]
        )
    )
    vms = [each for each in gcloud("instances list") if "/a3-" in each["machineType"]]
    assert {key for key in differences(vms, "theirs") if "physicalHost" not in key} == set()
    gcloud(f"instances delete theirs --zone={ZONE}")


def test_the_policy_of_an_nvlink_domain_and_a_faulty_host(lab, gcloud):
    lab.run("srun", "--layout=gb200", "true")
    gcloud(f"{PLACEMENT} theirs --gpu-topology=1x72")
    domains = [each for each in gcloud("resource-policies list") if "1x72" in str(each)]
    assert differences(domains, "theirs") == {}
    gcloud(f"resource-policies delete theirs --region={REGION}")
    gcloud(
        f"instances report-host-as-faulty lab-nvl-0 --zone={ZONE} --async "
        "--disruption-schedule=IMMEDIATE --fault-reasons=behavior=PERFORMANCE,description=slow"
    )
    lab.wait_until(lambda: "PERFORMANCE" in lab.run("lab", "cloud", "repairs").stdout, "a repair")


def test_a_slice_of_the_cloud_tpu_api(lab, gcloud):
    lab.run("srun", "--layout=v5e=2x2", "true")
    gcloud(
        f"tpus queued-resources create theirs --zone={ZONE} --node-id=theirs --spot "
        "--accelerator-type=v5litepod-4 --runtime-version=v2-alpha-tpuv5-lite --internal-ips "
        f"--service-account={ACCOUNT} --scopes=https://www.googleapis.com/auth/cloud-platform"
    )
    assert differences(gcloud(f"tpus queued-resources list --zone={ZONE}"), "theirs") == {}
    gcloud(f"tpus queued-resources delete theirs --zone={ZONE} --force")
    assert left_by_gcloud(lab) == []
