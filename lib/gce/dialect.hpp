// Where Compute Engine and the Cloud TPU API say the same thing in different words.
#pragma once

#include "base/result.hpp"
#include "json/json.hpp"

namespace slices::gce {

struct Dialect {
    std::string_view zones; ///< What the path of a zone starts with.
    std::string_view operation_fields;
    bool (*is_done)(const Json& operation);
    Result<> (*outcome)(const Json& operation);
    std::string_view mark_field; ///< A selector for what `mark_of` reads.
    std::string (*mark_of)(const Json& resource);
    std::string_view identity_field; ///< Tells a resource from an earlier one of its name.
    std::string_view gaps_field;     ///< Where a list admits that it is not whole.

    [[nodiscard]] std::string scope(std::string_view zone) const;
};

extern const Dialect compute_dialect;
/// Its marked resources are queued resources.
extern const Dialect tpu_dialect;

} // namespace slices::gce
