#include "node/chip_use.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace slices {
namespace {

constexpr double least_busy_duty = 0.01;
constexpr Duration longest_between_samples = Seconds(10);
constexpr Duration shortest_between_samples{250};

constexpr Duration longest_between_reports = std::chrono::minutes(5);
static_assert(2 * longest_between_reports < chip_report_lifetime);

bool differs_much(const ChipUse& one, const ChipUse& other) {
    constexpr double notable_duty = 0.2;
    return one.chips != other.chips || one.is_idle != other.is_idle ||
           std::abs(one.duty - other.duty) >= notable_duty;
}

} // namespace

bool ChipSample::is_busy() const {
    return std::ranges::any_of(duty, [](double each) { return each >= least_busy_duty; });
}

SamplingPlan::SamplingPlan(std::optional<Seconds> stall_after, std::optional<Seconds> idle_notice,
                           std::size_t job_hosts)
    : between_samples(std::clamp(
          Duration(std::min(stall_after.value_or(forever), idle_notice.value_or(forever))) / 8,
          shortest_between_samples, longest_between_samples)),
      between_messages(std::max<Duration>(
          3 * between_samples, between_messages_per_host * static_cast<std::int64_t>(job_hosts))),
      idle_after(idle_notice), hosts(job_hosts) {}

std::optional<ChipUse> HostChips::add(const ChipSample& sample, Duration now) {
    const auto chips = static_cast<std::uint32_t>(sample.duty.size());
    const double busy_chips = std::accumulate(sample.duty.begin(), sample.duty.end(), 0.0);
    const double seconds = std::chrono::duration<double>(plan_.between_samples).count();
    idle_since_ = chips == 0 || sample.is_partial || sample.is_busy()
                      ? std::nullopt
                      : std::optional(idle_since_.value_or(now));
    unsent_.add(
        {.chips = chips,
         .duty = chips > 0 ? busy_chips / chips : 0,
         .memory = sample.memory,
         .is_idle = idle_since_ && plan_.idle_after && now - *idle_since_ >= *plan_.idle_after,
         .chip_seconds = chips * seconds,
         .busy_chip_seconds = busy_chips * seconds,
         .peak_memory = sample.memory});
    const bool has_news = unsent_.chip_seconds > 0 || sent_.chips > 0;
    if (now < due_) {
        return std::nullopt;
    }
    // A large job's hosts keep their turns even while they have nothing to say.
    if (has_news || plan_.between_messages > 3 * plan_.between_samples) {
        due_ = now + plan_.between_messages;
    }
    if (!has_news) {
        return std::nullopt;
    }
    return sent_ = std::exchange(unsent_, {});
}

void JobChips::add(const std::string& host, const ChipUse& use, Duration now) {
    hosts_[host] = {use, now};
    unsent_.add(use);
}

ChipUse JobChips::current(Duration now) const {
    ChipUse all{.chip_seconds = unsent_.chip_seconds,
                .busy_chip_seconds = unsent_.busy_chip_seconds,
                .peak_memory = unsent_.peak_memory};
    std::size_t idle_hosts = 0;
    for (const auto& [host, last] : hosts_) {
        if (const auto& [use, heard] = last; now - heard <= 3 * plan_.between_messages) {
            all.chips += use.chips;
            all.duty += use.duty * use.chips;
            all.memory += use.memory * use.chips;
            idle_hosts += use.is_idle ? 1 : 0;
        }
    }
    all.duty /= std::max(all.chips, 1U);
    all.memory /= std::max(all.chips, 1U);
    all.is_idle = idle_hosts >= plan_.hosts;
    return all;
}

std::optional<ChipUse> JobChips::take_report(Duration now) {
    const ChipUse use = current(now);
    const Duration pause =
        differs_much(use, sent_) ? std::min(pause_, 6 * plan_.between_samples) : pause_;
    if ((use.chip_seconds == 0 && use.chips == sent_.chips) || now - sent_at_ < pause) {
        return std::nullopt;
    }
    // A short job gets figures too, and a long one costs the controller little.
    pause_ = std::min(2 * pause_, longest_between_reports);
    sent_at_ = now;
    unsent_ = {};
    return sent_ = use;
}

} // namespace slices
