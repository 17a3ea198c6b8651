"""A client of the control API, for tests and for `lab cloud`.

It speaks HTTP over a bare socket: loading http.client would take longer than the call.
"""

from __future__ import annotations

import json
import socket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FAULTS = ("crash", "delete", "preempt", "maintenance", "interconnect", "shutdown")
STAGES = ("boot", "activation", "deletion", "operations")
QUOTAS = ("chips", "policies")


class ControlError(Exception):
    """The emulator refused a command, or could not be reached."""


class Control:
    def __init__(self, base_url: str) -> None:
        """`base_url` is http://HOST:PORT; a path after it is ignored."""
        host, _, port = base_url.removeprefix("http://").partition("/")[0].partition(":")
        self._address = (host, int(port or 80))

    def violations(self) -> list[str]:
        """Each breach of Google's schemas so far."""
        return list(self.call("violations"))

    def list(self) -> dict[str, Any]:
        """Everything that exists in the cloud."""
        return dict(self.call("list"))

    def stats(self) -> dict[str, Any]:
        """How often each method was called, refused calls included."""
        return dict(self.call("stats"))

    def fault(self, kind: str, vm: str, notice: float = 0) -> None:
        """Strikes a VM, at once or after a notice of that many seconds."""
        self.call("fault", kind=kind, vm=vm, notice=notice)

    def stockout(self, zone: str, on: bool) -> None:
        """Leaves a zone with no accelerators to give."""
        self.call("stockout", zone=zone, on=on)

    def hold(self, stage: str, on: bool) -> None:
        """Keeps VMs STAGING, slices ACTIVATING, deletions or operations unfinished."""
        self.call("hold", stage=stage, on=on)

    def quota(self, kind: str, limit: int | None) -> None:
        """Limits the accelerator chips or the resource policies, over all regions."""
        self.call("quota", kind=kind, limit=limit)

    def fail(
        self,
        method: str,
        status: int,
        times: int = 1,
        lose_reply: bool = False,
        reason: str | None = None,
    ) -> None:
        """Refuses the next calls of a method, or carries them out and drops the connection."""
        self.call(
            "fail", method=method, status=status, times=times, lose_reply=lose_reply, reason=reason
        )

    def page_size(self, size: int | None) -> None:
        """Cuts listings into pages of at most this size, some of them short or empty."""
        self.call("page-size", size=size)

    def repair_time(self, seconds: float) -> None:
        """Sets how long a VM is REPAIRING before Google restarts it."""
        self.call("repair-time", seconds=seconds)

    def expire_tokens(self) -> None:
        """Ends every access token given out so far."""
        self.call("expire-tokens")

    def call(self, command: str, **arguments: object) -> Any:
        body = json.dumps(arguments)
        request = (
            f"POST /lab/{command} HTTP/1.0\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}"
        )
        try:
            with socket.create_connection(self._address, timeout=60) as connection:
                connection.sendall(request.encode())
                with connection.makefile("rb") as stream:
                    head, _, payload = stream.read().partition(b"\r\n\r\n")
            reply = json.loads(payload)
        except (OSError, ValueError) as error:
            host, port = self._address
            raise ControlError(f"no answer from the emulator at {host}:{port}: {error}") from None
        if head.split()[1] != b"200":
            raise ControlError(reply["error"]["message"])
        return reply
