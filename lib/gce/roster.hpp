// Our holdings in one collection, and the listings that tell them what has become of them.
//
// Marks are most of a listing's bytes. So a crowded zone is listed without them, and again with
// them only if that shows a resource whose mark has not been read.
#pragma once

#include "gce/holding.hpp"

#include <unordered_map>
#include <unordered_set>

namespace slices::gce {

/// What is listed in a zone, and how.
struct Collection {
    Subject subject;
    std::string_view name;
    std::string_view key; ///< Of the resources in a page.
    std::string query;
    std::string fields; ///< Besides the name.
};

/// Fails if Google admits that the list has gaps.
Task<Result<>> read_collection(Services& services, const Collection& collection, Listing& listing,
                               std::function<void(const Json& resource)> read_resource);

class Roster final : public Lister {
public:
    /// Takes over what another process made. Null for a copy that someone has made of a resource of
    /// ours, which has the mark but another name.
    using Adopter = std::shared_ptr<Holding> (*)(Services& services, const CloudSlice& marked,
                                                 const std::string& mark, const Json& resource);
    struct Hooks {
        std::function<void(const std::shared_ptr<Holding>&)> adopted;
        std::function<void()> concluded;
    };

    /// `adoption_fields` are those that only the adopter needs.
    Roster(Services& services, Collection collection, std::string_view adoption_fields,
           Adopter adopter, Hooks hooks);

    void add(const std::shared_ptr<Holding>& holding);
    void for_each(const std::string& zone, const std::function<void(Holding&)>& visit);

    Task<Result<>> read(Listing& listing) override;
    Interest conclude(const Listing& listing) override;

private:
    struct Entry {
        std::shared_ptr<Holding> holding;
        std::uint64_t identity = 0; ///< Of the resource that was seen with its mark.
    };

    struct Zone {
        /// A VM of an earlier order may still have the name that a later one needs.
        std::unordered_multimap<std::string, Entry> by_name;
        std::vector<Entry> newcomers; ///< Held back until the listing is whole.
        std::unordered_set<std::uint64_t> strangers;
    };

    [[nodiscard]] std::uint64_t identity_of(const Json& resource) const;
    bool recognise(Zone& zone, const Json& resource, const Listing& listing);
    void identify(Zone& zone, const Json& resource, const Listing& listing);

    Services& services_;
    const Dialect& dialect_;
    Collection brief_;
    Collection full_;
    Adopter adopter_;
    Hooks hooks_;
    std::map<std::string, Zone> zones_;
    /// The VMs of a batch have one mark, and mostly follow one another.
    std::pair<std::string, std::optional<CloudSlice>> last_mark_;
};

} // namespace slices::gce
