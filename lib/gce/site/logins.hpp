// Login VMs: each is looked for now and then, and made if it is missing. None is ever deleted,
// since people work on them.
#pragma once

#include "gce/api.hpp"
#include "lifecycle/cloud.hpp"

#include <memory>
#include <set>

namespace slices::gce {

class Logins {
public:
    Logins(Loop& loop, Api& api, std::string cluster);

    /// Replaces the list of VMs to keep.
    void keep(const std::vector<LoginOrder>& orders);
    /// Those that were running when last seen.
    [[nodiscard]] const std::set<std::string>& running() const { return running_; }

private:
    struct Login {
        LoginOrder order;
        bool dropped = false;
    };

    Task<> tend(std::shared_ptr<Login> login);
    Task<Result<>> make_if_missing(const Login& login);

    Loop& loop_;
    Api& api_;
    std::string cluster_;
    std::map<std::string, std::shared_ptr<Login>> logins_;
    std::set<std::string> running_;
};

} // namespace slices::gce
