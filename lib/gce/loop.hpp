// Runs tasks on the caller's thread, with the caller's clock and seed, so that the same replies at
// the same times always lead to the same calls.
#pragma once

#include "base/time.hpp"
#include "gce/task.hpp"

#include <cstdint>
#include <functional>
#include <list>
#include <string>
#include <vector>

namespace slices::gce {

using Condition = std::function<bool()>;

inline constexpr Time never = Time::max();

class Loop {
public:
    struct Wait {
        Loop& loop;
        Condition condition;
        Time deadline;

        [[nodiscard]] bool await_ready() const;
        void await_suspend(std::coroutine_handle<> task);
        void await_resume() const {}
    };

    Loop(Time wall, std::uint64_t seed) : now_(wall), random_(seed) {}

    /// The task starts in the next `run`, or later in this one.
    void spawn(Task<> task);
    /// Resumes tasks until all of them wait.
    void run(Time wall);
    /// By the wall clock, when `run` is next needed if nothing else happens.
    [[nodiscard]] Time next_deadline() const;

    /// A task that resumes before the deadline finds its condition true. Conditions are tested
    /// after anything has happened, so nobody has to signal them, but they must be cheap.
    [[nodiscard]] Wait until(Condition condition, Time deadline = never);
    [[nodiscard]] Wait pause(Duration length);

    /// Never goes back, so that setting the wall clock back stalls no timer.
    [[nodiscard]] Time now() const { return now_; }
    [[nodiscard]] Time on_wall_clock(Time time) const { return time - set_back_; }
    /// A number higher than all before, to order events within one millisecond.
    std::uint64_t stamp() { return ++stamps_; }
    std::uint64_t random();

    void notice(std::string_view text);
    [[nodiscard]] bool has_notices() const { return !notices_.empty(); }
    std::vector<std::string> take_notices() { return std::exchange(notices_, {}); }

private:
    struct Waiter {
        std::coroutine_handle<> task;
        Condition condition;
        Time deadline;
    };

    [[nodiscard]] bool is_over(const Condition& condition, Time deadline) const;

    Time now_;
    Duration set_back_{0};
    std::uint64_t stamps_ = 0;
    std::uint64_t random_;
    std::vector<std::string> notices_;
    std::list<Task<>> tasks_;
    std::list<Waiter> waiters_;
};

/// Runs the tasks side by side, and ends when all have.
Task<> together(Loop& loop, std::vector<Task<>> tasks);

/// Pauses that double up to a cap. Each is cut by up to half, so that callers drift apart.
class Backoff {
public:
    Backoff(Loop& loop, Duration first, Duration cap)
        : loop_(loop), first_(first), length_(first), cap_(cap) {}

    /// When the next pause would end if it began now.
    Time next();
    void reset() { length_ = first_; }

private:
    Loop& loop_;
    Duration first_;
    Duration length_;
    Duration cap_;
};

} // namespace slices::gce
