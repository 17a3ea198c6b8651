"""What Meson refuses to build for, and what it installs."""

import json
import re
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def configure(folder, installed, source):
    """Runs Meson on the least that passes for a Slurm and its source, and returns its refusal."""
    year, month, micro = map(int, installed.split("."))
    number = year << 16 | month << 8 | micro
    files = {
        "include/slurm/slurm_version.h": f"#define SLURM_VERSION_NUMBER {number}",
        "lib/slurm/select_cons_tres.so": "",
        "source/config.h": f'#define SLURM_VERSION_STRING "{source}"',
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text + "\n")
    run("g++", "-shared", "-xc++", "/dev/null", "-o", folder / "lib/libslurm.so", check=True)
    options = [f"-Dslurm_prefix={folder}", f"-Dslurm_source={folder}/source"]
    done = run("meson", "setup", *options, folder / "build", REPOSITORY)
    assert done.returncode != 0
    return done.stdout


def test_a_release_that_we_do_not_know_stops_the_build(tmp_path):
    refusal = configure(tmp_path, installed="24.05.3", source="24.05.3")
    assert "Slurm 24.05.3, whose plugin interfaces slurm-slices does not know" in refusal
    assert "It builds for Slurm 22.05, " in refusal


def test_the_source_of_another_version_stops_the_build(tmp_path):
    refusal = configure(tmp_path, installed="25.11.2", source="25.11.3")
    assert "source of Slurm 25.11.3, but 25.11.2 is installed" in refusal


@pytest.fixture(scope="module")
def destdir(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("destdir")
    run("meson", "install", "--no-rebuild", "-C", build, "--destdir", folder, check=True)
    return folder


def test_the_installed_files_name_only_each_other_and_stay_in_the_prefix(build, destdir):
    options = json.loads((build / "meson-info/intro-buildoptions.json").read_text())
    prefix = next(option["value"] for option in options if option["name"] == "prefix")
    files = [file for file in destdir.rglob("*") if file.is_file()]
    assert all(file.is_relative_to(f"{destdir}{prefix}") for file in files)

    named = set()
    for file in files:
        if file.suffix == ".service" or file.name == "plugstack.conf":
            named.update(re.findall(r"^(?:ExecSt\w+=|required )(\S+)", file.read_text(), re.M))
        dynamic = run("readelf", "--dynamic", file).stdout
        folders = re.search(r"runpath: \[(.*?)[:\]]", dynamic)
        for library in re.findall(r"Shared library: \[(libslices.*)\]", dynamic):
            named.add(f"{folders[1]}/{library}")
    assert {Path(name).name for name in named} > {"sliced", "spank_slices.so", "libslices.so"}
    assert [name for name in named if not Path(f"{destdir}{name}").exists()] == []
