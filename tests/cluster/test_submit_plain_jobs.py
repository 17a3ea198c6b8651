"""Jobs with no layout, on ordinary nodes, are placed just as stock cons_tres places them."""

import re

from submitting import SITE

WORKLOAD = [
    "-n1",
    "-w plain-1 --mem=100 --no-kill",
    "-N2 -n3",
    "-c2 --mem=3G",
    "-N1 --exclusive",
    "-N2 --contiguous --mem=1G",
    "-n2 --spread-job -x plain-0",
    "-N1-2 --ntasks-per-node=2",
    "-n3 --mem-per-cpu=500 -m cyclic",
]
REFUSED = ["-N8 --exclusive", "-N9", "-c5", "--mem=9G", "-C none", "-p none"]


def behaviour(lab):
    seen = {}
    for options in WORKLOAD:
        # salloc is answered at once, so no timing can change the order.
        done = lab.run("salloc", "--no-shell", "--immediate", *options.split())
        job = re.search(r"allocation (\d+)", done.stderr)[1]
        details = lab.run("scontrol", "-d", "show", "job", job).stdout
        seen[options] = re.findall(r"Nodes=\S+ CPU_IDs=\S+ Mem=\d+|\w*Comment=.*", details)
        assert seen[options]
    for options in REFUSED:
        done = lab.run("salloc", "--no-shell", "--immediate", *options.split(), check=False)
        assert done.returncode != 0
        seen[options] = done.stderr
    return seen


def test_a_mixed_workload_lands_on_the_same_cpus(start_lab):
    with start_lab(stock=True, ordinary_nodes=8) as stock:
        expected = behaviour(stock)
    assert behaviour(start_lab(SITE, ordinary_nodes=8)) == expected
