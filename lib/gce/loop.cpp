#include "gce/loop.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace slices::gce {
namespace {

Task<> count_down(Task<> task, std::size_t& left) {
    co_await task;
    --left;
}

} // namespace

bool Loop::Wait::await_ready() const {
    return loop.is_over(condition, deadline);
}

void Loop::Wait::await_suspend(std::coroutine_handle<> task) {
    loop.waiters_.push_back({task, std::move(condition), deadline});
}

bool Loop::is_over(const Condition& condition, Time deadline) const {
    return deadline <= now_ || (condition && condition());
}

void Loop::spawn(Task<> task) {
    waiters_.push_back({task.handle(), nullptr, now_});
    tasks_.push_back(std::move(task));
}

void Loop::run(Time wall) {
    set_back_ = std::max(set_back_, now_ - wall);
    now_ = wall + set_back_;

    for (bool resumed = true; std::exchange(resumed, false);) {
        for (auto waiter = waiters_.begin(); waiter != waiters_.end();) {
            if (is_over(waiter->condition, waiter->deadline)) {
                const auto task = waiter->task;
                waiter = waiters_.erase(waiter);
                task.resume();
                resumed = true;
            } else {
                ++waiter;
            }
        }
    }
    tasks_.remove_if([](const Task<>& task) { return task.handle().done(); });
}

Time Loop::next_deadline() const {
    Time first = never;
    for (const auto& waiter : waiters_) {
        first = std::min(first, waiter.deadline);
    }
    return on_wall_clock(first);
}

Loop::Wait Loop::until(Condition condition, Time deadline) {
    return {*this, std::move(condition), deadline};
}

Loop::Wait Loop::pause(Duration length) {
    return until(nullptr, now_ + length);
}

/// SplitMix64, which unlike the standard distributions gives the same numbers everywhere.
std::uint64_t Loop::random() {
    std::uint64_t bits = random_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

void Loop::notice(std::string_view text) {
    notices_.push_back(printable(text));
}

Task<> together(Loop& loop, std::vector<Task<>> tasks) {
    std::size_t left = tasks.size();
    for (auto& task : tasks) {
        loop.spawn(count_down(std::move(task), left));
    }
    co_await loop.until([&] { return left == 0; });
}

Time Backoff::next() {
    const auto choices = static_cast<std::uint64_t>(length_.count() / 2) + 1;
    const Time end = loop_.now() + length_ - Duration(loop_.random() % choices);
    length_ = std::min(2 * length_, cap_);
    return end;
}

} // namespace slices::gce
