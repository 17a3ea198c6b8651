// The text of `sslice status`, for 80 columns, with what is most likely wrong at the top.
#pragma once

#include "checkup.hpp"
#include "survey.hpp"

namespace slices {

std::string checkup_text(const std::optional<Checkup>& checkup);
std::string survey_text(const Survey& survey);

/// "making", "ready" or "deleting".
std::string_view phase_of(const Slice& slice);

/// Never below 0, though the controller's clock may differ from this host's.
std::int64_t seconds_between(Time from, Time to);

} // namespace slices
