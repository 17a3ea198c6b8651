// One resource of ours, such as a group or a VM, from its order, or from the first listing that
// shows it, until a listing shows that it is gone. This is what all back ends have in common.
//
// Nothing here needs to survive a crash. The resource's name follows from the order, so a second
// insert collides with the first; its mark says what it is for; and it is deleted only once Google
// has accepted it from us or has shown it with our mark.
#pragma once

#include "gce/stock.hpp"
#include "gce/survey.hpp"

#include <memory>

namespace slices::gce {

/// Deletions that have failed and are still being tried, by slice.
class FailedDeletions {
public:
    void add(const std::string& id, const Error& why);
    void forget(const std::string& id) { by_id_.erase(id); }
    /// Empty unless one has failed too often to be a passing matter.
    [[nodiscard]] std::optional<Error> trouble() const;

private:
    std::map<std::string, std::pair<int, Error>> by_id_; ///< How often, and why the last time.
};

struct Services {
    Loop& loop;
    Api& compute;
    Api& tpu;
    Stock& stock;
    Lookout& lookout;
    const Survey& survey;
    std::string project;
    std::string cluster;
    std::function<void(const std::string& id)> changed;
    int bulk_inserts = 0; ///< Under way now.
    FailedDeletions failed_deletions;

    [[nodiscard]] Api& api_for(Subject subject) const;
};

struct Diagnosis {
    CloudSlice::Phase phase = CloudSlice::Phase::booting;
    std::optional<Error> problem;
    std::optional<std::uint32_t> quota_allows;
    bool shutting_down = false;

    /// False if the slice said this already.
    bool apply_to(CloudSlice& slice) const;
};

class Holding : public std::enable_shared_from_this<Holding> {
public:
    virtual ~Holding() = default;

    [[nodiscard]] Subject subject() const { return subject_; }
    [[nodiscard]] const std::string& zone() const { return state_.zone; }
    [[nodiscard]] const std::string& name() const { return path_.name; }
    [[nodiscard]] const std::string& mark() const { return mark_; }
    [[nodiscard]] bool bears(std::string_view mark) const { return !mark.empty() && mark == mark_; }
    [[nodiscard]] bool exists() const { return exists_; }
    [[nodiscard]] bool was_filled() const { return was_filled_; }
    [[nodiscard]] bool is_gone() const { return gone_; }
    /// False from its adoption until its phase is known.
    [[nodiscard]] bool is_judged() const { return judged_; }
    [[nodiscard]] virtual Interest interest() const { return Interest::close; }

    /// A holding is one slice, unless these four are overridden.
    [[nodiscard]] virtual std::vector<std::string> ids() const { return {state_.id}; }
    /// Null once that slice is gone.
    [[nodiscard]] virtual const CloudSlice* slice(const std::string& id) const;
    [[nodiscard]] virtual bool is_wanted(const std::string& id) const;
    virtual void remove(const std::string& id);

    /// Holds on to what the resource is made from. Called once, when it is first tracked.
    virtual void claim() {}
    /// Finishes the order of what is `unfinished`.
    virtual void carry_on() {}
    /// Asks the survey for its VMs' maintenance windows.
    virtual void take_windows();

    /// A listing that is still under way shows the resource like this.
    void sight(const Json& resource, std::uint64_t listing_began);
    /// The listing is over. If it has not sighted the resource, that was not there.
    void observe(std::uint64_t listing_began);

protected:
    using Phase = CloudSlice::Phase;
    using Self = std::shared_ptr<Holding>; ///< Keeps the holding alive for a task.

    /// Without a mark it is `refused` from the start.
    Holding(Services& services, Subject subject, Path path, CloudSlice state,
            const Result<std::string>& mark);

    /// Keeps what `assess` will need. True if the order is whole there, as it is not in a group
    /// that has yet to be given VMs.
    virtual bool read(const Json& resource) = 0;
    /// What was read is up to date.
    virtual void assess() = 0;
    /// Whether listings show that it is being deleted.
    [[nodiscard]] virtual bool is_going() const = 0;
    /// Lets go of what `claim` held on to.
    virtual void release() {}
    /// Tells the view of a change in `state_`.
    virtual void announce();

    /// False if it has been refused already.
    bool begin_order();
    /// Look before acting: the process before us may have placed this very order.
    [[nodiscard]] bool may_order() const { return services_.lookout.listed_at().has_value(); }
    /// An insert that is withdrawn with the holding, and shows why it is being tried again.
    [[nodiscard]] Change insertion(Json body);
    /// Google has made it for us.
    void was_made();
    /// Lists may be slow to show what has just been made, or is still being made.
    void allow_for_lag();
    void end_order(const Result<>& placed, std::optional<std::uint32_t> quota_allows = {});
    void withdraw();
    /// Tells the log and, if it goes on, the view.
    void deletion_failed(const std::string& id, const Error& why);

    void show(const Diagnosis& diagnosis);
    void show_delay(const Error& why);
    void show_window(std::optional<Time> opens);
    void look_soon();

    Services& services_;
    Loop& loop_;
    Api& api_;
    CloudSlice state_;
    Path path_;
    std::string mark_;
    std::string removal_query_;

    bool ordering_ = false;
    bool unwanted_ = false;
    bool exists_ = false; ///< As far as we know, and it is ours.
    bool was_filled_ = false;
    bool gone_ = false;
    bool judged_ = false;
    std::uint64_t ordered_ = 0;  ///< A stamp; 0 if it was adopted.
    std::uint64_t observed_ = 0; ///< When the latest listing that counted began.
    Time may_lag_until_;

private:
    Task<> delete_resource(Self self);
    void vanish();
    void has_changed_cloud();

    Subject subject_;
    std::uint64_t changed_ = 0; ///< A stamp: listings that began earlier are out of date.
    std::uint64_t sighted_ = 0;
    bool sighted_filled_ = false;
};

using Holdings = std::vector<std::shared_ptr<Holding>>;

/// An order as the view shows it at first. For a batch it has the batch's id and all its hosts.
CloudSlice state_of(const SliceOrder& order);
CloudSlice member_of(const CloudSlice& batch, const std::string& host);

/// For operations whose success shows in a listing, and that are polled only in case they fail.
inline constexpr Duration late_first_poll = Seconds(2);

} // namespace slices::gce
