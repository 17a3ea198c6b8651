"""sslice list, as a user runs it."""

import json

import pytest

FAMILIES = ["v3", "v4", "v5e", "v5p", "v6e", "tpu7x"]
MODELS = ["gb300", "gb200", "b200", "h200", "h100-mega", "h100", "rtx-pro-6000"]
MODELS += ["a100-80gb", "a100", "l4", "v100", "t4", "p100", "p4"]


@pytest.fixture
def listing(sslice):
    def run(*args):
        done = sslice("list", *args, "--json")
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


def by_name(entries):
    return {entry["name"]: entry for entry in entries}


def test_the_whole_catalog(sslice, listing):
    catalog = listing()
    assert list(by_name(catalog["tpu_families"])) == FAMILIES
    assert list(by_name(catalog["gpu_models"])) == MODELS
    first_words = {line.split()[0] for line in sslice("list").stdout.splitlines() if line}
    assert first_words >= {*FAMILIES, *MODELS, "cpu"}


def test_machine_types_say_enough_to_build_a_sysfs(listing):
    machines = by_name(listing()["machine_types"])
    ironwood = {
        "family": "tpu7x",
        "chips": 4,
        "vcpus": 224,
        "threads_per_core": 2,
        "numa_nodes": 2,
        "memory_mib": 960 * 1024,
        "pci_device": 0x76,
        "pci_subsystem_device": 0,
        "pci_functions_per_chip": 2,
        "device_files": "vfio",
    }
    assert ironwood.items() <= machines["tpu7x-standard-4t"].items()
    assert machines["ct3p-hightpu-4t"]["pci_subsystem_device"] == 0x4F
    assert machines["ct4p-hightpu-4t"]["device_files"] == "accel"
    assert machines["g2-standard-48"]["family"] == "l4"
    assert machines["n1-standard-8"]["family"] is None
    assert "pci_device" not in machines["g2-standard-48"]


def test_one_family_by_its_alias(listing):
    catalog = listing("V5LITEPOD")
    (family,) = catalog["tpu_families"]
    assert family["shapes"] == ["1x1", "2x2", "2x4", "4x4", "4x8", "8x8", "8x16", "16x16"]
    assert family["chip"]["fp8_tflops"] is None
    assert [machine["family"] for machine in catalog["machine_types"]] == ["v5e"] * 3
    assert catalog["gpu_models"] == []


def test_one_gpu_model(sslice, listing):
    catalog = listing("nvidia-tesla-t4")
    (model,) = catalog["gpu_models"]
    assert model["counts"] == [1, 2, 4]
    assert list(by_name(catalog["machine_types"])) == [f"n1-standard-{n}" for n in (4, 8, 16)]
    assert sslice("list", "t4").stdout.count("2027-08-01") == 1


@pytest.mark.parametrize("name", FAMILIES)
def test_the_text_has_every_shape_and_size(sslice, listing, name):
    (family,) = listing(name)["tpu_families"]
    words = set(sslice("list", name).stdout.split())
    assert words >= {*family["shapes"], *by_name(family["sizes"])}


@pytest.mark.parametrize("args", [[], *([name] for name in [*FAMILIES, *MODELS, "cpu"])])
def test_text_fits_80_columns(sslice, args):
    assert max(map(len, sslice("list", *args).stdout.splitlines())) <= 80


def test_an_unknown_family_is_refused(sslice):
    done = sslice("list", "tpu7")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.endswith("; try tpu7x\n")
