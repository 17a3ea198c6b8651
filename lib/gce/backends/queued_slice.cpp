#include "gce/backends/queued_slice.hpp"

#include "base/text.hpp"
#include "gce/api/marks.hpp"
#include "gce/http/errors.hpp"
#include "gce/requests/queued_resource.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

/// A queued resource that is still ACCEPTED after this long is treated as waiting for capacity.
constexpr Seconds wait_for_admission{30};

Diagnosis loss(std::string cause) {
    return {CloudSlice::Phase::broken, Error{ErrorKind::transient, std::move(cause)}};
}

/// The API has one code for a full reservation and for a project that is not set up for it.
bool lacks_reserved_room(const CloudSlice& slice, const Json& failure) {
    return slice.capacity == Capacity::reservation && is_failed_precondition(failure);
}

} // namespace

QueuedSlice::QueuedSlice(BackendContext& context, const CloudSlice& state,
                         const Result<std::string>& mark)
    : ManagedResource(context, ResourceKind::tpu_requests,
                      {tpu_traits.scope(state.zone), queued_resources,
                       group_name(context.cluster, state.id, state.attempt)},
                      state, mark) {
    removal_query_ = "force=true";
}

ManagedResources QueuedSlice::order(BackendContext& context, const Order& order) {
    const CloudSlice state = state_of(order);
    const auto mark = check_tpu_order(order).and_then(
        [&] { return slice_mark(context.cluster, state, longest_node_description); });
    const auto slice = std::make_shared<QueuedSlice>(context, state, mark);
    if (slice->begin_order()) {
        context.loop.spawn(slice->place(slice, order));
    }
    return {slice};
}

std::shared_ptr<ManagedResource> QueuedSlice::adopt(BackendContext& context,
                                                    const CloudSlice& marked,
                                                    const std::string& mark, const Json& request) {
    const auto adopted = std::make_shared<QueuedSlice>(context, marked, mark);
    return adopted->name() == last_segment(request["name"].text()) ? adopted : nullptr;
}

Async<> QueuedSlice::place(Self /*self*/, Order order) {
    co_await loop_.until([this] { return unwanted_ || may_order(); });
    Json failure;
    Mutation mutation = insertion(Json());
    mutation.query = "queuedResourceId=" + url_encoded(path_.name);
    mutation.seen = [this] { return exists_; };
    mutation.accepted = [this] { poll_soon(); };
    mutation.failure = &failure;
    mutation.first_poll = late_first_poll / 2;
    const auto is_ours = [this](const std::string& mark) { return has_this_mark(mark); };
    const std::vector<std::string> spellings = topology_spellings(order.type);
    Result<> placed;
    for (const std::string& topology : spellings) {
        mutation.body = queued_resource_body(context_.project, context_.cluster, name(), mark_,
                                             order, topology);
        placed = co_await api_.insert(mutation, is_ours);
        if (!failed_as(placed, ErrorKind::invalid) || is_failed_precondition(failure)) {
            break;
        }
    }
    if (failed_as(placed, ErrorKind::invalid) && lacks_reserved_room(state_, failure)) {
        placed.error().kind = ErrorKind::stockout;
    }
    if (placed) {
        mark_created();
    } else if (failed_as(placed, ErrorKind::transient) && may_order()) {
        allow_for_lag();
    }
    end_order(placed, orders_allowed(state_, quotas_in(failure)));
}

PollRate QueuedSlice::poll_rate() const {
    return state_.phase == Phase::active ? PollRate::slow : PollRate::fast;
}

bool QueuedSlice::read(const Json& request) {
    status_ = request["state"];
    return true;
}

bool QueuedSlice::is_being_deleted() const {
    const std::string state = status_["state"].text();
    return state == "DELETING" || state == "SUSPENDING";
}

void QueuedSlice::update_phase() {
    first_listed_ = std::min(first_listed_, loop_.now());
    if (state_.phase == Phase::broken) {
        return;
    }
    if (status_["state"].text() != "ACTIVE") {
        set_diagnosis(diagnose_request());
    } else if (granted_ == 0) {
        granted_ = loop_.stamp();
        context_.poller.confirm_zone(ResourceKind::tpu_nodes, state_.zone);
        context_.poller.poll_soon(ResourceKind::tpu_nodes, state_.zone);
    }
}

Diagnosis QueuedSlice::diagnose_request() const {
    const std::string state = status_["state"].text();
    if (state == "FAILED") {
        const Json details = status_["failedData"]["error"];
        Error error = status_error(details);
        if (error.kind == ErrorKind::invalid && lacks_reserved_room(state_, details)) {
            error.kind = ErrorKind::stockout;
        }
        return {state_.phase == Phase::active ? Phase::broken : Phase::refused, error,
                orders_allowed(state_, quotas_in(details), error)};
    }
    if (state == "SUSPENDING" || state == "SUSPENDED") {
        const bool by_google = status_["stateInitiator"].text() == "SERVICE";
        return loss(fmt::format("its TPU node was {} (its queued resource is {})",
                                by_google ? "preempted or deleted by Google" : "deleted", state));
    }
    if (granted_ != 0 || state == "DELETING") {
        return loss("its queued resource is " + state);
    }
    const bool is_new = loop_.now() < first_listed_ + wait_for_admission;
    if (state == "PROVISIONING") {
        return Diagnosis::granted();
    }
    if (state == "CREATING" || (state == "ACCEPTED" && is_new)) {
        return {Phase::booting};
    }
    const bool is_queued = state == "ACCEPTED" || state == "WAITING_FOR_RESOURCES";
    return {Phase::waiting, Error{is_queued ? ErrorKind::stockout : ErrorKind::transient,
                                  "its queued resource is " + state}};
}

bool QueuedSlice::watches_node() const {
    return granted_ != 0 && !unwanted_ && state_.phase != Phase::refused &&
           (state_.phase != Phase::broken || state_.shutting_down);
}

void QueuedSlice::observe_node(const TpuNode* node, std::uint64_t listing_began) {
    if (!watches_node() || listing_began < granted_) {
        return;
    }
    const Diagnosis diagnosis = diagnose_node(node);
    if (diagnosis.phase == Phase::active && state_.phase != Phase::active) {
        state_.addresses = node->addresses;
    }
    if (diagnosis.phase == Phase::broken && state_.phase != Phase::broken) {
        poll_soon();
    }
    set_diagnosis(diagnosis);
    // The API says nothing of single workers, and those of a node in repair may still run.
    if (node == nullptr || node->state == "STOPPED" || node->state == "PREEMPTED" ||
        node->state == "TERMINATED") {
        set_halted({});
    }
    set_maintenance(node != nullptr ? node->maintenance : std::nullopt);
}

Diagnosis QueuedSlice::diagnose_node(const TpuNode* node) const {
    if (node == nullptr) {
        return loss(state_.capacity == Capacity::spot ? "its TPU node was preempted or deleted"
                                                      : "its TPU node was deleted");
    }
    const bool was_up = state_.phase == Phase::active || state_.phase == Phase::broken;
    if (!was_up && node->state == "CREATING") {
        return Diagnosis::granted();
    }
    // A good node may have no health at all.
    const bool is_healthy =
        node->health.empty() || node->health == "HEALTHY" || node->health == "HEALTH_UNSPECIFIED";
    if (node->state != "READY" || !is_healthy || state_.phase == Phase::broken) {
        Diagnosis diagnosis = loss(fmt::format(
            "its TPU node is {}{}{}", node->state, is_healthy ? "" : " and " + node->health,
            node->health_description.empty() ? "" : ": " + node->health_description));
        diagnosis.shutting_down = node->state == "STOPPING";
        return diagnosis;
    }
    const auto workers =
        std::ranges::count_if(node->addresses, [](const auto& each) { return !each.empty(); });
    if (node->addresses.size() != state_.hosts.size() || std::ssize(state_.hosts) != workers) {
        return loss(fmt::format("its TPU node has addresses for {}, not {}",
                                counted(static_cast<std::uint64_t>(workers), "worker"),
                                state_.hosts.size()));
    }
    if (was_up && node->addresses != state_.addresses) {
        return loss("its TPU node has been given other workers");
    }
    return {Phase::active};
}

} // namespace slices::gce
