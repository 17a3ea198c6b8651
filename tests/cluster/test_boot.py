"""A new VM makes itself ready for work, through the start-up script that a real one runs."""

import pytest
from driver import wait_until
from lifecycle import ONE_HOST, PATIENT, TWO_HOSTS, await_start, config, finish

SECRET_READS = "secretmanager.projects.secrets.versions.access"

# Leaves a note of what it found. The quotes and the dollars must arrive as they are.
SITE_SCRIPT = r"""#!/bin/sh
{
    echo "$SLICES_BOOT_STAGE $SLICES_ROLE $SLICES_NAME"
    echo "slurmd: $(pgrep -cx slurmd)"
    echo "mounted:" $(findmnt --raw --noheadings --output TARGET | grep ^/run/site/)
    echo 'é "$(reboot)" \x41'
} >/run/note
"""
MOUNTS = "Mounts=nas:/usr/share:/run/site/share:ro+hard,gs://corpus/2026:/run/site/data"


def on(lab, vm, script, **options):
    return lab.run("lab", "exec", vm, "--", "sh", "-c", script, **options)


def await_log(lab, name, text):
    file = lab.logs / f"{name}.log"
    wait_until(lambda: file.exists() and text in lab.log(name), f"{name} to log {text!r}")


@pytest.fixture(scope="module")
def lab(start_module_lab):
    text = config(
        f"{MOUNTS} StartupScript=site.sh",
        plain="",
        keyed="MungeSecret=munge",
        keyless="MungeSecret=absent",
        unmounted="Mounts=nas:/no/such/export:/run/site/home",
        scripted="StartupScript=failing.sh",
    )
    files = {"site.sh": SITE_SCRIPT, "failing.sh": "echo no driver\nexit 3\n"}
    return start_module_lab(text, files=files)


def test_the_sites_script_runs_after_the_mounts_and_before_slurmd(lab):
    note = lab.run("srun", ONE_HOST, "-p", "plain", "sh", "-c", "hostname; cat /run/note").stdout
    host, *lines = note.splitlines()
    assert lines == [
        f"ready node {host}",
        "slurmd: 0",
        "mounted: /run/site/share /run/site/data",
        r'é "$(reboot)" \x41',
    ]


def test_a_login_vm_boots_the_same_way_without_slurmd(lab):
    assert lab.run("head", "-1", "/run/note").stdout == "ready login lab-login-0\n"
    assert lab.run("pgrep", "slurmd", check=False).stdout == ""


def test_what_a_job_writes_to_a_mount_is_seen_from_the_login_vm(lab):
    script = "echo kept >/run/site/data/result; touch /run/site/share/x"
    job = lab.run("srun", ONE_HOST, "-p", "plain", "sh", "-c", script, check=False)
    assert "Read-only file system" in job.stderr
    assert lab.run("cat", "/run/site/data/result").stdout == "kept\n"
    assert lab.run("ls", "/run/lab/buckets/corpus/2026").stdout == "result\n"


def test_the_munge_key_comes_from_secret_manager(lab):
    before = lab.calls().get(SECRET_READS, 0)
    script = "pgrep -cx munged; stat -c '%U %a' /etc/munge/munge.key"
    job = lab.run("srun", TWO_HOSTS, "-p", "keyed", "sh", "-c", script)
    assert sorted(job.stdout.splitlines()) == ["1", "1", "munge 400", "munge 400"]
    assert lab.calls()[SECRET_READS] >= before + 2


@pytest.mark.parametrize(
    "node_set, cause",
    [
        ("unmounted", "at mounts: nas:/no/such/export on /run/site/home: mount.nfs: the server"),
        ("scripted", "at StartupScript: it exited with status 3"),
    ],
)
def test_a_failing_step_is_named_to_the_controller_and_keeps_slurmd_off(lab, node_set, cause):
    job = lab.sbatch(ONE_HOST, "-p", node_set, "--no-requeue")
    assert f"boot failed {cause}" in lab.wait_for_job(job, "NODE_FAIL")["AdminComment"]
    log = lab.log(f"lab-{node_set}-0")
    assert f"boot failed {cause}" in log and "slurmd version" not in log


def test_a_step_that_fails_before_munge_runs_is_named_on_the_console(lab):
    job = lab.sbatch(ONE_HOST, "-p", "keyless")
    secret = "projects/lab-project/secrets/absent/versions/latest"
    await_log(lab, "lab-keyless-0", f"boot failed at munge: {secret}: curl: (22)")
    lab.run("scancel", job)


def test_an_image_that_names_nss_slurm_must_have_it(start_lab):
    lab = start_lab(config(a="Mode=static Topology=2x2x1 Hosts=1"))
    if "libnss_slurm" in lab.run("/sbin/ldconfig", "--print-cache").stdout:
        pytest.skip("this machine has nss_slurm")
    lab.run("lab", "kill", "sliced")  # Or the VM could go before it has said so.
    script = "sed -i 's/^passwd:/& slurm/' /etc/nsswitch.conf; systemctl start slices-boot"
    assert "boot failed at users" in on(lab, "lab-a-0", script, check=False).stderr


def test_the_sites_script_can_install_what_the_image_lacks(start_lab):
    # It exits as systemctl does while there is no such unit.
    systemctl = '#!/bin/sh\necho "$*"; [ -e installed ] || exit 5\n'
    install = '[ "$SLICES_BOOT_STAGE" != install ] || { echo installing; touch installed; }\n'
    lab = start_lab(config("StartupScript=install.sh", a=""), files={"install.sh": install})
    (lab.home / "systemctl").write_text(systemctl)
    (lab.home / "systemctl").chmod(0o755)
    url = "http://$GCE_METADATA_HOST/computeMetadata/v1/instance/attributes/startup-script"
    boot = lab.run("sh", "-c", f"curl -sH 'Metadata-Flavor: Google' {url} | PATH=.:$PATH sh")
    start = "start slices-boot.service"
    assert boot.stdout.splitlines() == [start, "installing", "daemon-reload", start]


def test_a_shutdown_waits_for_the_job(lab):
    job = lab.sbatch(ONE_HOST, "-p", "plain", script=PATIENT)
    await_start(lab, job)
    # The job ends only after the shutdown has begun to wait.
    script = f"""
        systemctl stop slices-boot &
        until pgrep -x sleep -P "$(pgrep -f 'boot linge[r]')"; do sleep .1; done
        touch go-{job}; wait $!; pgrep -cf 'slurmstepd: .{job}[.]'
    """
    assert on(lab, lab.job(job)["BatchHost"], script, check=False).stdout.split()[-1] == "0"


def test_a_changed_setting_applies_to_new_slices_and_leaves_running_ones_alone(start_lab):
    lab = start_lab(config(a="StartupScript=site.sh"), files={"site.sh": "echo old >/run/note\n"})
    running = lab.sbatch(ONE_HOST, script=f"{PATIENT}; cat /run/note")
    await_start(lab, running)

    (lab.conf / "site.sh").write_text("echo new >/run/note\n")
    lab.run("scontrol", "reconfigure")
    lab.run("lab", "kill", "sliced")  # Its start shows when it has read the change.
    lab.run("lab", "start", "sliced")

    assert lab.run("srun", ONE_HOST, "cat", "/run/note").stdout == "new\n"
    assert finish(lab, running)["Restarts"] == "0"
    assert lab.output(running) == "start 0\nold\n"
