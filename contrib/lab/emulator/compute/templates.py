"""Global instance templates."""

from ..errors import Json
from ..model.resource import Template
from ..rest.shapes import require
from .call import GLOBAL, MUTATION, Call, Method
from .groups import delete_unless_used
from .listing import reading_methods
from .rules import check_properties

_COLLECTION = "instanceTemplates"
_PATH = f"{GLOBAL}/{_COLLECTION}"


def _insert(call: Call) -> Json:
    require(call.body, "properties")
    check_properties(call.body["properties"])
    template = Template(call.free_path(call.cloud.templates, _COLLECTION), call.body)
    call.cloud.templates[template.path] = template
    return call.operate_briefly("compute.instanceTemplates.insert", template, lambda: None)


def _delete(call: Call) -> Json:
    return delete_unless_used(call, call.cloud.templates, _COLLECTION)


METHODS = [
    *reading_methods(_COLLECTION, _PATH, "InstanceTemplate", lambda cloud: cloud.templates),
    Method("instanceTemplates.insert", "POST", _PATH, _insert, MUTATION, "InstanceTemplate"),
    Method("instanceTemplates.delete", "DELETE", _PATH + "/{name}", _delete, MUTATION),
]
