// Decides when to list groups, and knows how fresh the result is.
//
// A zone is listed for as long as it holds a slice, once for all its slices, and never twice at a
// time. The other zones, configured or not, are covered by a slow survey of the whole project.
#pragma once

#include "gce/api.hpp"

#include <map>

namespace slices::gce {

struct Listing {
    std::string zone;
    std::uint64_t began = 0; ///< A `Loop::stamp`.
    std::vector<Group> groups;
};

class Lookout {
public:
    /// Takes a whole listing, and says whether the zone holds a slice of ours.
    using Reader = std::function<bool(const Listing&)>;

    Lookout(Loop& loop, Api& api, std::string cluster, Reader reader);

    /// Something has changed there: looks almost at once, then less and less often.
    void look_soon(const std::string& zone);

    /// As in `CloudView`, but by the loop's clock.
    [[nodiscard]] std::optional<Time> listed_at() const { return listed_at_; }
    [[nodiscard]] std::optional<Error> trouble() const;

private:
    struct Zone {
        Time due = never;
        Duration pace{0};
        std::optional<Time> listed_at;
        bool occupied = false;
        bool suspected = false; ///< The survey saw groups there, or could not see at all.
        bool real = false;      ///< Google has shown that there is such a zone.
        std::optional<Error> trouble;
    };

    Zone& zone_named(const std::string& name);
    Task<> watch(std::string name, Zone& zone);
    Task<Result<>> list(const std::string& name, Zone& zone);
    Task<> keep_surveying();
    void suspect(std::string_view scope);
    void note(std::optional<Error>& trouble, const Result<>& outcome);
    void reckon_freshness();

    Loop& loop_;
    Api& api_;
    std::string cluster_;
    Reader reader_;
    std::map<std::string, Zone> zones_;
    std::optional<Time> surveyed_at_;
    std::optional<Error> survey_trouble_;
    std::optional<Time> listed_at_;
};

} // namespace slices::gce
