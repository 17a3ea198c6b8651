"""Preemption by QOS."""

from accounting import needs_database, start_accounting
from scheduling import QUICK, TWO
from scheduling import assert_waits, cancel, cluster, occupy, pairs, state, submit

pytestmark = needs_database

PREEMPTION = "AccountingStorageEnforce=qos\nPreemptType=preempt/qos\nPreemptMode=CANCEL\n"


def test_a_qos_evicts_the_fewest_jobs_that_free_a_slice_and_none_in_vain(start_lab):
    lab = start_lab(cluster(pairs("s", 2)), slurm_conf=QUICK)
    start_accounting(
        lab,
        PREEMPTION,
        "add qos low",
        "add qos high Preempt=low",
        "modify user root set QOS=normal,low,high",
    )
    staying = [occupy(lab, "-ps", f"-wlab-s-{host}") for host in (0, 2)]
    low = [occupy(lab, "-ps", "--qos=low", f"-wlab-s-{host}") for host in (0, 1, 3)]
    urgent = submit(lab, TWO, "--qos=high")
    assert_waits(lab, urgent)
    assert {state(lab, job) for job in staying + low} == {"RUNNING"}

    lab.run("scontrol", "hold", urgent)
    cancel(lab, *staying)
    lab.run("scontrol", "release", urgent)
    assert lab.wait_for_job(urgent, "RUNNING")["NodeList"] == "lab-s-[2-3]"
    assert [state(lab, job) for job in low] == ["RUNNING", "RUNNING", "PREEMPTED"]
