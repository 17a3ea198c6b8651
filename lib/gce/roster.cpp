#include "gce/roster.hpp"

#include "gce/marks.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

/// With fewer holdings, marks cost less than a second listing would.
constexpr std::size_t crowd = 100;

} // namespace

Task<Result<>> read_collection(Services& services, const Collection& collection, Listing& listing,
                               std::function<void(const Json& resource)> read_resource) {
    Api& api = services.api_for(collection.subject);
    const std::string path =
        fmt::format("{}/{}", api.dialect().scope(listing.zone), collection.name);
    const Api::PageReader read_page = [&](const Json& page) -> Result<> {
        ++listing.pages;
        if (has_gaps(page)) {
            return fail(ErrorKind::transient, "reading {}: the zone cannot be reached", path);
        }
        for (const auto& resource : page[collection.key].elements()) {
            read_resource(resource);
        }
        return {};
    };
    co_return co_await api.list(
        path, collection.query,
        fmt::format("{}(name,{}),{}", collection.key, collection.fields, api.dialect().gaps_field),
        read_page);
}

Roster::Roster(Services& services, Collection collection, std::string_view adoption_fields,
               Adopter adopter, Hooks hooks)
    : services_(services), dialect_(services.api_for(collection.subject).dialect()),
      brief_(std::move(collection)), adopter_(adopter), hooks_(std::move(hooks)) {
    brief_.fields += fmt::format(",{}", dialect_.identity_field);
    full_ = brief_;
    full_.fields += fmt::format(",{}", dialect_.mark_field);
    if (!adoption_fields.empty()) {
        full_.fields += fmt::format(",{}", adoption_fields);
    }
}

void Roster::add(const std::shared_ptr<Holding>& holding) {
    zones_[holding->zone()].by_name.emplace(holding->name(), Entry{holding});
}

void Roster::for_each(const std::string& zone, const std::function<void(Holding&)>& visit) {
    for (const auto& [name, entry] : zones_[zone].by_name) {
        visit(*entry.holding);
    }
}

Task<Result<>> Roster::read(Listing& listing) {
    Zone& zone = zones_[listing.zone];
    zone.newcomers.clear();
    if (zone.by_name.size() >= crowd) {
        bool all_known = true;
        const auto listed =
            co_await read_collection(services_, brief_, listing, [&](const Json& each) {
                all_known = recognise(zone, each, listing) && all_known;
            });
        if (!listed || all_known) {
            co_return listed;
        }
        listing.began = services_.loop.stamp();
        listing.pages = 0;
    }
    zone.strangers.clear();
    co_return co_await read_collection(services_, full_, listing,
                                       [&](const Json& each) { identify(zone, each, listing); });
}

std::uint64_t Roster::identity_of(const Json& resource) const {
    return fingerprint(resource["name"].text()) ^
           fingerprint(resource[dialect_.identity_field].text());
}

bool Roster::recognise(Zone& zone, const Json& resource, const Listing& listing) {
    const std::uint64_t identity = identity_of(resource);
    for (auto [entry, end] = zone.by_name.equal_range(last_segment(resource["name"].text()));
         entry != end; ++entry) {
        if (entry->second.identity == identity) {
            entry->second.holding->sight(resource, listing.began);
            return true;
        }
    }
    return zone.strangers.contains(identity);
}

void Roster::identify(Zone& zone, const Json& resource, const Listing& listing) {
    const std::string mark = dialect_.mark_of(resource);
    const std::uint64_t identity = identity_of(resource);
    for (auto [entry, end] = zone.by_name.equal_range(last_segment(resource["name"].text()));
         entry != end; ++entry) {
        if (entry->second.holding->bears(mark)) {
            entry->second.identity = identity;
            entry->second.holding->sight(resource, listing.began);
            return;
        }
    }
    if (mark != last_mark_.first) {
        last_mark_ = {mark, read_slice_mark(mark, services_.cluster)};
    }
    if (auto& marked = last_mark_.second) {
        marked->zone = listing.zone;
        marked->phase = CloudSlice::Phase::booting;
        if (auto holding = adopter_(services_, *marked, mark, resource)) {
            holding->sight(resource, listing.began);
            zone.newcomers.push_back({std::move(holding), identity});
            return;
        }
    }
    zone.strangers.insert(identity);
}

Interest Roster::conclude(const Listing& listing) {
    Zone& zone = zones_[listing.zone];
    for (const Entry& newcomer : std::exchange(zone.newcomers, {})) {
        // It may have been ordered since its page was read, or have been on two pages.
        const auto [first, end] = zone.by_name.equal_range(newcomer.holding->name());
        if (std::none_of(first, end, [&](const auto& known) {
                return known.second.holding->bears(newcomer.holding->mark());
            })) {
            zone.by_name.emplace(newcomer.holding->name(), newcomer);
            hooks_.adopted(newcomer.holding);
        }
    }
    Interest interest = Interest::none;
    std::erase_if(zone.by_name, [&](const auto& entry) {
        Holding& holding = *entry.second.holding;
        holding.observe(listing.began);
        interest = std::max(interest, holding.is_gone() ? Interest::none : holding.interest());
        return holding.is_gone();
    });
    hooks_.concluded();
    return interest;
}

} // namespace slices::gce
