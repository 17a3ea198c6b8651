#include "gce/errors.hpp"
#include "rig.hpp"

using namespace rig;
using namespace unit;
using enum ErrorKind;

TEST(http_errors_are_classified_by_reason_and_then_by_status) {
    const std::tuple<int, const char*, ErrorKind> cases[] = {
        {503, "insufficientCapacity", stockout},
        {403, "quotaExceeded", quota},
        {429, "quotaExceeded", quota},
        {403, "rateLimitExceeded", transient},
        {400, "resourceNotReady", transient},
        {400, "resourceInUseByAnotherResource", conflict},
        {400, "novel", invalid},
        {401, "", denied},
        {403, "forbidden", denied},
        {404, "", not_found},
        {409, "", conflict},
        {429, "", transient},
        {502, "", transient},
    };
    for (const auto& [status, reason, kind] : cases) {
        check(http_error(refusal(status, reason)).kind == kind,
              fmt::format("{} {}", status, reason));
    }
}

TEST(a_message_decides_nothing) {
    check(http_error({400, R"({"error":{"message":"QUOTA_EXCEEDED"}})"}).kind == invalid);
    check_equal(http_error({502, "<html>notFound"}).message, "HTTP 502");
}

TEST(too_many_operations_is_not_a_lack_of_quota) {
    const HttpReply reply{403, R"({"error":{"errors":[{"reason":"quotaExceeded"}],
        "details":[{"reason":"CONCURRENT_OPERATIONS_QUOTA_EXCEEDED"}]}})"};
    check(http_error(reply).kind == transient);
}

TEST(quota_outweighs_a_stockout_and_is_named) {
    const auto error = coded_error(json(R"([{"code":"ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS"},
        {"code":"QUOTA_EXCEEDED","message":"Too many.",
         "errorDetails":[{"quotaInfo":{"limitName":"TPUS-per-region","limit":12}}]}])"));
    check(error->kind == quota);
    check_equal(error->message, "QUOTA_EXCEEDED of TPUS-per-region (limit 12): Too many");
}

TEST(an_operation_with_an_unknown_code_is_judged_by_its_status) {
    check(operation_outcome(json(R"({"status":"DONE"})")).has_value());
    check(failed_as(operation_outcome(json(R"({"httpErrorStatusCode":403})")), denied));
    const Json novel = json(R"({"httpErrorStatusCode":400,"error":{"errors":[{"code":"NEW"}]}})");
    check(failed_as(operation_outcome(novel), invalid));
}
