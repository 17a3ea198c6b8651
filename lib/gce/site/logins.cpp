#include "gce/site/logins.hpp"

#include "gce/bodies.hpp"
#include "gce/errors.hpp"
#include "gce/marks.hpp"

namespace slices::gce {
namespace {

constexpr Seconds between_looks{60};

} // namespace

Logins::Logins(Loop& loop, Api& api, std::string cluster)
    : loop_(loop), api_(api), cluster_(std::move(cluster)) {}

void Logins::keep(const std::vector<LoginOrder>& orders) {
    for (auto& [name, login] : logins_) {
        login->dropped = true;
    }
    for (const auto& order : orders) {
        auto& login = logins_[order.name];
        if (!login) {
            login = std::make_shared<Login>();
            loop_.spawn(tend(login));
        }
        *login = {order};
    }
    std::erase_if(logins_, [](const auto& entry) { return entry.second->dropped; });
}

Task<> Logins::tend(std::shared_ptr<Login> login) {
    Backoff backoff(loop_, Seconds(2), between_looks);
    std::string reported;
    while (!login->dropped) {
        const auto there = co_await make_if_missing(*login);
        if (there) {
            running_.insert(login->order.name);
        } else if (!failed_as(there, ErrorKind::transient)) {
            running_.erase(login->order.name);
        }
        const std::string trouble = there ? "" : there.error().message;
        if (trouble != std::exchange(reported, trouble) && !there) {
            loop_.notice(fmt::format("login VM {}: {}", login->order.name, trouble));
        }
        const bool settled = there || failed_as(there, ErrorKind::conflict);
        const Time next = settled ? loop_.now() + between_looks : backoff.next();
        co_await loop_.until([&] { return login->dropped; }, next);
    }
}

Task<Result<>> Logins::make_if_missing(const Login& login) {
    const std::string zone = login.order.zone;
    const Blueprint vm = login_vm(cluster_, login.order);
    const auto is_ours = [this](const std::string& mark) { return bears_mark(mark, cluster_); };

    const auto found = co_await api_.get(vm.path, "name,description");
    if (found && !is_ours((*found)["description"].text())) {
        co_return fail(ErrorKind::conflict,
                       "a VM of that name in {} is not ours, and is left alone", zone);
    }
    if (!failed_as(found, ErrorKind::not_found)) {
        co_return found ? Result<>() : pass_on(found);
    }
    const Change change{
        .target = vm.path, .body = vm.body, .withdrawn = [&login] { return login.dropped; }};
    const auto made = co_await api_.insert(change, is_ours);
    if (made) {
        loop_.notice(fmt::format("made login VM {} in {}", vm.path.name, zone));
    }
    co_return made;
}

} // namespace slices::gce
