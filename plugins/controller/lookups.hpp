#pragma once

#include <chrono>
#include <future>
#include <map>
#include <set>
#include <string>

namespace slices {

/// Looks names up on a thread of its own. Slurm would do it under a lock that every request needs,
/// and may try for ten seconds on each name whose VM is gone.
class Lookups {
public:
    /// By name; empty for one that does not resolve.
    using Addresses = std::map<std::string, std::string>;

    void ask(const std::string& name) { open_.insert(name); }
    /// Any answer that is on its way is dropped.
    void withdraw(const std::string& name) { open_.erase(name); }
    [[nodiscard]] bool is_open(const std::string& name) const { return open_.contains(name); }
    [[nodiscard]] bool any_open() const { return !open_.empty(); }

    /// Sets to work on what has been asked, and gives the answers that are in after `patience`.
    Addresses collect(std::chrono::milliseconds patience);

private:
    void start();

    std::set<std::string> open_;
    std::future<Addresses> under_way_;
};

} // namespace slices
