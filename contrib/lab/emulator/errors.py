"""Google's two kinds of error: a refused call, and a problem that shows up later."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


class ApiError(Exception):
    """A call that is answered with an HTTP error."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason

    def render(self) -> Json:
        domain = (
            "usageLimits" if self.reason in ("rateLimitExceeded", "quotaExceeded") else "global"
        )
        cause = {"message": str(self), "domain": domain, "reason": self.reason}
        return {"error": {"code": self.status, "message": str(self), "errors": [cause]}}


def invalid(field: str, value: object, why: str) -> ApiError:
    return ApiError(400, "invalid", f"Invalid value for field '{field}': '{value}'. {why}")


def not_found(path: str) -> ApiError:
    return ApiError(404, "notFound", f"The resource '{path}' was not found")


def already_exists(path: str) -> ApiError:
    return ApiError(409, "alreadyExists", f"The resource '{path}' already exists")


def not_ready(path: str) -> ApiError:
    return ApiError(400, "resourceNotReady", f"The resource '{path}' is not ready")


@dataclass(frozen=True)
class Problem:
    """Why an operation failed, a group waits, or a slice broke."""

    code: str
    message: str
    http_status: int = 503
    quota: Json | None = None

    def render(self) -> Json:
        details = {"errorDetails": [{"quotaInfo": self.quota}]} if self.quota else {}
        return {"code": self.code, "message": self.message, **details}


def render_problems(problems: list[Problem]) -> Json:
    return {"errors": [problem.render() for problem in problems]}


def stockout(zone: str) -> Problem:
    message = f"The zone '{zone}' does not have enough resources for this request."
    return Problem("ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS", message)


def quota_exceeded(metric: str, limit: int, region: str) -> Problem:
    quota = {
        "metricName": f"compute.googleapis.com/{metric.lower()}",
        "limitName": f"{metric.replace('_', '-')}-per-project-region",
        "limit": limit,
        "dimensions": {"region": region},
    }
    message = f"Quota '{metric}' exceeded. Limit: {limit:.1f} in region {region}."
    return Problem("QUOTA_EXCEEDED", message, 403, quota)
