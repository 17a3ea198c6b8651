"""Secret Manager v1, of which only the reading of a secret is emulated."""

import base64

from .errors import Json, not_found
from .model.resource import PROJECT_NUMBER
from .rest.api import Api, Call, Method

_CASTAGNOLI = 0x82F63B78


def _crc32c(data: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ _CASTAGNOLI * (crc & 1)
    return crc ^ 0xFFFFFFFF


def _access(call: Call) -> Json:
    name, version = call.parts["name"], call.parts["version"]
    path = f"projects/{call.project}/secrets/{name}"
    versions = call.cloud.secrets.get(path, call.cloud.secrets.get(name, []))
    number = len(versions) if version == "latest" else int(version) if version.isdecimal() else 0
    if not 1 <= number <= len(versions):
        raise not_found(f"{path}/versions/{version}")
    data = versions[number - 1]
    return {
        "name": f"projects/{PROJECT_NUMBER}/secrets/{name}/versions/{number}",
        "payload": {"data": base64.b64encode(data).decode(), "dataCrc32c": str(_crc32c(data))},
    }


class SecretManagerApi(Api[Call]):
    id_prefix = "secretmanager.projects.secrets."
    root = "/secretmanager/v1/"
    call_type = Call
    methods = [
        Method(
            "versions.access",
            "GET",
            "projects/{project}/secrets/{name}/versions/{version}:access",
            _access,
        )
    ]
