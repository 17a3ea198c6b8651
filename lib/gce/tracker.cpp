#include "gce/tracker.hpp"

#include "gce/marks.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

/// Of the groups that bear one id, the greatest is the slice.
bool has_less_claim(const std::shared_ptr<Slice>& one, const std::shared_ptr<Slice>& other) {
    return std::tuple(!one->is_unwanted(), one->was_filled(), one->state().attempt) <
           std::tuple(!other->is_unwanted(), other->was_filled(), other->state().attempt);
}

} // namespace

Tracker::Tracker(Transport& transport, const Endpoints& endpoints, const Site& site, Time now,
                 std::uint64_t seed)
    : loop_(now, seed),
      tokens_(loop_, transport, endpoints.metadata_host, endpoints.find_credentials),
      api_(loop_, transport, tokens_, endpoints.compute, site.project),
      stock_(loop_, api_, site.cluster, site.template_retention,
             [this] { return lookout_.listed_at().has_value(); }),
      lookout_(loop_, api_, site.cluster, [this](const Listing& listing) { return take(listing); }),
      logins_(loop_, api_, site.cluster),
      services_{
          loop_, api_, stock_, lookout_, site.project, site.cluster, [this](const std::string& id) {
              changed_ids_.insert(id);
          }} {
    reconfigure(site);
}

void Tracker::reconfigure(const Site& site) {
    if (site.project != services_.project || site.cluster != services_.cluster) {
        loop_.notice(fmt::format("still serving cluster {} in project {}: to change either, remove "
                                 "its slices and restart",
                                 services_.cluster, services_.project));
    }
    stock_.set_retention(site.template_retention);
    for (const auto& zone : site.zones) {
        lookout_.look_soon(zone);
    }
}

bool Tracker::advance(Time now) {
    do {
        loop_.run(now);
        publish();
    } while (loop_.next_deadline() <= now);

    std::optional<Time> listed_at = lookout_.listed_at();
    if (listed_at) {
        listed_at = loop_.on_wall_clock(*listed_at);
    }
    const bool news = std::exchange(published_, false) || listed_at != view_.listed_at ||
                      lookout_.trouble().has_value() != view_.trouble.has_value() ||
                      logins_.running() != view_.running_logins;
    view_.running_logins = logins_.running();
    view_.listed_at = listed_at;
    view_.trouble = lookout_.trouble();
    return news || loop_.has_notices();
}

void Tracker::create(const SliceOrder& order) {
    if (const auto known = by_id_.find(order.id); known != by_id_.end()) {
        for (const auto& slice : known->second) {
            slice->carry_on();
        }
    } else {
        track({.id = order.id,
               .attempt = order.attempt,
               .node_set = order.node_set,
               .layout = order.type.text(),
               .hosts = order.hosts,
               .zone = order.zone,
               .capacity = order.capacity,
               .lineage = order.lineage})
            .order(order);
    }
    publish();
}

void Tracker::remove(const std::string& id) {
    if (const auto known = by_id_.find(id); known != by_id_.end()) {
        for (const auto& slice : known->second) {
            slice->remove();
        }
    }
    publish();
}

Slice& Tracker::track(CloudSlice state) {
    const auto slice = std::make_shared<Slice>(services_, std::move(state));
    by_zone_[slice->state().zone][slice->name()] = slice;
    by_id_[slice->state().id].push_back(slice);
    changed_ids_.insert(slice->state().id);
    return *slice;
}

bool Tracker::take(const Listing& listing) {
    Slices& slices = by_zone_[listing.zone];
    std::map<std::string_view, const Group*> ours;
    for (const auto& group : listing.groups) {
        const auto known = slices.find(group.name);
        if (known != slices.end() && known->second->mark() == group.description) {
            ours[group.name] = &group;
            continue;
        }
        // A copy that someone has made of one of our groups has the mark, but another name.
        auto state = read_slice_mark(group.description, services_.cluster);
        if (!state || group.name != group_name(services_.cluster, state->id, state->attempt)) {
            continue;
        }
        state->zone = listing.zone;
        Slice& slice = known != slices.end() ? *known->second : track(*state);
        slice.adopt(std::move(*state), group);
        ours[group.name] = &group;
    }
    for (const auto& [name, slice] : slices) {
        slice->observe(ours[name], listing.began);
    }
    std::erase_if(slices, [](const auto& entry) { return entry.second->is_gone(); });
    // Now, so that an order that this listing shows to be a repeat is withdrawn before it goes on.
    publish();
    return !slices.empty();
}

void Tracker::publish() {
    while (!changed_ids_.empty()) {
        published_ = true;
        const std::string id = std::move(changed_ids_.extract(changed_ids_.begin()).value());
        auto& rivals = by_id_[id];
        std::erase_if(rivals, [](const auto& slice) { return slice->is_gone(); });
        if (rivals.empty()) {
            by_id_.erase(id);
            view_.slices.erase(id);
            continue;
        }
        const auto best = *std::max_element(rivals.begin(), rivals.end(), has_less_claim);
        for (const auto& rival : rivals) {
            if (rival != best) {
                rival->remove();
            }
        }
        view_.slices[id] = best->state();
    }
}

} // namespace slices::gce
