#include "gce/backends/template_cache.hpp"

#include "gce/api/marks.hpp"
#include "gce/api/replies.hpp"
#include "gce/http/errors.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_listings = 5min;
constexpr Duration after_failure = 1min;

/// Few outlive their job, and a region's quota of policies is small.
constexpr Seconds longest_placement_retention = 30s;

} // namespace

TemplateCache::TemplateCache(Loop& loop, Api& api, std::string cluster, Seconds retention,
                             Condition all_claimed)
    : loop_(loop), api_(api), cluster_(std::move(cluster)), retention_(retention),
      all_claimed_(std::move(all_claimed)) {
    loop_.spawn(list_forever());
    loop_.spawn(expire_forever());
}

bool TemplateCache::holds_any() const {
    return !has_listed_ || std::ranges::any_of(items_, [](const auto& entry) {
        return entry.second.exists || entry.second.creating;
    });
}

void TemplateCache::claim(const std::string& path) {
    ++items_[path].claims;
}

void TemplateCache::release(const std::string& path) {
    Item& item = items_.at(path);
    --item.claims;
    item.unused_since = loop_.now();
}

Async<Result<std::uint64_t>> TemplateCache::ensure(const std::vector<NewResource>& needed,
                                                   const Mutation& needed_for) {
    const Condition& cancelled = needed_for.cancelled;
    co_await loop_.until([this] { return has_tried_listing_; });
    std::vector<const Item*> awaited;
    for (const auto& new_resource : needed) {
        Item& item = items_.at(new_resource.path.text());
        if ((!item.exists || item.deleting) && !item.creating) {
            item.creating = true;
            item.last_creation = {};
            loop_.spawn(create(item, new_resource));
        }
        awaited.push_back(&item);
    }
    for (const Item* item : awaited) {
        const Condition is_over = [&] { return !item->creating || cancelled(); };
        co_await loop_.until([&] { return is_over() || !item->last_creation; });
        if (!is_over()) {
            needed_for.delayed(item->last_creation.error());
            co_await loop_.until(is_over);
        }
        if (cancelled()) {
            co_return fail(ErrorKind::transient, "the order was withdrawn");
        }
        if (!item->exists && !item->last_creation) {
            co_return pass_on(item->last_creation);
        }
    }
    co_return loop_.stamp();
}

void TemplateCache::invalidate(const std::vector<NewResource>& needed, std::uint64_t ensured) {
    for (const auto& new_resource : needed) {
        if (Item& item = items_.at(new_resource.path.text()); item.changed < ensured) {
            item.exists = false;
            item.changed = loop_.stamp();
        }
    }
}

Async<> TemplateCache::create(Item& item, NewResource new_resource) {
    co_await loop_.until([&] { return !item.deleting; });
    const Mutation mutation{
        .target = new_resource.path,
        .body = new_resource.body,
        .cancelled = [&item] { return item.claims == 0; },
        .delayed = [&item](const Error& why) { item.last_creation = tl::unexpected(why); },
        .operation_limit = 30s,
    };
    const auto is_ours = [this](const std::string& mark) { return is_our_mark(mark, cluster_); };
    Result<> made;
    for (;;) {
        const std::uint64_t deleted_before = deleted_count_;
        made = co_await api_.insert(mutation, is_ours);
        if (failed_as(made, ErrorKind::quota)) {
            co_await free_quota(mutation.target.collection);
        }
        if (!failed_as(made, ErrorKind::quota) || deleted_count_ == deleted_before) {
            break;
        }
    }
    if (!made) {
        made =
            fail(made.error().kind, "making {}: {}", mutation.target.text(), made.error().message);
    }
    item.path = mutation.target;
    item.is_placement = !new_resource.body[placement_key].is_null();
    item.exists = made.has_value();
    item.last_creation = made;
    item.creating = false;
    item.changed = loop_.stamp();
    item.unused_since = loop_.now();
}

Async<> TemplateCache::free_quota(std::string_view collection) {
    for (auto& [path, item] : items_) {
        if (is_unused(item) && item.path.collection == collection) {
            start_expiry(item);
        }
    }
    co_await loop_.until([this] { return deletions_in_flight_ == 0; });
}

Async<> TemplateCache::list_forever() {
    for (;;) {
        const auto listed = co_await list();
        has_tried_listing_ = true;
        has_listed_ = has_listed_ || listed;
        if (!listed) {
            loop_.notice(listed.error().message);
        }
        co_await loop_.pause(listed ? between_listings : after_failure);
    }
}

void TemplateCache::found(Path path, std::uint64_t began, bool is_placement) {
    Item& item = items_[path.text()];
    if (item.changed < began) {
        if (!item.exists) {
            item.unused_since = loop_.now();
        }
        item.path = std::move(path);
        item.is_placement = is_placement;
        item.exists = true;
        item.changed = loop_.stamp();
    }
}

Async<Result<>> TemplateCache::list() {
    const std::uint64_t began = loop_.stamp();
    bool whole = true;
    const Api::PageReader read_templates = [&](const Json& page) {
        for (const auto& item : page["items"].elements()) {
            if (is_our_mark(item["description"].text(), cluster_)) {
                found({"global", templates, item["name"].text()}, began);
            }
        }
        return Result<>();
    };
    const Api::ScopedPageReader read_policies = [&](const ScopedPage& page) {
        whole = whole && page.unreachable.empty();
        for (const auto& [scope, policy] : page.items) {
            if (is_our_mark(policy["description"].text(), cluster_)) {
                found({region_scope(last_segment(scope)), policies, policy["name"].text()}, began,
                      !policy[placement_key].is_null());
            }
        }
    };
    auto listed = co_await api_.list(fmt::format("global/{}", templates), name_filter(cluster_),
                                     "items(name,description)", read_templates);
    if (listed) {
        listed =
            co_await api_.list_everywhere(policies, name_filter(cluster_),
                                          "name,description,groupPlacementPolicy", read_policies);
    }
    if (listed && whole) {
        std::erase_if(items_, [began](const auto& entry) {
            return entry.second.is_idle() && entry.second.changed < began;
        });
    }
    co_return listed;
}

bool TemplateCache::is_unused(const Item& item) const {
    return item.exists && item.is_idle() && all_claimed_();
}

Time TemplateCache::expiry_of(const Item& item) const {
    return item.unused_since +
           (item.is_placement ? std::min(retention_, longest_placement_retention) : retention_);
}

Time TemplateCache::next_expiry() const {
    Time first = never;
    for (const auto& [path, item] : items_) {
        if (is_unused(item)) {
            first = std::min<Time>(first, expiry_of(item));
        }
    }
    return first;
}

Async<> TemplateCache::expire_forever() {
    for (;;) {
        const Time expiry = next_expiry();
        co_await loop_.until([&] { return next_expiry() != expiry; }, expiry);
        for (auto& [path, item] : items_) {
            if (is_unused(item) && expiry_of(item) <= loop_.now()) {
                start_expiry(item);
            }
        }
    }
}

void TemplateCache::start_expiry(Item& item) {
    item.deleting = true;
    ++deletions_in_flight_;
    loop_.spawn(expire(item));
}

Async<> TemplateCache::expire(Item& item) {
    const Mutation mutation{.target = item.path, .cancelled = [&item] { return item.claims > 0; }};
    const auto removed = co_await api_.remove(mutation);
    if (removed) {
        loop_.notice(fmt::format("deleted {}, which no slice used", item.path.text()));
        item.exists = false;
        ++deleted_count_;
    } else {
        loop_.notice(fmt::format("left {}: {}", item.path.text(), removed.error().message));
        item.unused_since = loop_.now() + after_failure;
    }
    item.changed = loop_.stamp();
    item.deleting = false;
    --deletions_in_flight_;
}

} // namespace slices::gce
