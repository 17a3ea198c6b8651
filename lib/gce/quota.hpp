// Whether an order can never fit a quota. Only Google's structured details count, and a quota whose
// unit is not known is taken to be exceeded only if it is zero: a wrong "yes" holds a job.
#pragma once

#include "lifecycle/cloud.hpp"
#include "json/json.hpp"

namespace slices::gce {

struct Quota {
    std::string metric; ///< "compute.googleapis.com/nvidia_a100_gpus"
    double limit = 0;
};

/// Those named in an `error`, be it of a reply, an operation or a status, in either API.
std::vector<Quota> quotas_in(const Json& error);

/// `order` has all the hosts that were asked for together.
bool exceeds(const CloudSlice& order, const std::vector<Quota>& quotas);

} // namespace slices::gce
