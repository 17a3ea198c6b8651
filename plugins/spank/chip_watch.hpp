// The part of slices-job-agent that samples the job's chips; see node/chip_use.hpp. It has a thread
// of its own, since a driver, the job's libtpu or the controller may be slow to answer.
#pragma once

#include "node/chip_use.hpp"
#include "node/host_setup.hpp"
#include "node/nvml.hpp"

#include <atomic>
#include <mutex>

namespace slices {

/// It must live until the process ends.
class ChipWatch {
public:
    ChipWatch(JobId job, const HostSetup& setup);

    /// Does nothing for a job without chips on this host.
    void start();
    /// `message` is what the agent has just received.
    void receive(std::string_view message);
    /// Whether a chip has been busy since the last call.
    bool take_activity() { return is_active_.exchange(false); }

private:
    [[noreturn]] void run();
    [[nodiscard]] Duration elapsed() const;
    ChipSample sample_gpus();
    [[nodiscard]] ChipSample sample_tpus() const;
    void tell_controller();

    const JobId job_;
    const HostSetup& setup_;
    const std::vector<std::uint32_t> gpus_;
    const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
    std::atomic<bool> is_active_ = false;
    std::optional<Nvml> nvml_;
    bool has_told_of_idling_ = false;
    std::mutex mutex_;
    std::optional<JobChips> job_chips_; ///< Under `mutex_`. Only the first host's is used.
};

} // namespace slices
