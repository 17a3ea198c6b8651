// The instance templates and policies that groups and VMs share. Each is created when first
// needed, and deleted once unused for the retention time, which a restart resets.
#pragma once

#include "gce/api/api.hpp"
#include "gce/requests/bodies.hpp"

#include <map>

namespace slices::gce {

class TemplateCache {
public:
    /// Nothing is deleted until `all_claimed` says that every group and VM has been found.
    TemplateCache(Loop& loop, Api& api, std::string cluster, Seconds retention,
                  Condition all_claimed);

    void set_retention(Seconds retention) { retention_ = retention; }

    /// True until they have all been listed once, and while any is known to exist.
    [[nodiscard]] bool holds_any() const;

    /// What is claimed is not deleted. The argument is a `Path::text`.
    void claim(const std::string& path);
    void release(const std::string& path);

    /// Creates those that are missing, in parallel, or waits for a creation that is in progress.
    /// The caller must have claimed them. Returns a `Loop::stamp` for `invalidate`. The wait is
    /// cancelled with `needed_for`, which is also told of delays.
    Async<Result<std::uint64_t>> ensure(const std::vector<NewResource>& needed,
                                        const Mutation& needed_for);
    /// What `ensure` reported at that stamp may since have been deleted by someone else.
    void invalidate(const std::vector<NewResource>& needed, std::uint64_t ensured);

private:
    struct Item {
        Path path;
        int claims = 0;
        bool is_placement = false;
        bool exists = false;
        bool creating = false;
        bool deleting = false;
        std::uint64_t changed = 0; ///< A stamp: listings that began earlier are out of date.
        Time unused_since;
        Result<> last_creation; ///< While `creating`, why the last try failed.

        [[nodiscard]] bool is_idle() const { return claims == 0 && !creating && !deleting; }
    };

    Async<> list_forever();
    Async<Result<>> list();
    void found(Path path, std::uint64_t began, bool is_placement = false);
    Async<> create(Item& item, NewResource new_resource);
    Async<> free_quota(std::string_view collection);
    Async<> expire_forever();
    [[nodiscard]] bool is_unused(const Item& item) const;
    [[nodiscard]] Time expiry_of(const Item& item) const;
    [[nodiscard]] Time next_expiry() const;
    void start_expiry(Item& item);
    Async<> expire(Item& item);

    Loop& loop_;
    Api& api_;
    std::string cluster_;
    Seconds retention_;
    Condition all_claimed_;
    bool has_tried_listing_ = false;
    bool has_listed_ = false;
    int deletions_in_flight_ = 0;
    std::uint64_t deleted_count_ = 0;
    std::map<std::string, Item> items_; ///< Coroutines refer to these; only idle ones are erased.
};

} // namespace slices::gce
