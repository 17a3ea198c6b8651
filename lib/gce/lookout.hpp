// Decides when to list what, and knows how fresh the result is.
//
// A collection of a zone is listed for as long as it holds something of ours, once for all that it
// holds, and never twice at a time. The rest of the project is left to the survey.
#pragma once

#include "base/result.hpp"
#include "catalog/catalog.hpp"
#include "gce/loop.hpp"

#include <map>
#include <set>

namespace slices::gce {

enum class Subject { instance_groups, vms, tpu_requests, tpu_nodes };

inline TpuApi api_of(Subject subject) {
    return subject == Subject::tpu_requests || subject == Subject::tpu_nodes
               ? TpuApi::cloud_tpu
               : TpuApi::compute_engine;
}

struct Listing {
    std::string zone;
    std::uint64_t began = 0; ///< A `Loop::stamp`.
    int pages = 0;
};

/// How soon another listing is needed.
enum class Interest { none, slight, close };

/// Lists one subject.
class Lister {
public:
    virtual ~Lister() = default;

    virtual Task<Result<>> read(Listing& listing) = 0;
    /// What has been read is all that there is.
    virtual Interest conclude(const Listing& listing) = 0;
};

class Lookout {
public:
    using Key = std::pair<std::string, Subject>; ///< A zone, and what is listed there.

    Lookout(Loop& loop, std::function<Lister&(Subject)> lister_of);

    /// Something has changed there: looks almost at once, then less and less often.
    void look_soon(Subject subject, const std::string& zone);
    /// Something of ours may be there, so the first view waits for a listing.
    void suspect(Subject subject, const std::string& zone);
    /// Google has shown that there is such a zone, so no error can mean that it is empty.
    void confirm(Subject subject, const std::string& zone);
    /// A survey that began at this time has raised all the suspicions that it had.
    void surveyed(Time began);

    /// As in `CloudView`, but by the loop's clock.
    [[nodiscard]] std::optional<Time> listed_at() const { return listed_at_; }
    [[nodiscard]] std::optional<Error> trouble() const;
    /// What is refused, or keeps failing. That neither holds up the view nor ages it.
    [[nodiscard]] std::set<Key> barred() const;

private:
    struct Watch {
        Time due = never;
        Duration pace{0};
        int pages = 1;
        std::optional<Time> listed_at;
        Interest interest = Interest::none;
        bool suspected = false;
        bool real = false;
        bool barred = false; ///< From a refusal or a second failure until the next listing.
        std::optional<Error> trouble;
    };

    Watch& watch_of(Subject subject, const std::string& zone);
    Task<> keep_watch(Key key, Watch& watch);
    Task<Result<>> list(const Key& key, Watch& watch);
    [[nodiscard]] Duration idle_pace(const std::string& zone) const;
    void reckon_freshness();

    Loop& loop_;
    std::function<Lister&(Subject)> lister_of_;
    std::map<Key, Watch> watches_;
    std::optional<Time> surveyed_at_;
    std::optional<Time> listed_at_;
};

/// The pauses between tries of a listing that fails.
Backoff relisting_backoff(Loop& loop);

} // namespace slices::gce
