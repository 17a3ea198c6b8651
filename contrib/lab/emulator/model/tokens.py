"""Bearer tokens. Like Google's metadata server, it hands one out again until it is nearly spent."""

import os
import time

from ..errors import Json

_LIFETIME = 3599
_RENEWAL_MARGIN = 300


class Tokens:
    def __init__(self) -> None:
        self._expiries: dict[str, float] = {}
        self._newest = ""

    def issue(self) -> Json:
        if self._seconds_left(self._newest) < _RENEWAL_MARGIN:
            self._newest = "lab." + os.urandom(24).hex()
            self._expiries[self._newest] = time.monotonic() + _LIFETIME
        left = round(self._seconds_left(self._newest))
        return {"access_token": self._newest, "expires_in": left, "token_type": "Bearer"}

    def is_valid(self, token: str) -> bool:
        return self._seconds_left(token) > 0

    def expire_all(self) -> None:
        self._expiries.clear()

    def _seconds_left(self, token: str) -> float:
        return self._expiries.get(token, 0) - time.monotonic()
