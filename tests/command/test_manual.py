"""The manual keeps up with sslice and sliced, and its examples load."""

import re
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted(ROOT.glob("man/*.scd"))


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", text))


def blocks_in(file):
    blocks = re.findall(r"^[ \t]*```\w*\n(.*?)^[ \t]*```", file.read_text(), re.M | re.S)
    # scdoc wants each backslash twice.
    return [textwrap.dedent(b).replace("\\\\", "\\") if file in PAGES else b for b in blocks]


def examples():
    found = {}
    for file in [*PAGES, ROOT / "README.md"]:
        for number, block in enumerate(blocks_in(file)):
            if re.search(r"^(Project|NodeSet|LoginSet)=", block, re.M):
                found[f"{file.name}-{number}"] = block
    for file in sorted(ROOT.glob("contrib/**/*slices*.conf")):
        found[str(file.relative_to(ROOT))] = file.read_text()
    return found


@pytest.fixture(scope="module")
def flags(sslice):
    """Of each subcommand, as its help lists them."""
    listing = re.split(r"(?i)subcommands:", sslice("--help").stdout)[1]
    found = {}
    for name in re.findall(r"^  ([a-z]+)", listing, re.M):
        rows = re.findall(r"^ {2,8}(-\w,? *--[\w-]+|-[\w-]+)", sslice(name, "--help").stdout, re.M)
        found[name] = flags_in(" ".join(rows)) - {"-h"}
    assert {"--json", "--watch", "-w"} < found["status"] and "--all" in found["pause"]
    return found


def test_examples_are_found_in_every_place():
    names = " ".join(examples())
    assert all(place in names for place in ("README", "slices.7", "slices.conf.5", "contrib/"))


@pytest.mark.parametrize("name", examples())
def test_an_example_of_slices_conf_is_valid(sslice, tmp_path, name):
    text = examples()[name]
    if "Project=" not in text:
        text += "Project=my-project LoginNodes=login\n"
    (tmp_path / "slices.conf").write_text(text)
    checked = sslice("check", "--config", tmp_path / "slices.conf")
    assert (checked.returncode, checked.stderr) == (0, "")


def test_each_subcommand_has_a_section_with_its_flags_and_no_others(flags):
    sections = dict(
        re.findall(r"^# (.*)\n((?:(?!# ).*\n)*)", (ROOT / "man/sslice.1.scd").read_text(), re.M)
    )
    for name, own in flags.items():
        assert re.search(rf"(sslice |\|\*){name}\*", sections["SYNOPSIS"])
        (text,) = [text for title, text in sections.items() if name.upper() in title.split(" AND ")]
        documented = flags_in(" ".join(re.findall(r"^(\*-.*)\n\t", text, re.M)))
        assert documented == own - {"--help", "--json"}, name


def test_every_call_of_sslice_in_the_manual_could_be_made(flags):
    for file in [*PAGES, ROOT / "README.md"]:
        for block in blocks_in(file):
            for name, rest in re.findall(r"^sslice ([a-z]+)([^|#>\n]*)", block, re.M):
                assert flags_in(rest) <= flags[name], f"{file.name}: sslice {name}{rest}"


def test_each_metric_is_documented():
    source = (ROOT / "contrib/sliced/metrics.cpp").read_text()
    names = set(re.findall(r'(?:begin|write)\(\s*"(\w+)"', source))
    page = (ROOT / "man/sliced.8.scd").read_text()
    assert names and set(re.findall(r"(?:^|\*, )\*slices_(\w+)(?=\*)", page, re.M)) == names


def test_each_page_is_installed():
    listed = re.findall(r"'([\w.-]+\.\d)'", (ROOT / "man/meson.build").read_text())
    assert sorted(listed) == sorted(page.stem for page in PAGES)
