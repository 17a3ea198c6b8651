#include "gce/backends/standalone_vm.hpp"

#include "gce/api/marks.hpp"
#include "gce/backends/diagnose.hpp"
#include "gce/http/errors.hpp"
#include "gce/requests/properties.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

Json batch_properties(std::string_view cluster, const Order& order, const std::string& mark,
                      CreateMethod method, const ReservationTerms& terms) {
    Json properties = node_properties(cluster, order, method, terms);
    properties.set("description", mark);
    properties["labels"].set(batch_label, name_prefix(cluster));
    return properties;
}

Json bulk_body(const Json& properties, const std::vector<std::string>& hosts) {
    Json names = Json::object();
    for (const auto& host : hosts) {
        names.set(host, Json::object());
    }
    const std::string count = std::to_string(hosts.size());
    return Json::object({{"count", count},
                         {"minCount", count},
                         {"perInstanceProperties", names},
                         {"instanceProperties", properties}});
}

} // namespace

StandaloneVm::StandaloneVm(BackendContext& context, const CloudSlice& batch,
                           const std::string& host, const Result<std::string>& mark,
                           std::vector<std::string> policy_paths)
    : ManagedResource(context, ResourceKind::vms, {zone_scope(batch.zone), instances, host},
                      member_of(batch, host), mark),
      policy_paths_(std::move(policy_paths)) {}

ManagedResources StandaloneVm::order(BackendContext& context, const Order& order) {
    const CloudSlice whole = state_of(order);
    const auto mark = slice_mark(context.cluster, whole);
    std::vector<std::string> paths;
    if (const auto policy = placement_policy(context.cluster, order)) {
        paths.push_back(policy->path.text());
    }
    Batch batch;
    for (const auto& host : order.hosts) {
        batch.push_back(std::make_shared<StandaloneVm>(context, whole, host, mark, paths));
        batch.back()->begin_order();
    }
    if (mark) {
        context.loop.spawn(place(context, order, batch));
    }
    return {batch.begin(), batch.end()};
}

std::shared_ptr<ManagedResource> StandaloneVm::adopt(BackendContext& context,
                                                     const CloudSlice& marked,
                                                     const std::string& mark, const Json& vm) {
    const std::string name = vm["name"].text();
    if (std::ranges::find(marked.hosts, name) == marked.hosts.end()) {
        return nullptr;
    }
    std::vector<std::string> paths;
    for (const Json& link : vm["resourcePolicies"].elements()) {
        paths.push_back(path_of_link(link.text()));
    }
    return std::make_shared<StandaloneVm>(context, marked, name, mark, std::move(paths));
}

void StandaloneVm::claim() {
    for (const auto& path : policy_paths_) {
        context_.template_cache.claim(path);
    }
}

void StandaloneVm::release() {
    for (const auto& path : policy_paths_) {
        context_.template_cache.release(path);
    }
}

Async<> StandaloneVm::place(BackendContext& context, Order order, Batch batch) {
    const auto is_unwanted = [](const auto& vm) { return vm->unwanted_; };
    const auto exists = [](const auto& vm) { return vm->exists_; };
    co_await context.loop.until([&] {
        const bool has_turn = batch.size() == 1 || context.bulk_inserts < most_bulk_inserts;
        return (has_turn && batch[0]->may_order()) || std::ranges::all_of(batch, is_unwanted);
    });

    Batch wanted;
    order.hosts.clear();
    for (const auto& vm : batch) {
        if (vm->unwanted_) {
            vm->end_order({});
        } else {
            wanted.push_back(vm);
            order.hosts.push_back(vm->name());
        }
    }
    Result<> placed;
    Json failure;
    if (!wanted.empty() && std::ranges::none_of(batch, exists)) {
        const ReservationTerms none;
        context.loop.spawn(await_grant(context, wanted));
        if (order.capacity == Capacity::reservation) {
            placed = co_await insert_reserved(context, order, wanted, failure);
        } else {
            placed = co_await insert_placed(context, order, wanted, none, failure);
        }
    }
    if (failed_as(placed, ErrorKind::conflict)) {
        // The names may be taken by this very batch, from a call whose outcome we never learnt.
        const std::uint64_t failed = context.loop.stamp();
        wanted[0]->poll_soon();
        co_await context.loop.until([&] { return wanted[0]->applied_listing_ > failed; });
        if (std::ranges::any_of(wanted, exists)) {
            placed = {};
        }
    }
    const auto quota_allows = orders_allowed(state_of(order), quotas_in(failure));
    for (const auto& vm : wanted) {
        if (!vm->exists_ && (placed || failed_as(placed, ErrorKind::transient))) {
            vm->allow_for_lag();
        }
        vm->end_order(placed, quota_allows);
    }
}

/// The insert ends only when its VMs run, which can take minutes. Until then the order would look
/// like one that waits for capacity.
Async<> StandaloneVm::await_grant(BackendContext& context, Batch batch) {
    co_await context.loop.until([&] {
        return !batch[0]->ordering_ || std::ranges::all_of(batch, &StandaloneVm::has_hardware);
    });
    for (const auto& vm : batch) {
        if (vm->ordering_ && !vm->unwanted_) {
            vm->is_batch_granted_ = true;
            vm->update_phase();
        }
    }
}

/// A VM that is removed after the call was sent is created with the others, and deleted afterwards.
Mutation StandaloneVm::insertion_of(const Batch& batch) {
    const auto all = [&batch](bool (*holds)(const StandaloneVm&)) -> Condition {
        return [&batch, holds] {
            return std::ranges::all_of(batch, [&](const auto& vm) { return holds(*vm); });
        };
    };
    return {
        .target = batch[0]->path_,
        .cancelled = all([](const StandaloneVm& vm) { return vm.unwanted_; }),
        .seen = all([](const StandaloneVm& vm) { return vm.exists_ && vm.status_ == "RUNNING"; }),
        .progressing =
            all([](const StandaloneVm& vm) { return !vm.unwanted_ && vm.has_hardware(); }),
        .accepted = [&batch] { batch[0]->poll_soon(); },
        .delayed =
            [&batch](const Error& why) {
                for (const auto& vm : batch) {
                    vm->set_delay(why);
                }
            },
        .first_poll = late_first_poll / 2,
        .operation_limit = std::chrono::minutes(15),
    };
}

/// The reservation is read for each order, since it may have been replaced or have started.
Async<Result<>> StandaloneVm::insert_reserved(BackendContext& context, const Order& order,
                                              const Batch& batch, Json& failure) {
    const auto reservation =
        co_await get_reservation(context.compute, context.project, order.zone, order.reservation);
    ReservationTerms terms = reservation ? reservation->terms : ReservationTerms();
    const auto made = co_await insert_placed(context, order, batch, terms, failure);
    if (!failed_as(made, ErrorKind::invalid) && !failed_as(made, ErrorKind::stockout)) {
        co_return made;
    }
    if (reservation && reservation->size == 0U) {
        co_return fail(ErrorKind::stockout, "reservation {}: {}", order.reservation, why_empty);
    }
    if (reservation || failed_as(reservation, ErrorKind::not_found)) {
        co_return made;
    }
    // A project may use a shared reservation that it cannot read, so both kinds are tried.
    terms.is_bound = true;
    const auto bound = co_await insert_placed(context, order, batch, terms, failure);
    co_return failed_as(bound, ErrorKind::invalid) && failed_as(made, ErrorKind::stockout) ? made
                                                                                           : bound;
}

Async<Result<>> StandaloneVm::insert_placed(BackendContext& context, const Order& order,
                                            const Batch& batch, ReservationTerms terms,
                                            Json& failure) {
    const auto policy =
        terms.policies.empty() ? placement_policy(context.cluster, order) : std::nullopt;
    if (!policy) {
        co_return co_await insert(context, order, batch, terms, failure);
    }
    const std::vector<NewResource> needed{*policy};
    const Mutation needed_for = insertion_of(batch);
    const auto ensured = co_await context.template_cache.ensure(needed, needed_for);
    if (ensured) {
        terms.policies = {policy->path.name};
    } else if (order.type.machine->nvlink_domain == 0 &&
               (failed_as(ensured, ErrorKind::quota) || failed_as(ensured, ErrorKind::denied))) {
        context.loop.notice(fmt::format("order {} goes without a placement policy: {}", order.id,
                                        ensured.error().message));
    } else {
        co_return pass_on(ensured);
    }
    const auto made = co_await insert(context, order, batch, terms, failure);
    // Somebody may have deleted the policy, which the next attempt then makes again.
    if (ensured && (failed_as(made, ErrorKind::not_found) || failed_as(made, ErrorKind::invalid))) {
        context.template_cache.invalidate(needed, *ensured);
    }
    if (!ensured || order.type.machine->nvlink_domain > 0 ||
        (!failed_as(made, ErrorKind::stockout) && !failed_as(made, ErrorKind::invalid))) {
        co_return made;
    }
    // A zone can have room for the VMs, but not side by side.
    terms.policies.clear();
    const auto apart = co_await insert(context, order, batch, terms, failure);
    if (apart) {
        context.loop.notice(fmt::format("order {} goes without a placement policy: {}", order.id,
                                        made.error().message));
    }
    co_return apart;
}

Async<Result<>> StandaloneVm::insert(BackendContext& context, const Order& order,
                                     const Batch& batch, const ReservationTerms& terms,
                                     Json& failure) {
    const StandaloneVm& first = *batch[0];
    co_await context.loop.until(
        [&] { return batch.size() == 1 || context.bulk_inserts < most_bulk_inserts; });
    Mutation mutation = insertion_of(batch);
    mutation.failure = &failure;
    Result<> made;
    if (context.bulk_inserts < most_bulk_inserts) {
        mutation.target.name = "bulkInsert";
        mutation.body = bulk_body(
            batch_properties(context.cluster, order, first.mark_, CreateMethod::bulk, terms),
            order.hosts);
        ++context.bulk_inserts;
        made = co_await context.compute.post(mutation);
        --context.bulk_inserts;
    } else {
        // One VM is all or nothing anyway, and need not queue behind that limit.
        mutation.body =
            batch_properties(context.cluster, order, first.mark_, CreateMethod::single, terms);
        mutation.body.set("name", first.name());
        made = co_await context.compute.insert(
            mutation, [&first](const std::string& mark) { return first.has_this_mark(mark); });
    }
    if (made) {
        for (const auto& vm : batch) {
            vm->mark_created();
        }
    }
    co_return made;
}

bool StandaloneVm::read(const Json& vm) {
    status_ = vm["status"].text();
    if (const Json place = vm["resourceStatus"]["physicalHostTopology"]; place.is_object()) {
        state_.place = fmt::format("{}/{}/{}", place["cluster"].text(), place["block"].text(),
                                   place["subblock"].text());
    }
    return true;
}

void StandaloneVm::update_phase() {
    // Until the insert ends, Google may delete the VM again if the others do not fit.
    set_diagnosis(ordering_ ? Diagnosis{.has_vms = is_batch_granted_}
                            : diagnose_vm(state_, status_));
    if (state_.phase == Phase::broken) {
        set_halted({{name(), status_}});
    }
}

} // namespace slices::gce
