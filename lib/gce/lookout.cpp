#include "gce/lookout.hpp"

#include "gce/errors.hpp"
#include "gce/marks.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

using namespace std::chrono_literals;

constexpr Duration first_look = 30ms;
// Both stay under 60 calls a minute for 1,000 slices, which fill two pages.
constexpr Duration idle_pace = 1500ms;
constexpr Duration idle_pace_when_paged = 2200ms;
constexpr std::size_t groups_per_page = 500;
constexpr Duration between_surveys = 60s;
constexpr Duration first_relisting = 1s;
constexpr Duration slowest_relisting = 16s;

} // namespace

Lookout::Lookout(Loop& loop, Api& api, std::string cluster, Reader reader)
    : loop_(loop), api_(api), cluster_(std::move(cluster)), reader_(std::move(reader)) {
    loop_.spawn(keep_surveying());
}

Lookout::Zone& Lookout::zone_named(const std::string& name) {
    const auto [entry, is_new] = zones_.try_emplace(name);
    if (is_new) {
        loop_.spawn(watch(name, entry->second));
    }
    return entry->second;
}

void Lookout::look_soon(const std::string& name) {
    Zone& zone = zone_named(name);
    zone.pace = first_look;
    zone.due = std::min(zone.due, loop_.now() + first_look);
}

std::optional<Error> Lookout::trouble() const {
    for (const auto& [name, zone] : zones_) {
        if (zone.trouble) {
            return zone.trouble;
        }
    }
    return survey_trouble_;
}

Task<> Lookout::watch(std::string name, Zone& zone) {
    for (;;) {
        while (loop_.now() < zone.due) {
            const Time due = zone.due;
            co_await loop_.until([&] { return zone.due != due; }, due);
        }
        for (Backoff backoff(loop_, first_relisting, slowest_relisting);;) {
            const auto listed = co_await list(name, zone);
            note(zone.trouble, listed);
            if (listed) {
                break;
            }
            co_await loop_.until(nullptr, backoff.next());
        }
        reckon_freshness();
    }
}

Task<Result<>> Lookout::list(const std::string& name, Zone& zone) {
    const Time began = loop_.now();
    zone.due = never;
    Listing listing{name, loop_.stamp()};
    const Api::PageReader read_page = [&](const Json& page) {
        zone.real = true;
        for (const auto& group : page["items"].elements()) {
            listing.groups.push_back(read_group(group));
        }
        return Result<>();
    };
    const auto listed =
        co_await api_.list(fmt::format("{}/{}", zone_scope(name), groups), name_filter(cluster_),
                           fmt::format("items({})", group_fields), read_page);
    if (!listed) {
        // A misspelt zone must not hold up the others, nor keep its refused orders for ever.
        const bool unknown =
            failed_as(listed, ErrorKind::invalid) || failed_as(listed, ErrorKind::not_found);
        if (zone.real || !unknown || !surveyed_at_) {
            co_return listed;
        }
        loop_.notice(fmt::format("zone {} seems not to exist: {}", name, listed.error().message));
    }

    zone.listed_at = began;
    zone.suspected = false;
    zone.occupied = reader_(listing);
    if (zone.occupied) {
        const bool paged = listing.groups.size() > groups_per_page;
        zone.pace = std::clamp(2 * zone.pace, first_look, paged ? idle_pace_when_paged : idle_pace);
        zone.due = std::min(zone.due, began + (listed ? zone.pace : between_surveys));
    }
    co_return Result<>();
}

void Lookout::suspect(std::string_view scope) {
    if (!scope.starts_with("zones/")) {
        return;
    }
    Zone& zone = zone_named(last_segment(scope));
    zone.real = true;
    if (!zone.occupied) {
        zone.suspected = true;
        zone.pace = idle_pace;
        zone.due = loop_.now();
    }
}

Task<> Lookout::keep_surveying() {
    const Api::ScopedPageReader read_page = [this](const ScopedPage& page) {
        for (const auto& item : page.items) {
            if (bears_mark(item.description, cluster_)) {
                suspect(item.scope);
            }
        }
        for (const auto& scope : page.unreachable) {
            suspect(scope);
        }
    };
    for (;;) {
        for (Backoff backoff(loop_, first_relisting, slowest_relisting);;) {
            const Time began = loop_.now();
            const auto listed =
                co_await api_.list_everywhere(groups, name_filter(cluster_), read_page);
            note(survey_trouble_, listed);
            if (listed) {
                surveyed_at_ = began;
                break;
            }
            co_await loop_.until(nullptr, backoff.next());
        }
        reckon_freshness();
        co_await loop_.pause(between_surveys);
    }
}

void Lookout::note(std::optional<Error>& trouble, const Result<>& outcome) {
    if (outcome) {
        trouble.reset();
    } else {
        trouble = outcome.error();
        loop_.notice(trouble->message);
    }
}

/// An empty zone gains a slice only by our own order, so its last listing does not age the view.
void Lookout::reckon_freshness() {
    if (!surveyed_at_) {
        return;
    }
    Time oldest = never;
    Time newest = *surveyed_at_;
    for (const auto& [name, zone] : zones_) {
        if (zone.suspected && !listed_at_) {
            return;
        }
        if (zone.listed_at) {
            newest = std::max(newest, *zone.listed_at);
            oldest = zone.occupied ? std::min(oldest, *zone.listed_at) : oldest;
        }
    }
    listed_at_ = std::max(listed_at_.value_or(Time()), std::min(oldest, newest));
}

} // namespace slices::gce
