#include "gce/slice.hpp"

#include "gce/errors.hpp"
#include "gce/marks.hpp"

namespace slices::gce {
namespace {

using namespace std::chrono_literals;
using Phase = CloudSlice::Phase;

constexpr Duration listing_lag = 5s;
/// How long the news of a loss waits for the name of the VM.
constexpr Duration wait_for_culprit = 1s;
/// After this, a listed group is taken as made although its operation has not ended.
constexpr Duration wait_for_insert = 10s;
/// For operations whose success shows in the listing, and that are polled only in case they fail.
constexpr Duration late_first_poll = 2s;

} // namespace

Slice::Slice(const Services& services, CloudSlice state)
    : services_(services), loop_(services.loop), state_(std::move(state)),
      path_{zone_scope(state_.zone), groups,
            group_name(services.cluster, state_.id, state_.attempt)} {}

void Slice::order(const SliceOrder& order) {
    services_.lookout.look_soon(state_.zone);
    const auto mark = slice_mark(services_.cluster, state_);
    if (!mark) {
        show({Phase::refused, mark.error()});
        return;
    }
    mark_ = *mark;
    auto prerequisites = prerequisites_of(services_.cluster, order);
    for (const auto& blueprint : prerequisites) {
        claim(blueprint.path.text());
    }
    ordering_ = true;
    loop_.spawn(place(shared_from_this(), std::move(prerequisites)));
}

void Slice::adopt(CloudSlice marked, const Group& group) {
    mark_ = group.description;
    marked.phase = ordering_ || unwanted_ ? state_.phase : Phase::booting;
    state_ = std::move(marked);
    services_.changed(state_.id);
    for (const auto& path : group.prerequisites) {
        claim(path);
    }
}

void Slice::carry_on() {
    if (state_.phase == Phase::unfinished) {
        ordering_ = true;
        loop_.spawn(place(shared_from_this(), {}));
        show({Phase::ordering});
    }
}

void Slice::remove() {
    if (!std::exchange(unwanted_, true)) {
        loop_.spawn(delete_group(shared_from_this()));
        show({Phase::deleting, state_.problem});
    }
}

Task<> Slice::place(Self /*self*/, std::vector<Blueprint> prerequisites) {
    // Look before acting: the process before us may have placed this very order.
    co_await loop_.until([this] { return unwanted_ || services_.lookout.listed_at(); });
    Result<> placed;
    if (!exists_ && !unwanted_ && !prerequisites.empty()) {
        placed = co_await insert_group(prerequisites);
    }
    if (placed) {
        placed = co_await fill_group();
    }
    ordering_ = false;
    has_changed_cloud();
    if (state_.phase != Phase::ordering) {
        co_return; // Withdrawn, or a listing has got ahead of us.
    }
    if (placed) {
        show({Phase::booting});
    } else {
        loop_.notice(fmt::format("slice {} was refused: {}", state_.id, placed.error().message));
        show({Phase::refused, placed.error()});
    }
}

Task<Result<>> Slice::insert_group(const std::vector<Blueprint>& prerequisites) {
    Time impatient = never;
    const Change change{
        .target = path_,
        .body = group_body(services_.project, path_.name, mark_, prerequisites),
        .withdrawn = [this] { return unwanted_; },
        .seen = [&] { return exists_ && loop_.now() >= impatient; },
        .accepted = [&] { impatient = loop_.now() + wait_for_insert; },
    };
    const auto is_ours = [this](const std::string& description) { return description == mark_; };
    for (bool doubted = false;; doubted = true) {
        const auto provided = co_await services_.stock.provide(prerequisites, change.withdrawn);
        if (!provided) {
            co_return pass_on(provided);
        }
        const auto inserted = co_await services_.api.insert(change, is_ours);
        if (inserted) {
            exists_ = true;
            changed_ = loop_.stamp();
            may_lag_until_ = loop_.now() + listing_lag;
        }
        // A missing template or policy may be reported either way.
        if (doubted || !(failed_as(inserted, ErrorKind::not_found) ||
                         failed_as(inserted, ErrorKind::invalid))) {
            co_return inserted;
        }
        services_.stock.doubt(prerequisites, *provided);
    }
}

Task<Result<>> Slice::fill_group() {
    const Change change{
        .target = path_,
        .body = named_vms_body(state_.hosts),
        // Deleting the group undoes this call wherever it has got to.
        .seen = [this] { return was_filled_ || unwanted_; },
        .accepted = [this] { services_.lookout.look_soon(state_.zone); },
        .first_poll = late_first_poll,
    };
    const auto filled = co_await services_.api.invoke(change, "createInstances");
    may_lag_until_ = filled && !change.seen() ? loop_.now() + listing_lag : Time();
    if (filled) {
        co_return filled;
    }
    // The call is refused once it has been carried out, and the group may have been deleted. In
    // neither case has the order failed.
    const std::uint64_t failed = loop_.stamp();
    services_.lookout.look_soon(state_.zone);
    co_await loop_.until([&] { return observed_ > failed || unwanted_; });
    co_return was_filled_ || !exists_ ? Result<>() : filled;
}

Task<> Slice::delete_group(Self /*self*/) {
    const Change change{
        .target = path_,
        .seen = [this] { return gone_; },
        .accepted = [this] { services_.lookout.look_soon(state_.zone); },
        .first_poll = late_first_poll,
        .operation_limit = 15min,
    };
    services_.lookout.look_soon(state_.zone);
    for (Backoff backoff(loop_, 500ms, 30s);;) {
        co_await loop_.until([this] { return gone_ || (exists_ && !ordering_); });
        const auto removed = co_await services_.api.remove(change);
        if (gone_) {
            co_return;
        }
        if (removed) {
            exists_ = false;
            may_lag_until_ = Time();
            has_changed_cloud();
        } else {
            // Even a 400 only means "not yet", and the bill runs until this succeeds.
            loop_.notice(fmt::format("deleting slice {} will be tried again: {}", state_.id,
                                     removed.error().message));
            show({Phase::deleting, removed.error()});
        }
        co_await loop_.until([this] { return gone_; }, backoff.next());
    }
}

void Slice::observe(const Group* group, std::uint64_t listing_began) {
    const bool filled = group != nullptr && group->size > 0;
    // VMs are news however old the listing: nothing that we do after it takes them away unseen.
    if (listing_began < changed_ && (!filled || unwanted_)) {
        return;
    }
    observed_ = listing_began;
    if (filled) {
        may_lag_until_ = Time();
    }
    if (loop_.now() < may_lag_until_) {
        return;
    }
    exists_ = group != nullptr;
    if (!exists_) {
        if (!ordering_ && (unwanted_ || state_.phase != Phase::refused)) {
            vanish();
        }
        return;
    }
    listed_ = *group;
    if (filled || !ordering_) {
        assess();
    }
    was_filled_ = was_filled_ || filled;
}

void Slice::assess() {
    if (unwanted_ || state_.phase == Phase::refused || state_.phase == Phase::broken) {
        return;
    }
    if (lost_) {
        if (loop_.now() >= lost_->at + wait_for_culprit) {
            show({Phase::broken, lost_->cause});
        }
    } else if (const auto verdict = judge(state_, was_filled_, *listed_); !verdict) {
        if (!std::exchange(inspecting_, true)) {
            loop_.spawn(inspect(shared_from_this()));
        }
    } else if (verdict->phase == Phase::broken) {
        lost_ = {loop_.now(), *verdict->problem};
        loop_.spawn(find_culprit(shared_from_this(), *listed_));
    } else {
        show(*verdict);
    }
}

/// Lists the VMs, less and less often, for as long as the group's status cannot tell.
Task<> Slice::inspect(Self /*self*/) {
    const Condition needless = [this] {
        return unwanted_ || gone_ || lost_ || state_.phase == Phase::broken ||
               state_.phase == Phase::refused || judge(state_, was_filled_, *listed_);
    };
    for (Backoff backoff(loop_, 100ms, 20s); !needless();) {
        const auto vms = co_await services_.api.list_vms(path_);
        if (vms && !needless()) {
            show(*judge(state_, was_filled_, *listed_, &*vms));
        }
        co_await loop_.until(needless, backoff.next());
    }
    inspecting_ = false;
}

Task<> Slice::find_culprit(Self /*self*/, Group group) {
    const auto vms = co_await services_.api.list_vms(path_);
    if (!unwanted_ && !gone_) {
        show({Phase::broken, cause_of_loss(state_, group, vms ? &*vms : nullptr)});
    }
}

void Slice::vanish() {
    if (!unwanted_) {
        loop_.notice(fmt::format("slice {} was deleted by someone else", state_.id));
    }
    gone_ = true;
    services_.changed(state_.id);
    for (const auto& path : claims_) {
        services_.stock.release(path);
    }
}

void Slice::claim(const std::string& path) {
    services_.stock.claim(path);
    claims_.push_back(path);
}

void Slice::has_changed_cloud() {
    changed_ = loop_.stamp();
    services_.lookout.look_soon(state_.zone);
}

void Slice::show(Verdict verdict) {
    const auto text = [](const std::optional<Error>& problem) {
        return problem ? std::string_view(problem->message) : std::string_view();
    };
    if (verdict.phase != state_.phase || text(verdict.problem) != text(state_.problem)) {
        state_.phase = verdict.phase;
        state_.problem = std::move(verdict.problem);
        services_.changed(state_.id);
    }
}

} // namespace slices::gce
