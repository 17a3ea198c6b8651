"""topology/slices shows slices to users and to Slurm's fan-out, and keeps the site's own tree."""

import pytest
from scheduling import FOUR, TWO, ZONE, clear, cluster, finish, occupy, pairs, queue, slices

# Without the tree, a job of two nodes would get the first two.
TREE = """\
SwitchName=odd Nodes=plain-[1,3]
SwitchName=even Nodes=plain-[0,2]
SwitchName=top Switches=odd,even
"""


def needs_24_11(lab):
    if lab.slurm_version < (24, 11):
        pytest.skip("before Slurm 24.11, a topology plugin cannot do this")


@pytest.fixture(scope="module")
def shared_lab(start_module_lab):
    return start_module_lab(cluster(pairs("s", 2), "d Hosts=4"))


@pytest.fixture
def lab(shared_lab):
    clear(shared_lab)
    return shared_lab


def topology(lab, **about):
    """`about` is a node or a unit, which scontrol wants told apart from 25.05 on."""
    names = [f"{k}={v}" if lab.slurm_version >= (25, 5) else v for k, v in about.items()]
    return lab.run("scontrol", "show", "topology", *names).stdout.splitlines()


def addresses(lab, *arguments):
    say = "echo $SLURM_TOPOLOGY_ADDR $SLURM_TOPOLOGY_ADDR_PATTERN"
    return set(lab.run("srun", *arguments, "sh", "-c", say).stdout.splitlines())


def test_scontrol_lists_slices_and_finds_them_by_name_or_host(lab):
    needs_24_11(lab)
    finish(lab, FOUR)
    expected = [
        f"SliceName={name} Layout=v5p={shape} Wrap=no,no,no State=ready Zone={ZONE} Nodes={hosts}"
        for name, shape, hosts in zip(
            slices(lab), ["2x2x4", "2x2x2", "2x2x2"], ["lab-d-[0-3]", "lab-s-[0-1]", "lab-s-[2-3]"]
        )
    ]
    assert sorted(topology(lab)) == sorted(expected)
    assert topology(lab, unit=next(iter(slices(lab)))) == expected[:1]
    assert topology(lab, node="lab-s-3") == expected[2:]
    assert topology(lab, node="lab-s") == []


@pytest.mark.parametrize("name", ["s", "d"])
def test_tasks_see_their_zone_slice_and_host(lab, name):
    seen = addresses(lab, f"{TWO},slices=2", "-p", name)
    assert seen == {
        f"{ZONE}.{slice_id}.{host} zone.slice.node"
        for slice_id, hosts in slices(lab).items()
        for host in hosts
        if host.startswith(f"lab-{name}-")
    }


@pytest.fixture
def routing_lab(start_lab):
    settings = "DebugFlags=Route\nSlurmdDebug=debug\n"
    lab = start_lab(cluster(pairs("s", 2)), slurm_conf=settings)
    needs_24_11(lab)
    return lab


def test_the_controller_speaks_to_one_host_of_each_slice(routing_lab):
    lab = routing_lab
    finish(lab, f"{TWO},slices=2")
    for first, second in (("lab-s-0", "lab-s-1"), ("lab-s-2", "lab-s-3")):
        assert f"ROUTE: split_hostlist: hl={second} " in lab.log(first)
        assert "ROUTE: split_hostlist" not in lab.log(second)


def test_a_dead_first_host_loses_no_message_for_the_others(routing_lab):
    lab = routing_lab
    job = occupy(lab, f"{TWO},slices=2")
    # With sliced about, the slice would be replaced whole.
    lab.run("lab", "kill", "sliced")
    lab.run("lab", "exec", "lab-s-2", "--", "sh", "-c", 'kill -KILL "$(cat /run/slurmd.pid)"')
    lab.run("scancel", job)
    lab.wait_until(lambda: lab.node("lab-s-3")["State"] == "IDLE+CLOUD", "the job to leave it")
    assert queue(lab) == {str(job): "COMPLETING"}


def test_the_sites_tree_steers_ordinary_jobs_and_not_layouts(start_lab, tmp_path):
    tree = tmp_path / "topology.conf"
    tree.write_text(TREE)
    lab = start_lab(cluster(pairs("s", 1), "d Hosts=2"), ordinary_nodes=4, topology_conf=tree)
    assert finish(lab, "-N2") in ("plain-[0,2]", "plain-[1,3]")
    assert addresses(lab, "-wplain-1") == {"top.odd.plain-1 switch.switch.node"}
    assert finish(lab, TWO, "-ps") == finish(lab, "-N2", "-ps") == "lab-s-[0-1]"
    assert finish(lab, TWO, "-pd") == "lab-d-[0-1]"
    assert any(line.startswith("SwitchName=odd ") for line in topology(lab))
    if lab.slurm_version >= (24, 11):
        assert sum(line.startswith("SliceName=") for line in topology(lab)) == 2
        assert [line.split()[0] for line in topology(lab, unit="odd")] == ["SwitchName=odd"]
