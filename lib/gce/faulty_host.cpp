#include "gce/faulty_host.hpp"

#include "base/random.hpp"
#include "gce/api/api.hpp"
#include "gce/http/curl_transport.hpp"

namespace slices::gce {
namespace {

constexpr Seconds wait_for_refusal{3};
constexpr Seconds longest_retrying{60};

Async<> send_report(Api& api, const Mutation& mutation, std::optional<Result<>>& outcome) {
    outcome = co_await api.invoke(mutation, "reportHostAsFaulty");
}

} // namespace

Result<> report_faulty_host(const FaultReport& report, const Endpoints& endpoints) {
    CurlTransport transport;
    Loop loop(wall_clock(), random_seed());
    TokenSource tokens(loop, transport, endpoints.metadata_host, endpoints.find_credentials);
    Api api(loop, transport, tokens, endpoints.compute, report.project);

    const Time give_up_at = loop.now() + longest_retrying;
    Time taken_at = never;
    const Json reason =
        Json::object({{"behavior", report.behavior}, {"description", report.description}});
    const Mutation mutation{
        .target = {zone_scope(report.zone), instances, report.vm},
        .body = Json::object(
            {{"disruptionSchedule", "IMMEDIATE"}, {"faultReasons", Json::array({reason})}}),
        .cancelled = [&] { return loop.now() >= give_up_at; },
        .seen = [&] { return loop.now() >= taken_at; },
        .accepted = [&] { taken_at = loop.now() + wait_for_refusal; },
    };
    std::optional<Result<>> outcome;
    loop.spawn(send_report(api, mutation, outcome));
    for (loop.run(wall_clock()); !outcome; loop.run(wall_clock())) {
        transport.poll(std::min<Duration>(loop.next_deadline() - wall_clock(), Seconds(1)), -1);
    }
    return *outcome;
}

} // namespace slices::gce
