"""The API's quota, which refuses a call at once, be it for a node or for a place in the queue."""

from collections.abc import Sequence

from ..errors import tpu_quota_exceeded
from ..model.tpu_node import NodePlan
from .call import Call


def check_quota(call: Call, plans: Sequence[NodePlan]) -> None:
    """Requests that still wait count too. The limit is set in chips, and told in cores."""
    capacity, needs, tpu = call.cloud.capacity, plans[0].needs, plans[0].tpu
    queued = [plan for each in call.cloud.queued_resources.values() for plan in each.waits_for]
    chips = sum(plan.chips for plan in [*plans, *queued] if not plan.needs.reservation)
    limit = capacity.quotas.get("chips")
    if limit is not None and not needs.reservation and capacity.tpu_chips_in_use + chips > limit:
        tier = "Preemptible" if needs.model == "SPOT" else ""
        name = f"TPU{tpu.family.capitalize()}{tier}PerProjectPerZoneForTPUAPI"
        raise tpu_quota_exceeded(name, limit * tpu.count_per_chip, needs.zone, call.project)
