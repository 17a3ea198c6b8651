#include "node/tpu_metrics.hpp"

#include "tpu_metrics.grpc.pb.h"

#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace slices {
namespace {

namespace runtime = tpu::monitoring::runtime;
using Stub = runtime::RuntimeMetricService::Stub;

/// Any user can listen on these ports, so what it says is bounded.
constexpr int largest_answer = 64 << 10;
constexpr int most_devices = 16;
constexpr Seconds longest_call{2};

/// Kept, as gRPC would otherwise start and stop its threads for each sample.
Stub& stub_for(std::uint16_t port) {
    static auto& stubs = *new std::map<std::uint16_t, std::unique_ptr<Stub>>;
    std::unique_ptr<Stub>& stub = stubs[port];
    if (!stub) {
        grpc::ChannelArguments arguments;
        arguments.SetMaxReceiveMessageSize(largest_answer);
        arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
        arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 5000);
        // libtpu's local credentials add nothing on the wire.
        stub = runtime::RuntimeMetricService::NewStub(
            grpc::CreateCustomChannel("ipv4:127.0.0.1:" + std::to_string(port),
                                      grpc::InsecureChannelCredentials(), arguments));
    }
    return *stub;
}

std::vector<double> values_of(Stub& stub, const char* metric) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + longest_call);
    context.set_wait_for_ready(true);
    runtime::Question question;
    question.set_metric(metric);
    runtime::Answer answer;
    std::vector<double> values;
    if (stub.GetRuntimeMetric(&context, question, &answer).ok() &&
        answer.series().points_size() <= most_devices) {
        for (const runtime::Point& point : answer.series().points()) {
            const auto& gauge = point.gauge();
            const double value = gauge.real() + static_cast<double>(gauge.whole());
            if (gauge.kind_case() != runtime::Point::Value::KIND_NOT_SET && std::isfinite(value) &&
                value >= 0) {
                values.push_back(value);
            }
        }
    }
    return values;
}

double sum_of(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

} // namespace

void slices_sample_tpus(std::uint16_t port, ChipSample* sample) {
    Stub& stub = stub_for(port);
    for (const double percent : values_of(stub, "tpu.runtime.tensorcore.dutycycle.percent")) {
        sample->duty.push_back(std::min(percent / 100, 1.0));
    }
    if (const double total = sample->duty.empty()
                                 ? 0
                                 : sum_of(values_of(stub, "tpu.runtime.hbm.memory.total.bytes"));
        total > 0) {
        sample->memory =
            std::min(sum_of(values_of(stub, "tpu.runtime.hbm.memory.usage.bytes")) / total, 1.0);
    }
}

} // namespace slices
