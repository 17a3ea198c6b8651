"""contrib/monitoring, with a real Prometheus that scrapes a lab."""

import json
import re
import subprocess
from pathlib import Path

from lifecycle import cloud
from scheduling import ONE, QUICK, cluster, nodes, occupy

MONITORING = Path(__file__).resolve().parents[2] / "contrib/monitoring"
SERVER = "127.0.0.1:9090"


def ask(lab, query):
    url = f"http://{SERVER}/api/v1/query"
    reply = lab.run(
        "curl", "--noproxy", "*", "-s", "--data-urlencode", f"query={query}", url, check=False
    )
    return reply.stdout.startswith("{") and json.loads(reply.stdout)["data"]["result"]


def test_every_panel_has_data_and_faults_fire_their_alert(start_lab):
    lab = start_lab(
        "MetricsAddress=lab-controller:9464\nBudget=all Limit=900\n"
        + cluster("d Hosts=4 Price=4 IdleNotice=0:08"),
        slurm_conf=QUICK,
    )
    settings = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(MONITORING / "alerts.yml")],
        "scrape_configs": [
            {"job_name": "sliced", "static_configs": [{"targets": ["lab-controller:9464"]}]}
        ],
    }
    (lab.home / "prometheus.yml").write_text(json.dumps(settings))
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=error"]
    # It ends with the lab, whose processes it is among.
    lab.run(
        "sh",
        "-c",
        '"$@" >prometheus.log 2>&1 &',
        "-",
        "prometheus",
        f"--web.listen-address={SERVER}",
        *options,
    )
    lab.wait_until(lambda: ask(lab, "slices_in_state"), "a scrape")
    assert not ask(lab, "ALERTS{alertstate='firing'}")

    lab.sbatch(ONE, script="srun use-chips 50")
    for job in [occupy(lab, ONE, "--no-requeue") for _ in range(3)]:
        cloud(lab, "fault", "crash", nodes(lab, job))
    firing = lab.wait_until(lambda: ask(lab, "ALERTS{alertstate='firing'}"), "an alert")
    assert [(a["metric"]["alertname"], a["metric"]["node_set"]) for a in firing] == [
        ("SlicesFaults", "d")
    ]
    for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]:
        query = panel["targets"][0]["expr"].replace("$cluster", "lab")
        series = lab.wait_until(lambda: ask(lab, query), f"data for {panel['title']}")
        assert (
            set(re.findall(r"{{(\w+)}}", panel["targets"][0]["legendFormat"]))
            <= series[0]["metric"].keys()
        )
    lab.wait_until(lambda: ask(lab, "slices_cost_total{use='busy'} > 0"), "a cost")
    for name in set(re.findall(r"\bslices_\w+", (MONITORING / "alerts.yml").read_text())):
        assert ask(lab, name), name


def test_each_alert_fires_for_its_cause_and_no_other_does(tmp_path):
    # Samples are ten minutes apart.
    causes = {
        "SlicedSilent": {"slices_last_round_timestamp_seconds{}": "0+600x1290"},
        "SlicedInTrouble": {"slices_trouble{subject='cloud'}": "1x1300"},
        "SlicesSpendHasDoubled": {
            "slices_cost_total{}": "0+1x1150 1153+3x149",
            # A new site's steady spend.
            "slices_cost_total{cluster='new'}": "_x1000 0+1x300",
        },
        "SlicesChipsIdle": {
            "slices_chip_seconds_total{use='idle'}": "0+2x1300",
            "slices_chip_seconds_total{use='busy'}": "0+1x1300",
        },
        "SlicesJobLeavesChipsIdle": {"slices_chips_idle{}": "4x1300"},
        "SlicesBudgetNearlySpent": {
            "slices_budget_spent{}": "95x1300",
            "slices_budget_limit{}": "100x1300",
        },
        "SlicesLongWait": {"slices_longest_wait_seconds{}": "4000x1300"},
        "SlicesSoldOut": {
            "slices_stockouts_total{}": "0x1295 1x4",
            "slices_longest_wait_seconds{}": "2000x1300",
        },
        "SlicesFaults": {"slices_faults_total{kind='cloud'}": "0+1x1300"},
    }
    rules = (MONITORING / "alerts.yml").read_text()
    assert set(re.findall(r"alert: (\w+)", rules)) == set(causes)
    tests = [
        {
            "interval": "10m",
            "input_series": [{"series": name, "values": values} for name, values in series.items()],
            "promql_expr_test": [
                {
                    "expr": "count by (alertname) (ALERTS{alertstate='firing'})",
                    "eval_time": "13000m",
                    "exp_samples": [{"labels": f"{{alertname='{alert}'}}", "value": 1}],
                }
            ],
        }
        for alert, series in causes.items()
    ]
    suite = {
        "rule_files": [str(MONITORING / "alerts.yml")],
        "evaluation_interval": "10m",
        "tests": tests,
    }
    (tmp_path / "tests.yml").write_text(json.dumps(suite))
    subprocess.run(["promtool", "test", "rules", tmp_path / "tests.yml"], check=True)
