// sslice job: a job's timeline and receipt.
#pragma once

#include "base/result.hpp"

#include <string>

namespace slices {

struct JobOptions {
    std::string job;
    bool json = false;
};

Result<> run(const JobOptions& options);

} // namespace slices
