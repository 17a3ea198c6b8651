#include "slurm/controller/user_names.hpp"

#include "base/text.hpp"
#include "slurm/guard.hpp"

#include <pwd.h>

#include <array>
#include <cstring>
#include <map>
#include <mutex>

namespace slices {
namespace {

constexpr Seconds between_lookups{30};

struct Lookup {
    Time asked;
    bool is_answered = false;
    bool is_found = false;
};

struct Directory {
    std::mutex mutex;
    std::map<UserId, std::string> names;   ///< Under `mutex`.
    std::map<std::string, Lookup> lookups; ///< Only the controller thread uses this and the next.
    std::size_t found = 0;
};

/// Never destroyed, since our thread runs until the process ends.
Directory& directory() {
    static auto& one = *new Directory;
    return one;
}

void look_up(const std::string& name, Lookup& lookup) {
    std::array<char, 16384> buffer{};
    passwd entry{};
    passwd* found = nullptr;
    const int error = getpwnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
    if (found != nullptr) {
        const std::scoped_lock lock(directory().mutex);
        directory().names[found->pw_uid] = name;
        ++directory().found;
        lookup.is_answered = lookup.is_found = true;
    } else if (error != 0 && error != ENOENT) {
        slurm_error("slices: no job starts under a budget until user %s can be looked up: %s",
                    printable(name).c_str(), std::strerror(error));
    } else if (!std::exchange(lookup.is_answered, true)) {
        slurm_error("slices: a budget names %s, who is no user here", printable(name).c_str());
    }
}

} // namespace

std::optional<std::size_t> want_users(const Config& config) {
    std::map<std::string, Lookup> wanted;
    bool is_answered = true;
    for (const Budget& budget : config.budgets) {
        for (const std::string& user : budget.users) {
            if (!parse_number(user)) {
                is_answered = (wanted[user] = directory().lookups[user]).is_answered && is_answered;
            }
        }
    }
    directory().lookups = std::move(wanted);
    return is_answered ? std::optional(directory().found) : std::nullopt;
}

void look_up_users(Time now) {
    for (auto& [name, lookup] : directory().lookups) {
        if (!lookup.is_found && std::chrono::abs(now - lookup.asked) >= between_lookups) {
            lookup.asked = now;
            look_up(name, lookup);
        }
    }
}

std::string name_in_budgets(UserId user) {
    const std::scoped_lock lock(directory().mutex);
    const auto known = directory().names.find(user);
    return known != directory().names.end() ? known->second : "";
}

} // namespace slices
