#include "gce/dialect.hpp"

#include "gce/errors.hpp"
#include "gce/names.hpp"

namespace slices::gce {

std::string Dialect::scope(std::string_view zone) const {
    return fmt::format("{}/{}", zones, escaped(zone));
}

const Dialect compute_dialect{
    .zones = "zones",
    .operation_fields = "name,status,error,httpErrorStatusCode",
    .is_done = [](const Json& operation) { return operation["status"].text() == "DONE"; },
    .outcome = operation_outcome,
    .mark_field = "description",
    .mark_of = [](const Json& resource) { return resource["description"].text(); },
    .identity_field = "id",
    .gaps_field = "warning/code",
};

const Dialect tpu_dialect{
    .zones = "locations",
    .operation_fields = "name,done,error",
    .is_done = [](const Json& operation) { return operation["done"].is_true(); },
    .outcome =
        [](const Json& operation) {
            const Json error = operation["error"];
            return error.is_object() ? tl::unexpected(status_error(error)) : Result<>();
        },
    .mark_field = "tpu/nodeSpec/node/description",
    .mark_of =
        [](const Json& request) {
            const auto nodes = request["tpu"]["nodeSpec"].elements();
            return nodes.size() == 1 ? nodes[0]["node"]["description"].text() : std::string();
        },
    .identity_field = "createTime",
    .gaps_field = "unreachable",
};

} // namespace slices::gce
