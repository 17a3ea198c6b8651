"""The request bodies that the emulator understands, so that it is strict without Google's schemas.

A field of Google's that is missing here is refused like a misspelt one: add it when it is needed.
"""

from ..errors import ApiError, Json
from ..schema import mismatches

_TEXT = {"type": "string"}
_FLAG = {"type": "boolean"}
_INT32 = {"type": "integer", "format": "int32"}
_INT64 = {"type": "string", "format": "int64"}
_MAP = {"type": "object", "additionalProperties": _TEXT}
_NAME = {"type": "string", "pattern": "[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?"}


def _object(**fields: Json) -> Json:
    return {"type": "object", "properties": fields}


def _list(element: Json) -> Json:
    return {"type": "array", "items": element}


def _one_of(values: str) -> Json:
    return {"type": "string", "enum": values.split()}


_DURATION = _object(seconds=_INT64, nanos=_INT32)
_DISK = _object(
    autoDelete=_FLAG,
    boot=_FLAG,
    deviceName=_TEXT,
    initializeParams=_object(diskSizeGb=_INT64, diskType=_TEXT, labels=_MAP, sourceImage=_TEXT),
    interface=_one_of("NVME SCSI"),
    mode=_one_of("READ_ONLY READ_WRITE"),
    source=_TEXT,
    type=_one_of("PERSISTENT SCRATCH"),
)
_INTERFACE = _object(
    accessConfigs=_list(
        _object(name=_TEXT, networkTier=_one_of("PREMIUM STANDARD"), type=_one_of("ONE_TO_ONE_NAT"))
    ),
    network=_TEXT,
    nicType=_one_of("GVNIC VIRTIO_NET"),
    stackType=_one_of("IPV4_ONLY IPV4_IPV6"),
    subnetwork=_TEXT,
)
_PROPERTIES: Json = dict(
    advancedMachineFeatures=_object(threadsPerCore=_INT32),
    canIpForward=_FLAG,
    description=_TEXT,
    disks=_list(_DISK),
    guestAccelerators=_list(_object(acceleratorCount=_INT32, acceleratorType=_TEXT)),
    labels=_MAP,
    machineType=_TEXT,
    metadata=_object(
        items=_list(_object(key={**_TEXT, "pattern": "[a-zA-Z0-9-_]{1,128}"}, value=_TEXT))
    ),
    minCpuPlatform=_TEXT,
    networkInterfaces=_list(_INTERFACE),
    reservationAffinity=_object(
        consumeReservationType=_one_of("ANY_RESERVATION NO_RESERVATION SPECIFIC_RESERVATION"),
        key=_TEXT,
        values=_list(_TEXT),
    ),
    resourcePolicies=_list(_TEXT),
    scheduling=_object(
        automaticRestart=_FLAG,
        instanceTerminationAction=_one_of("DELETE STOP"),
        maxRunDuration=_DURATION,
        onHostMaintenance=_one_of("MIGRATE TERMINATE"),
        preemptible=_FLAG,
        preemptionNoticeDuration=_DURATION,
        provisioningModel=_one_of("STANDARD SPOT RESERVATION_BOUND FLEX_START"),
    ),
    serviceAccounts=_list(_object(email=_TEXT, scopes=_list(_TEXT))),
    shieldedInstanceConfig=_object(
        enableIntegrityMonitoring=_FLAG, enableSecureBoot=_FLAG, enableVtpm=_FLAG
    ),
    tags=_object(items=_list(_NAME)),
)

SHAPES = {
    "Instance": _object(name=_NAME, **_PROPERTIES),
    "InstanceTemplate": _object(name=_NAME, description=_TEXT, properties=_object(**_PROPERTIES)),
    "ResourcePolicy": _object(
        name=_NAME,
        description=_TEXT,
        workloadPolicy=_object(
            acceleratorTopology={**_TEXT, "pattern": "[1-9][0-9]{0,3}(x[1-9][0-9]{0,3}){1,2}"},
            acceleratorTopologyMode=_one_of("AUTO_CONNECT"),
            type=_one_of("HIGH_AVAILABILITY HIGH_THROUGHPUT"),
        ),
    ),
    "InstanceGroupManager": _object(
        name=_NAME,
        baseInstanceName={**_TEXT, "pattern": "[a-z][-a-z0-9]{0,57}"},
        description=_TEXT,
        instanceLifecyclePolicy=_object(defaultActionOnFailure=_one_of("DO_NOTHING REPAIR")),
        instanceTemplate=_TEXT,
        listManagedInstancesResults=_one_of("PAGELESS PAGINATED"),
        resourcePolicies=_object(workloadPolicy=_TEXT),
        targetSize=_INT32,
        targetSizePolicy=_object(mode=_one_of("BULK INDIVIDUAL")),
        versions=_list(_object(instanceTemplate=_TEXT, name=_TEXT)),
    ),
    "InstanceGroupManagersCreateInstancesRequest": _object(instances=_list(_object(name=_NAME))),
}


def check_body(body: Json | None, shape: str | None) -> Json:
    if shape is None:
        if body is not None:
            raise ApiError(400, "invalid", "This method takes no body.")
        return {}
    if body is None:
        raise ApiError(400, "required", "This method needs a body.")
    for mismatch in mismatches(body, SHAPES[shape], {}, "resource"):
        raise ApiError(400, "invalid", f"Invalid JSON payload received. {mismatch}")
    if "name" in SHAPES[shape]["properties"]:
        require(body, "name")
    return body


def require(body: Json, *fields: str, within: str = "resource") -> None:
    for field in fields:
        if body.get(field) in (None, "", []):
            raise ApiError(400, "required", f"Required field '{within}.{field}' not specified")
