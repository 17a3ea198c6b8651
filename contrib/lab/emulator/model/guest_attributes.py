"""What a VM has published about itself, through its metadata server."""

import re

from ..errors import Json

_PATH = re.compile(r"([-\w]+)/([-\w]{1,128})", re.ASCII)
_LONGEST_VALUE = 256 * 1024


class GuestAttributes:
    def __init__(self) -> None:
        self._values: dict[tuple[str, str], str] = {}

    def put(self, path: str, value: bytes) -> bool:
        """`path` is NAMESPACE/KEY. False if it or the value is refused."""
        match = _PATH.fullmatch(path)
        if not match or len(value) > _LONGEST_VALUE:
            return False
        self._values[match[1], match[2]] = value.decode(errors="replace")
        return True

    def get(self, path: str) -> str | None:
        namespace, _, key = path.partition("/")
        return self._values.get((namespace, key))

    def query(self, path: str) -> Json:
        """`path` is empty, NAMESPACE/ or NAMESPACE/KEY. Without a match there is no queryValue."""
        items = [
            {"namespace": namespace, "key": key, "value": value}
            for (namespace, key), value in sorted(self._values.items())
            if path in ("", f"{namespace}/", f"{namespace}/{key}")
        ]
        return {"queryPath": path} | ({"queryValue": {"items": items}} if items else {})
