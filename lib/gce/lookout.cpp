#include "gce/lookout.hpp"

#include "gce/errors.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

using namespace std::chrono_literals;

constexpr Duration first_look = 30ms;
/// Leaves room for the slow listings within 60 calls a minute and zone.
constexpr Duration pace_per_page = 1150ms;
constexpr Duration fastest_idle_pace = 1500ms;
/// Beyond three pages, seeing a loss in time matters more than the number of calls.
constexpr Duration slowest_idle_pace = 3 * pace_per_page;
constexpr Duration slight_pace = 60s;

} // namespace

Backoff relisting_backoff(Loop& loop) {
    return {loop, 1s, 16s};
}

Lookout::Lookout(Loop& loop, std::function<Lister&(Subject)> lister_of)
    : loop_(loop), lister_of_(std::move(lister_of)) {}

Lookout::Watch& Lookout::watch_of(Subject subject, const std::string& zone) {
    const auto [entry, is_new] = watches_.try_emplace({zone, subject});
    if (is_new) {
        loop_.spawn(keep_watch(entry->first, entry->second));
    }
    return entry->second;
}

void Lookout::look_soon(Subject subject, const std::string& zone) {
    Watch& watch = watch_of(subject, zone);
    watch.pace = first_look * watch.pages;
    watch.due = std::min(watch.due, loop_.now() + watch.pace);
}

void Lookout::suspect(Subject subject, const std::string& zone) {
    if (Watch& watch = watch_of(subject, zone); watch.interest == Interest::none) {
        watch.suspected = true;
        watch.pace = fastest_idle_pace;
        watch.due = loop_.now();
    }
}

void Lookout::confirm(Subject subject, const std::string& zone) {
    watch_of(subject, zone).real = true;
}

void Lookout::surveyed(Time began) {
    surveyed_at_ = began;
    reckon_freshness();
}

std::optional<Error> Lookout::trouble() const {
    for (const auto& [key, watch] : watches_) {
        if (watch.trouble) {
            return watch.trouble;
        }
    }
    return std::nullopt;
}

std::set<Lookout::Key> Lookout::barred() const {
    std::set<Key> keys;
    for (const auto& [key, watch] : watches_) {
        if (watch.barred) {
            keys.insert(key);
        }
    }
    return keys;
}

Task<> Lookout::keep_watch(Key key, Watch& watch) {
    for (;;) {
        while (loop_.now() < watch.due) {
            const Time due = watch.due;
            co_await loop_.until([&] { return watch.due != due; }, due);
        }
        for (Backoff backoff = relisting_backoff(loop_);;) {
            const auto listed = co_await list(key, watch);
            if (listed) {
                break;
            }
            watch.barred = watch.trouble || !failed_as(listed, ErrorKind::transient);
            watch.trouble = listed.error();
            loop_.notice(listed.error().message);
            reckon_freshness();
            co_await loop_.until(nullptr, backoff.next());
        }
        watch.trouble.reset();
        watch.barred = false;
        reckon_freshness();
    }
}

Task<Result<>> Lookout::list(const Key& key, Watch& watch) {
    const Time began = loop_.now();
    watch.due = never;
    Lister& lister = lister_of_(key.second);
    Listing listing{key.first, loop_.stamp()};
    const auto listed = co_await lister.read(listing);
    watch.real = watch.real || listing.pages > 0;
    if (!listed) {
        // A misspelt zone, or an API that is off, must not hold up the others, nor keep its refused
        // orders for ever.
        const bool unknown =
            failed_as(listed, ErrorKind::invalid) || failed_as(listed, ErrorKind::not_found);
        if (watch.real || !unknown || !surveyed_at_) {
            co_return listed;
        }
        loop_.notice(
            fmt::format("zone {} is taken to be empty: {}", key.first, listed.error().message));
    }

    watch.listed_at = began;
    watch.suspected = false;
    watch.pages = std::max(listing.pages, 1);
    watch.interest = lister.conclude(listing);
    if (watch.interest != Interest::none) {
        watch.pace = std::clamp(2 * watch.pace, first_look, idle_pace(key.first));
        const bool is_close = listed && watch.interest == Interest::close;
        watch.due = std::min(watch.due, began + (is_close ? watch.pace : slight_pace));
    }
    co_return Result<>();
}

Duration Lookout::idle_pace(const std::string& zone) const {
    int pages = 0;
    for (const auto& [key, watch] : watches_) {
        pages += key.first == zone && watch.interest == Interest::close ? watch.pages : 0;
    }
    return std::clamp(pages * pace_per_page, fastest_idle_pace, slowest_idle_pace);
}

/// What is not closely watched changes only by our own order, so it does not age the view.
void Lookout::reckon_freshness() {
    if (!surveyed_at_) {
        return;
    }
    Time oldest = never;
    Time newest = *surveyed_at_;
    for (const auto& [key, watch] : watches_) {
        if (watch.barred) {
            continue;
        }
        if (watch.suspected && !listed_at_) {
            return;
        }
        if (watch.listed_at) {
            newest = std::max(newest, *watch.listed_at);
        }
        if (watch.interest == Interest::close) {
            oldest = std::min(oldest, *watch.listed_at);
        }
    }
    listed_at_ = std::max(listed_at_.value_or(Time()), std::min(oldest, newest));
}

} // namespace slices::gce
