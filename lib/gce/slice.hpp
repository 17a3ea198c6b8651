// One group of ours, from its order, or from the first listing that shows it, until a listing
// shows that it is gone.
//
// Nothing here needs to survive a crash. The group's name follows from the order, so a second
// insert collides with the first; its mark says what VMs it lacks; and it is deleted only once
// Google has accepted it from us or has shown it with our mark.
#pragma once

#include "gce/health.hpp"
#include "gce/lookout.hpp"
#include "gce/stock.hpp"

#include <memory>

namespace slices::gce {

class Slice : public std::enable_shared_from_this<Slice> {
public:
    struct Services {
        Loop& loop;
        Api& api;
        Stock& stock;
        Lookout& lookout;
        std::string project;
        std::string cluster;
        std::function<void(const std::string& id)> changed;
    };

    Slice(const Services& services, CloudSlice state);

    [[nodiscard]] const CloudSlice& state() const { return state_; }
    [[nodiscard]] const std::string& name() const { return path_.name; }
    /// The description that its group has or will have.
    [[nodiscard]] const std::string& mark() const { return mark_; }
    [[nodiscard]] bool is_unwanted() const { return unwanted_; }
    [[nodiscard]] bool was_filled() const { return was_filled_; }
    [[nodiscard]] bool is_gone() const { return gone_; }

    void order(const SliceOrder& order);
    /// Takes over a group that another process made. Its mark prevails over an order of ours.
    void adopt(CloudSlice marked, const Group& group);

    /// Gives an `unfinished` group its VMs.
    void carry_on();
    void remove();
    /// Takes what a listing said of the group; null if it was not there.
    void observe(const Group* group, std::uint64_t listing_began);

private:
    using Self = std::shared_ptr<Slice>; ///< Keeps the slice alive for a task.

    struct Loss {
        Time at;
        Error cause;
    };

    Task<> place(Self self, std::vector<Blueprint> prerequisites);
    Task<Result<>> insert_group(const std::vector<Blueprint>& prerequisites);
    Task<Result<>> fill_group();
    Task<> delete_group(Self self);
    Task<> inspect(Self self);
    Task<> find_culprit(Self self, Group group);

    void assess();
    void vanish();
    void claim(const std::string& path);
    void has_changed_cloud();
    void show(Verdict verdict);

    const Services& services_;
    Loop& loop_;
    CloudSlice state_;
    Path path_;
    std::string mark_;
    std::vector<std::string> claims_;

    bool ordering_ = false; ///< `place` is running.
    bool unwanted_ = false;
    bool exists_ = false; ///< As far as we know, and it is ours.
    bool was_filled_ = false;
    bool gone_ = false;
    std::uint64_t changed_ = 0;  ///< A stamp: listings that began earlier are out of date.
    std::uint64_t observed_ = 0; ///< When the latest listing that counted began.
    Time may_lag_until_;         ///< Lists may be slow to show what we have just made.
    std::optional<Group> listed_;
    std::optional<Loss> lost_; ///< For good: a slice that Google restarts has still lost its job.
    bool inspecting_ = false;
};

} // namespace slices::gce
