#include "gce/quota.hpp"

#include "base/text.hpp"
#include "gce/names.hpp"

#include <algorithm>
#include <limits>

namespace slices::gce {
namespace {

/// The least that an order takes of a metric. TPU quotas count chips or cores, so at least chips.
std::uint64_t least_use(const SliceType& type, std::uint64_t hosts, std::string_view metric) {
    std::string name = lower(last_segment(metric));
    std::ranges::replace(name, '-', '_');
    const auto words = split(name, '_');
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
    if (has("cpus")) {
        return hosts * type.machine->vcpus;
    }
    if (has("ssd") || has("storage")) {
        return 1;
    }
    if (has("gpus") || has("tpus") || has("tpu") || has("chips")) {
        return hosts * (type.is_tpu() ? type.machine->chips : type.gpus);
    }
    return has("instances") ? hosts : 1;
}

} // namespace

std::vector<Quota> quotas_in(const Json& error) {
    std::vector<Quota> quotas;
    const auto add = [&](const Json& metric, const Json& limit, const Json& future_limit) {
        if (const auto value = limit.number(); value && *value >= 0) {
            quotas.push_back({metric.text(), std::max(*value, future_limit.number().value_or(0))});
        }
    };
    for (const auto& entry : error["errors"].elements()) {
        for (const auto& detail : entry["errorDetails"].elements()) {
            const Json info = detail["quotaInfo"];
            add(info["metricName"], info["limit"], info["futureLimit"]);
        }
    }
    for (const auto& detail : error["details"].elements()) {
        for (const auto& violation : detail["violations"].elements()) {
            add(violation["quotaMetric"], violation["quotaValue"], violation["futureQuotaValue"]);
        }
        const Json info = detail["metadata"];
        add(info["quota_metric"], info["quota_limit_value"], {});
        add(info["metricName"], info["limit"], info["futureLimit"]);
    }
    return quotas;
}

std::optional<std::uint32_t> orders_allowed(const CloudSlice& order,
                                            const std::vector<Quota>& quotas) {
    const auto type = parse_slice_type(order.layout);
    std::optional<std::uint32_t> fewest;
    for (const Quota& quota : quotas) {
        if (const auto use = type ? least_use(*type, order.hosts.size(), quota.metric) : 0;
            use > 0) {
            const double most = fewest.value_or(std::numeric_limits<std::uint32_t>::max());
            fewest =
                static_cast<std::uint32_t>(std::min(quota.limit / static_cast<double>(use), most));
        }
    }
    return fewest;
}

std::optional<std::uint32_t> orders_allowed(const CloudSlice& order,
                                            const std::vector<Quota>& quotas, const Error& cause) {
    return cause.kind == ErrorKind::quota ? orders_allowed(order, quotas) : std::nullopt;
}

} // namespace slices::gce
