"""What is ours goes when it is unused; what is not is never touched."""

import json

import pytest
from gce_rig import PROJECT, ZONE, eventually, order

GROUPS = f"zones/{ZONE}/instanceGroupManagers"
PARENTS = {"templates": "global/instanceTemplates", "policies": "regions/us-east5/resourcePolicies"}


def test_only_unused_templates_and_policies_are_swept(cloud, start):
    driver = start(retention=0)
    driver.make(order())
    kept = cloud.list()
    driver.make(order("b", "v6e=2x4", 2, first=4))
    driver.remove("b")
    eventually(lambda: cloud.list() == kept, cloud.list)
    driver.reports("which no slice used")


def test_orders_outrun_an_eager_sweep(cloud, start):
    driver = start(retention=0)
    for number in range(10):
        driver.make(order(f"s{number}"))
        driver.remove(f"s{number}")
    eventually(lambda: not any(cloud.list().values()), cloud.list)


@pytest.mark.parametrize("kind", PARENTS)
def test_what_was_deleted_behind_our_back_is_made_again(cloud, driver, kind):
    driver.make(order())
    driver.remove("a")
    (name,) = cloud.names(kind)
    cloud.api("DELETE", f"{PARENTS[kind]}/{name}")
    eventually(lambda: not cloud.names(kind))
    driver.make(order("b"), order("c", first=4))
    assert cloud.names(kind) == [name]


def test_unused_policies_make_way_when_the_quota_is_hit(cloud, driver):
    cloud.quota("policies", 1)
    driver.make(order())
    driver.tell(create=[order("b", "v5p=2x2x2", 2, first=4)])
    assert driver.reaches("refused", "b")["problem"]["kind"] == "quota"
    driver.remove("a", "b")
    driver.make(order("c", "v5p=2x2x2", 2))
    assert [name[-5:] for name in cloud.names("policies")] == ["2x2x2"]


def test_a_cluster_whose_name_starts_like_ours_is_left_alone(cloud, start):
    other = start(cluster="lab-2")
    other.make(order(first=4), order("spare", "v6e=2x4", 2, first=8))
    other.remove("spare")
    theirs = cloud.list()
    ours = start(retention=0)
    assert ours.listed() == {}
    ours.make(order())
    ours.remove("a")
    eventually(lambda: cloud.list() == theirs, cloud.list)


@pytest.mark.parametrize("change", [None, {"cluster": "lab2"}, {"slurm-slices": 2}])
def test_a_group_with_our_name_but_not_our_mark_is_left_alone(cloud, driver, change):
    driver.make(order())
    (group,) = cloud.api("GET", GROUPS)["items"]
    driver.remove("a")
    mark = json.dumps(json.loads(group["description"]) | change) if change else "Ann's, keep"
    template = f"projects/{PROJECT}/global/instanceTemplates/{cloud.names('templates')[0]}"
    body = {"name": group["name"], "instanceTemplate": template, "targetSize": 0}
    cloud.api("POST", GROUPS, body | {"description": mark})
    deletions = cloud.calls()["instanceGroupManagers.delete"]

    driver.tell(create=[order()])
    assert driver.reaches("refused")["problem"]["kind"] == "conflict"
    driver.remove("a")
    assert cloud.calls()["instanceGroupManagers.delete"] == deletions
    assert (cloud.names("groups"), cloud.names("instances")) == ([group["name"]], [])


def test_a_template_with_our_prefix_but_not_our_mark_is_left_alone(cloud, start):
    first = start()
    first.make(order())
    first.remove("a")
    first.kill()
    (ours,) = cloud.api("GET", PARENTS["templates"])["items"]
    copy = {"name": ours["name"] + "-copy", "properties": ours["properties"]}
    cloud.api("POST", PARENTS["templates"], copy)
    start(retention=0).reports("deleted global/instanceTemplates")
    assert cloud.names("templates") == [copy["name"]]
