"""The catalog as a data file: what a site adds, its mistakes, and each machine type's rules."""

import csv
import json
import os
import re

import pytest

ZONES = "Zones=us-east5-a"
FAMILY = "TPU=v9z Machines=ct9z-2t Shapes=1x2,2x2 PodChips=4 PCIDevice=0x99 Image=i\n"
HOST = "Machine=ct9z-2t Shape=1x2 CPUs=8 Memory=64\n"


@pytest.fixture
def run(sslice, tmp_path):
    def run(*words, sets="", hardware=None):
        (tmp_path / "slices.conf").write_text(f"Project=p-roject\nLoginSet=l {ZONES}\n{sets}\n")
        if hardware is not None:
            (tmp_path / "slices-hardware.conf").write_bytes(hardware.encode())
        return sslice(*words, env=os.environ | {"SLURM_CONF": str(tmp_path / "slurm.conf")})

    return run


def lines_for(run, sets, hardware=None):
    return run("config", "--cluster=c", sets=sets, hardware=hardware)


def test_every_machine_type_with_whole_cpus_and_no_accelerator_makes_a_cpu_set(run, shared):
    with (shared / "data/machine-types.csv").open() as file:
        rows = [
            row
            for row in csv.DictReader(file, delimiter=";")
            if row["SHARED_CPU"] == "False" and not re.match(r"(a\dx?|g[24])-|ct|tpu", row["NAME"])
        ]
    sets = (
        f"NodeSet=s{n} Type=cpu MachineType={r['NAME']} Hosts=1 {ZONES}" for n, r in enumerate(rows)
    )
    done = lines_for(run, "\n".join(sets))
    nodes = re.findall(r"^NodeName=.* CPUs=(\d+) .*RealMemory=(\d+)", done.stdout, re.M)
    assert len(nodes) == len(rows) > 450, done.stderr
    known = {
        each["name"]: each for each in json.loads(run("list", "--json").stdout)["machine_types"]
    }
    for row, (cpus, memory) in zip(rows, nodes):
        whole = float(row["MEMORY_GB"]) * 1024
        assert cpus == row["CPUS"] and whole / 2 < int(memory) < whole, row
        assert known[row["NAME"]]["memory_mib"] == pytest.approx(whole, abs=1), row
        assert known[row["NAME"]]["boot_disk"], row


def test_a_file_as_people_type_it_reads_as_a_clean_one(run):
    clean = run("list", "v9z", hardware=FAMILY + HOST).stdout
    typed = "\ufeff# ours\r\n" + (HOST + "\n" + FAMILY).lower().replace(",", ", ").replace(
        "\n", " \r\n"
    )
    assert "2x2" in clean and run("list", "v9z", hardware=typed).stdout == clean


def test_a_correction_changes_only_the_keys_that_it_names(run):
    hardware = "Series=g2 BootDisk=pd-ssd\nMachine=g2-standard-4 Memory=20\nGPU=l4 Title=Ours\n"
    page = run("list", "l4", hardware=hardware).stdout
    assert "the Ours" in page and "g2-standard-4: 4 vCPUs, 20 GiB, boots from pd-ssd" in page


@pytest.mark.parametrize(
    "hardware, line, words",
    [
        ("Machine=x1-8 Memroy=8", 1, "did you mean Memory?"),
        ("Machine=x1-big Memory=8", 1, "CPUs is missing"),
        ("Machine=x1-8 Memory=8GB", 1, "with no unit"),
        ("Machine=x1-7 Memory=8", 1, "do not make whole cores"),
        ("Machine=x1-8 Memory=8 Memory=9", 1, "given twice"),
        ("Machine=x1-[1-9999] Memory=8", 1, "up to 200 names"),
        ("\nSeries=n2 Capacity=cheap", 2, "write on-demand, spot"),
        ("Memory=8", 1, "a line begins with"),
        (FAMILY, 1, "there is no Machine=ct9z-2t"),
        (HOST + FAMILY.replace("2x2", "3x3"), 2, "3x3 cannot be made of hosts"),
        (HOST + FAMILY.replace("1x2,", ""), 2, "is a slice too; add 1x2"),
        (HOST + FAMILY.replace("PodChips=4", ""), 2, "PodChips is missing"),
        (HOST + FAMILY.replace("v9z", "zone"), 2, "needs a digit"),
        (HOST + FAMILY.replace("v9z", "l4"), 2, "have l4"),
        ("TPU=v6e CubeEdge=4", 1, "a cube has three axes"),
        ("GPU=z1 Accelerator=nvidia-z1 Machines=n2-standard-4", 1, "comes with no GPUs"),
        ("GPU=z1 Accelerator=nvidia-z1 Machines=g2-standard-4", 1, "keep it for one"),
        ('Machine=g2-standard-4 NCCLScript="/a;b"', 1, "letters, digits"),
    ],
)
def test_a_mistake_is_named_by_file_and_line(run, hardware, line, words):
    done = run("check", hardware=hardware)
    assert done.returncode == 1 and done.stderr.count("slices-hardware.conf:") == 1, done.stderr
    assert f"slices-hardware.conf:{line}: " in done.stderr and words in done.stderr


@pytest.mark.parametrize(
    "keys, words",
    [
        ("Type=h200 Capacity=on-demand", "does not sell a3-ultragpu-8g as on-demand; write spot"),
        ("Type=b200 Capacity=spot,on-demand", "does not sell a4-highgpu-8g as on-demand"),
        ("Type=gb200 Capacity=spot", "as spot; write reservation"),
        ("Type=gb300", "Reservation is missing"),
        ("Type=h200x4", "write Type=h200x8"),
        ("Type=cpu MachineType=e2-micro", "no machine type with whole vCPUs"),
        ("Type=cpu MachineType=g2-standard-4", "has accelerators"),
        ("Type=l4 RDMANetwork=r", "has no RDMA interfaces"),
        ("Type=h200 RDMANetwork=r", "such as RDMASubnetworks=rdma-[0-7]"),
        ("Type=h200 RDMASubnetworks=r-[0-7]", "RDMANetwork is missing"),
        ("Type=h200 RDMANetwork=r RDMASubnetworks=r-[0-3]", "need 8 subnetworks"),
        (f"Type=gb200 Reservation=r {ZONES},us-east5-b", "NVLink domain lies in one zone"),
        ("Type=rtx-pro-6000 DiskType=pd-ssd", "takes no Persistent Disk"),
        ("Type=gb200 Reservation=r Spares=1", "its own NVLink domain"),
    ],
)
def test_what_a_machine_type_does_not_allow_is_refused(run, keys, words):
    done = run("check", sets=f"NodeSet=g Hosts=36 {keys} {'' if 'Zones' in keys else ZONES}")
    assert done.returncode == 1 and words in done.stderr


@pytest.mark.parametrize(
    "model, words", [("h200", "without RDMA"), ("h100-mega", "list 8 networks")]
)
def test_a_set_without_its_fast_network_is_warned_of(run, model, words):
    done = run("check", sets=f"NodeSet=g Hosts=2 Type={model} {ZONES}")
    assert words in done.stdout + done.stderr
