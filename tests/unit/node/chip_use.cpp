#include "node/chip_use.hpp"
#include "unit.hpp"

using namespace slices;
using namespace unit;
using namespace std::chrono_literals;

namespace {

/// Runs a job's hosts for some time, and keeps what the controller would get.
struct SampledJob {
    explicit SampledJob(std::size_t count) : plan(std::nullopt, 30min, count) {
        for (std::size_t rank = 0; rank < count; ++rank) {
            hosts.emplace_back(plan, rank);
        }
    }

    template <typename Sample>
    void run_for(Duration time, const Sample& sample_of) {
        for (const Duration end = now + time; now < end;) {
            now += plan.between_samples;
            for (std::size_t i = 0; i < hosts.size(); ++i) {
                if (const auto use = hosts[i].add(sample_of(i), now)) {
                    first_host.add(std::to_string(i), ChipUse::parse(use->text()), now);
                    ++messages;
                }
            }
            if (const auto report = first_host.take_report(now)) {
                known.add(ChipUse::parse(report->text()));
                ++reports;
            }
        }
    }

    SamplingPlan plan;
    std::vector<HostChips> hosts;
    JobChips first_host{plan};
    Duration now{0};
    ChipUse known;
    int messages = 0;
    int reports = 0;
};

ChipSample idle_chips(std::size_t /*host*/) {
    return {{0, 0, 0, 0}, 0.9};
}

} // namespace

TEST(the_controller_hears_as_rarely_of_a_thousand_hosts_as_of_one) {
    for (const std::size_t count : {1, 1000}) {
        SampledJob job(count);
        job.run_for(1h, [](std::size_t) { return ChipSample{{1, 1, 0.5, 0.5}, 0.25}; });
        check(job.reports <= 24 && job.messages <= 4 * 3600 + 1000);
        check(job.known.chips == 4 * count && job.known.duty == 0.75 &&
              job.known.mean_duty() == 0.75);
        check_equal(job.known.peak_memory, 0.25);
    }
}

TEST(a_job_is_idle_after_half_an_hour_and_not_once_a_chip_works) {
    SampledJob job(2);
    job.run_for(29min, idle_chips);
    check(!job.known.is_idle);
    job.run_for(3min, idle_chips);
    check(job.known.is_idle);
    job.run_for(2min, [](std::size_t host) { return ChipSample{{0, 0, 0, host == 1 ? 0.02 : 0}}; });
    check(!job.known.is_idle);
}

TEST(no_sample_is_unknown_and_never_idle) {
    SampledJob job(2);
    job.run_for(2h, [](std::size_t) { return ChipSample(); });
    check(job.messages == 0 && job.reports == 0 && !job.known.mean_duty());
    job.run_for(2h, [](std::size_t host) { return host == 0 ? idle_chips(host) : ChipSample(); });
    check(job.known.chips == 4 && !job.known.is_idle);
    job.run_for(20min, idle_chips);
    job.run_for(2min, [](std::size_t) { return ChipSample(); });
    check_equal(job.known.chips, 0);
    job.run_for(20min, idle_chips);
    check(!job.known.is_idle);
}
