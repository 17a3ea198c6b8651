// The templates and policies that slices share: made when first needed, deleted when they have
// gone unused for the retention time. After a restart that time starts again.
#pragma once

#include "gce/api.hpp"
#include "gce/bodies.hpp"

#include <map>

namespace slices::gce {

class Stock {
public:
    /// Nothing is swept until `all_claimed`, which says that every slice has been found.
    Stock(Loop& loop, Api& api, std::string cluster, Seconds retention, Condition all_claimed);

    void set_retention(Seconds retention) { retention_ = retention; }

    /// True until they have all been listed once, and while any is known to exist.
    [[nodiscard]] bool holds_any() const;

    /// What is claimed is not swept. The argument is a `Path::text`.
    void claim(const std::string& path);
    void release(const std::string& path);

    /// Makes those of these that are missing, all at once, or joins whoever is making them. The
    /// caller must have claimed them. Gives a `Loop::stamp` for `doubt`. The change that they are
    /// `needed_for` can withdraw the wait, and hears of delays.
    Task<Result<std::uint64_t>> provide(const std::vector<Blueprint>& needed,
                                        const Change& needed_for);
    /// What `provide` vouched for at that stamp may have been deleted behind our back.
    void doubt(const std::vector<Blueprint>& needed, std::uint64_t provided);

private:
    struct Item {
        Path path;
        int claims = 0;
        bool exists = false;
        bool making = false;
        bool sweeping = false;
        std::uint64_t changed = 0; ///< A stamp: listings that began earlier are out of date.
        Time unused_since;
        Result<> last_making; ///< While `making`, why the last try failed.

        [[nodiscard]] bool is_idle() const { return claims == 0 && !making && !sweeping; }
    };

    Task<> keep_listing();
    Task<Result<>> list();
    void found(Path path, std::uint64_t began);
    Task<> make(Item& item, Blueprint blueprint);
    Task<> make_room(std::string_view collection);
    Task<> keep_sweeping();
    [[nodiscard]] bool is_spare(const Item& item) const;
    [[nodiscard]] Time next_expiry() const;
    void start_sweep(Item& item);
    Task<> sweep(Item& item);

    Loop& loop_;
    Api& api_;
    std::string cluster_;
    Seconds retention_;
    Condition all_claimed_;
    bool has_looked_ = false;
    bool has_listed_ = false;
    int sweeps_in_flight_ = 0;
    std::uint64_t swept_ = 0;
    std::map<std::string, Item>
        items_; ///< Only idle ones are erased, so tasks may refer to theirs.
};

} // namespace slices::gce
