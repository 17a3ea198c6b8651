"""Stockouts, quotas, and the queue of groups that wait for either to ease."""

from ..errors import Problem, quota_exceeded, stockout
from .clock import Action, Clock
from .resource import region_of

_METRICS = {"chips": "ACCELERATOR_CHIPS", "policies": "RESOURCE_POLICIES"}


class Capacity:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._sold_out: set[str] = set()
        self._quotas: dict[str, int | None] = {}
        self._chips_in_use = 0
        self._waiting: dict[Action, None] = {}  # An ordered set.
        self._retry_is_due = False

    def set_stockout(self, zone: str, on: bool) -> None:
        self._sold_out = self._sold_out | {zone} if on else self._sold_out - {zone}
        self._retry_waiting()

    def set_quota(self, kind: str, limit: int | None) -> None:
        self._quotas[kind] = limit
        self._retry_waiting()

    def over_quota(self, kind: str, total: int, region: str) -> list[Problem]:
        limit = self._quotas.get(kind)
        if limit is None or total <= limit:
            return []
        return [quota_exceeded(_METRICS[kind], limit, region)]

    def shortage(self, zone: str, chips: int) -> list[Problem]:
        """Why this zone cannot give that many more chips; empty if it can."""
        if not chips:
            return []
        problems = self.over_quota("chips", self._chips_in_use + chips, region_of(zone))
        return [stockout(zone), *problems] if zone in self._sold_out else problems

    def take(self, chips: int) -> None:
        self._chips_in_use += chips

    def give_back(self, chips: int) -> None:
        self._chips_in_use -= chips
        # Once for all the VMs of a slice that go together, since a try takes time for each VM.
        if not self._retry_is_due:
            self._retry_is_due = True
            self._clock.after(0, self._retry_waiting)

    def retry_on_change(self, attempt: Action) -> None:
        self._waiting[attempt] = None

    def _retry_waiting(self) -> None:
        self._retry_is_due = False
        waiting, self._waiting = self._waiting, {}
        for attempt in waiting:
            attempt()
