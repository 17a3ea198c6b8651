"""The bash completion of sslice."""

import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "contrib/completion/sslice.bash"
PRESS_TAB = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
compopt() { echo "bash's own: $2"; }
_sslice "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
[[ ${#COMPREPLY[@]} == 0 ]] || printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture
def complete(build, tmp_path):
    sinfo = tmp_path / "sinfo"
    sinfo.write_text(
        "#!/bin/sh\necho 'cpu (null)'; echo 'pods slices,v5p'; echo 'old timeslices'\n"
    )
    sinfo.chmod(0o755)

    def run(line):
        words = [build / "contrib/sslice/sslice", *line.split(" ")]
        env = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
        done = subprocess.run(
            ["bash", "-c", PRESS_TAB, SCRIPT, *words], env=env, capture_output=True, text=True
        )
        assert done.stderr == ""
        return set(done.stdout.splitlines())

    return run


@pytest.mark.parametrize(
    "line, offered",
    [
        ("c", {"check", "config"}),
        ("--v", {"--version"}),
        ("check --c", {"--config", "--cloud"}),
        ("explain v5p --n", {"--nodes"}),
        ("list v5", {"v5e", "v5p"}),
        ("explain --json cp", {"cpu"}),
        ("pause ", {"pods"}),
        ("explain v5p ", set()),
        ("explain --nodes ", set()),
        ("check --config ", {"bash's own: default"}),
        ("config --output = /e", {"bash's own: dirnames"}),
        ("nonsense ", set()),
    ],
)
def test_what_is_offered(complete, line, offered):
    assert complete(line) == offered
