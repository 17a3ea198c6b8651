"""The whole state of the cloud, and the trouble that tests have ordered for it."""

from collections import Counter
from dataclasses import dataclass

from ..errors import ApiError
from ..hypervisor import Hypervisor
from .capacity import Capacity
from .clock import Clock
from .fleet import Fleet
from .group import Group
from .operations import Operations
from .power import Power
from .resource import Policy, Template
from .tokens import Tokens

_USUAL_REASONS = {
    400: "invalid",
    401: "authError",
    403: "rateLimitExceeded",
    404: "notFound",
    409: "alreadyExists",
    429: "rateLimitExceeded",
}


@dataclass
class Outage:
    status: int
    reason: str | None
    calls_left: int
    lose_reply: bool

    def error(self) -> ApiError:
        usual = _USUAL_REASONS.get(self.status, "backendError")
        reason = self.reason or usual
        return ApiError(self.status, reason, f"The lab failed this call with {reason}.")


class Cloud:
    def __init__(self, hypervisor: Hypervisor | None, subnet: str, boot_delay: float) -> None:
        self.violations: list[str] = []  # Only appended to, so it needs no lock.
        self.clock = Clock(self.violations.append)
        self._power = Power(hypervisor, self.clock)
        self.capacity = Capacity(self.clock)
        self.fleet = Fleet(self.clock, self._power, self.capacity, subnet, boot_delay)
        self.operations = Operations(self.clock)
        self.tokens = Tokens()
        self.templates: dict[str, Template] = {}  # Like the others, by path.
        self.policies: dict[str, Policy] = {}
        self.groups: dict[str, Group] = {}
        self.calls: Counter[str] = Counter()
        self.outages: dict[str, Outage] = {}  # By method id, or "all".
        self.page_size: int | None = None

    def start(self) -> None:
        self.clock.start()
        self._power.start()

    def stop(self) -> None:
        self.clock.stop()
        self._power.stop()

    def count_call(self, method_id: str) -> Outage | None:
        """Returns the outage that this call runs into, if any."""
        self.calls[method_id] += 1
        for key in (method_id, "all"):
            if (outage := self.outages.get(key)) and outage.calls_left:
                outage.calls_left -= 1
                return outage
        return None
