"""The lab runs sanitized plugins inside a stock Slurm, and fails on what they find.

A whole sanitized build would take minutes. So the ordinary one gets a sanitized program, by which
the lab knows such a build, and a sanitized plugin that can be asked to misbehave.
"""

import shutil
import subprocess

import pytest
from driver import DEADLINE_SECONDS, LAB_COMMAND

PLUGIN = """
#include <pthread.h>
#include <slurm/spank.h>
#include <stdlib.h>

SPANK_PLUGIN(planted, 1)

static int counter;
static void* count(void* unused) { counter++; return unused; }

int slurm_spank_task_post_fork(spank_t spank, int argc, char** argv) {
    char value[8];
    if (spank_getenv(spank, "MISBEHAVE", value, sizeof value) != ESPANK_SUCCESS) return 0;
    pthread_t other;
    pthread_create(&other, NULL, count, NULL);
    counter++;
    pthread_join(other, NULL);
    counter += 0x7fffffff;
    return 0;
}
"""


def compile_with(sanitizer, compiler, source, *arguments):
    command = [compiler, f"-fsanitize={sanitizer}", "-x", "c", "-", *arguments]
    subprocess.run(command, input=source, text=True, check=True)


@pytest.mark.parametrize(
    "sanitizer, finding",
    [("address,undefined", "signed-integer-overflow"), ("thread", "data race")],
)
def test_a_sanitizers_report_fails_the_run(
    build, tmp_path, compiler_finds_slurm, sanitizer, finding
):
    copy = tmp_path / "build"
    for part in ("lib", "plugins", "contrib"):
        shutil.copytree(build / part, copy / part, ignore=shutil.ignore_patterns("*.p"))
    if "san.so" in subprocess.getoutput(f"ldd {copy}/plugins/power/sliced"):
        pytest.skip("this build has a sanitizer of its own")
    resume, plugin = "plugins/power/slices-resume", "plugins/spank/planted_slices.so"
    compile_with(sanitizer, "c++", "int main() {}", "-Wl,--no-as-needed", "-o", copy / resume)
    compile_with(sanitizer, "cc", PLUGIN, "-shared", "-fPIC", "-o", copy / plugin)

    script = f"""
        echo required /run/lab/build/{plugin} >>/run/lab/etc/plugstack.conf
        srun -Q --layout=v5p sh -c 'echo "preloaded: $LD_PRELOAD"'
        cat /run/lab/logs/sanitizers/* 2>/dev/null | grep -c 'planted\\|overflow'
        MISBEHAVE=1 srun -Q --layout=v5p true
    """
    done = subprocess.run(
        [LAB_COMMAND, "run", "--build", copy, "--", "sh", "-c", script],
        capture_output=True,
        text=True,
        timeout=DEADLINE_SECONDS,
    )
    assert (done.returncode, done.stdout) == (1, "preloaded: \n0\n"), done.stderr
    assert done.stderr.count("lab: a sanitizer objects") == 1, done.stderr
    assert finding in done.stderr
