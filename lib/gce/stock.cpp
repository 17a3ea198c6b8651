#include "gce/stock.hpp"

#include "gce/errors.hpp"
#include "gce/marks.hpp"
#include "gce/replies.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_listings = 5min;
constexpr Duration after_failure = 1min;

} // namespace

Stock::Stock(Loop& loop, Api& api, std::string cluster, Seconds retention, Condition all_claimed)
    : loop_(loop), api_(api), cluster_(std::move(cluster)), retention_(retention),
      all_claimed_(std::move(all_claimed)) {
    loop_.spawn(keep_listing());
    loop_.spawn(keep_sweeping());
}

bool Stock::holds_any() const {
    return !has_listed_ || std::ranges::any_of(items_, [](const auto& entry) {
        return entry.second.exists || entry.second.making;
    });
}

void Stock::claim(const std::string& path) {
    ++items_[path].claims;
}

void Stock::release(const std::string& path) {
    Item& item = items_.at(path);
    --item.claims;
    item.unused_since = loop_.now();
}

Task<Result<std::uint64_t>> Stock::provide(const std::vector<Blueprint>& needed,
                                           const Change& needed_for) {
    const Condition& withdrawn = needed_for.withdrawn;
    co_await loop_.until([this] { return has_looked_; });
    std::vector<const Item*> awaited;
    for (const auto& blueprint : needed) {
        Item& item = items_.at(blueprint.path.text());
        if ((!item.exists || item.sweeping) && !item.making) {
            item.making = true;
            item.last_making = {};
            loop_.spawn(make(item, blueprint));
        }
        awaited.push_back(&item);
    }
    for (const Item* item : awaited) {
        const Condition is_over = [&] { return !item->making || withdrawn(); };
        co_await loop_.until([&] { return is_over() || !item->last_making; });
        if (!is_over()) {
            needed_for.delayed(item->last_making.error());
            co_await loop_.until(is_over);
        }
        if (withdrawn()) {
            co_return fail(ErrorKind::transient, "the order was withdrawn");
        }
        if (!item->exists && !item->last_making) {
            co_return pass_on(item->last_making);
        }
    }
    co_return loop_.stamp();
}

void Stock::doubt(const std::vector<Blueprint>& needed, std::uint64_t provided) {
    for (const auto& blueprint : needed) {
        if (Item& item = items_.at(blueprint.path.text()); item.changed < provided) {
            item.exists = false;
            item.changed = loop_.stamp();
        }
    }
}

Task<> Stock::make(Item& item, Blueprint blueprint) {
    co_await loop_.until([&] { return !item.sweeping; });
    const Change change{
        .target = blueprint.path,
        .body = blueprint.body,
        .withdrawn = [&item] { return item.claims == 0; },
        .delayed = [&item](const Error& why) { item.last_making = tl::unexpected(why); },
        .operation_limit = 30s,
    };
    const auto is_ours = [this](const std::string& mark) { return bears_mark(mark, cluster_); };
    Result<> made;
    for (;;) {
        const std::uint64_t swept_before = swept_;
        made = co_await api_.insert(change, is_ours);
        if (failed_as(made, ErrorKind::quota)) {
            co_await make_room(change.target.collection);
        }
        if (!failed_as(made, ErrorKind::quota) || swept_ == swept_before) {
            break;
        }
    }
    if (!made) {
        made = fail(made.error().kind, "making {}: {}", change.target.text(), made.error().message);
    }
    item.path = change.target;
    item.exists = made.has_value();
    item.last_making = made;
    item.making = false;
    item.changed = loop_.stamp();
    item.unused_since = loop_.now();
}

Task<> Stock::make_room(std::string_view collection) {
    for (auto& [path, item] : items_) {
        if (is_spare(item) && item.path.collection == collection) {
            start_sweep(item);
        }
    }
    co_await loop_.until([this] { return sweeps_in_flight_ == 0; });
}

Task<> Stock::keep_listing() {
    for (;;) {
        const auto listed = co_await list();
        has_looked_ = true;
        has_listed_ = has_listed_ || listed;
        if (!listed) {
            loop_.notice(listed.error().message);
        }
        co_await loop_.pause(listed ? between_listings : after_failure);
    }
}

void Stock::found(Path path, std::uint64_t began) {
    Item& item = items_[path.text()];
    if (item.changed < began) {
        if (!item.exists) {
            item.unused_since = loop_.now();
        }
        item.path = std::move(path);
        item.exists = true;
        item.changed = loop_.stamp();
    }
}

Task<Result<>> Stock::list() {
    const std::uint64_t began = loop_.stamp();
    bool whole = true;
    const Api::PageReader read_templates = [&](const Json& page) {
        for (const auto& item : page["items"].elements()) {
            if (bears_mark(item["description"].text(), cluster_)) {
                found({"global", templates, item["name"].text()}, began);
            }
        }
        return Result<>();
    };
    const Api::ScopedPageReader read_policies = [&](const ScopedPage& page) {
        whole = whole && page.unreachable.empty();
        for (const auto& [scope, policy] : page.items) {
            if (bears_mark(policy["description"].text(), cluster_)) {
                found({region_scope(last_segment(scope)), policies, policy["name"].text()}, began);
            }
        }
    };
    auto listed = co_await api_.list(fmt::format("global/{}", templates), name_filter(cluster_),
                                     "items(name,description)", read_templates);
    if (listed) {
        listed = co_await api_.list_everywhere(policies, name_filter(cluster_), "name,description",
                                               read_policies);
    }
    if (listed && whole) {
        std::erase_if(items_, [began](const auto& entry) {
            return entry.second.is_idle() && entry.second.changed < began;
        });
    }
    co_return listed;
}

bool Stock::is_spare(const Item& item) const {
    return item.exists && item.is_idle() && all_claimed_();
}

Time Stock::next_expiry() const {
    Time first = never;
    for (const auto& [path, item] : items_) {
        if (is_spare(item)) {
            first = std::min<Time>(first, item.unused_since + retention_);
        }
    }
    return first;
}

Task<> Stock::keep_sweeping() {
    for (;;) {
        const Time expiry = next_expiry();
        co_await loop_.until([&] { return next_expiry() != expiry; }, expiry);
        for (auto& [path, item] : items_) {
            if (is_spare(item) && item.unused_since + retention_ <= loop_.now()) {
                start_sweep(item);
            }
        }
    }
}

void Stock::start_sweep(Item& item) {
    item.sweeping = true;
    ++sweeps_in_flight_;
    loop_.spawn(sweep(item));
}

Task<> Stock::sweep(Item& item) {
    const Change change{.target = item.path, .withdrawn = [&item] { return item.claims > 0; }};
    const auto removed = co_await api_.remove(change);
    if (removed) {
        loop_.notice(fmt::format("deleted {}, which no slice used", item.path.text()));
        item.exists = false;
        ++swept_;
    } else {
        loop_.notice(fmt::format("left {}: {}", item.path.text(), removed.error().message));
        item.unused_since = loop_.now() + after_failure;
    }
    item.changed = loop_.stamp();
    item.sweeping = false;
    --sweeps_in_flight_;
}

} // namespace slices::gce
