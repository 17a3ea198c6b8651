#include "node/binding.hpp"

#include "base/text.hpp"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstring>
#include <set>

namespace slices {
namespace {

using Numbers = std::vector<std::uint32_t>;

/// A set of CPUs or of NUMA nodes, as the kernel takes it.
class Mask {
public:
    static constexpr std::uint32_t bits = 8192;

    explicit Mask(const Numbers& members = {}) {
        for (const std::uint32_t member : members) {
            words_.at(member / word_bits) |= 1UL << member % word_bits;
        }
    }

    [[nodiscard]] Numbers members() const {
        Numbers found;
        for (std::uint32_t bit = 0; bit < bits; ++bit) {
            if ((words_.at(bit / word_bits) >> bit % word_bits & 1) != 0) {
                found.push_back(bit);
            }
        }
        return found;
    }

    unsigned long* data() { return words_.data(); }

private:
    static constexpr std::uint32_t word_bits = sizeof(unsigned long) * CHAR_BIT;
    std::array<unsigned long, bits / word_bits> words_{};
};

NumaPolicy policy_of(const HostSetup& setup) {
    const auto layout = parse_layout(setup.job.layout);
    return layout ? layout->numa : NumaPolicy();
}

/// `all` has the binding of each chip or GPU.
Binding wanted_by(const HostSetup& setup, const std::vector<Binding>& all, const Numbers& chips) {
    const NumaPolicy policy = policy_of(setup);
    if (policy.mode == NumaPolicy::Mode::one_node) {
        const auto node =
            std::ranges::find(setup.numa_nodes, Numbers{policy.node}, &Binding::memory_nodes);
        return node != setup.numa_nodes.end() ? *node : Binding();
    }
    if (policy.mode == NumaPolicy::Mode::off || chips.size() >= all.size()) {
        return {};
    }
    std::set<std::uint32_t> cpus;
    std::set<std::uint32_t> nodes;
    for (const std::uint32_t chip : chips) {
        const Binding& near = all.at(chip);
        cpus.insert(near.cpus.begin(), near.cpus.end());
        nodes.insert(near.memory_nodes.begin(), near.memory_nodes.end());
    }
    return {{cpus.begin(), cpus.end()}, {nodes.begin(), nodes.end()}};
}

Binding within(const Binding& wanted, const AllowedCpus& allowed) {
    // If Slurm has already bound the task to cores near its chips, the task keeps them.
    const bool in_place = std::ranges::includes(wanted.cpus, allowed.task_cpus);
    Binding binding{.memory_nodes = wanted.memory_nodes};
    std::ranges::set_intersection(wanted.cpus, in_place ? allowed.task_cpus : allowed.step_cpus,
                                  std::back_inserter(binding.cpus));
    return binding.cpus.empty() ? Binding() : binding;
}

/// The most of a host's tasks that can have their GPUs where this one has. It has at least one.
std::size_t tasks_beside(const HostSetup& setup, const Numbers& gpus, std::size_t tasks) {
    const auto is_near = [&](const Binding& other) {
        return std::ranges::any_of(
            gpus, [&](std::uint32_t gpu) { return setup.gpu_bindings[gpu] == other; });
    };
    const std::size_t near = std::ranges::count_if(setup.gpu_bindings, is_near);
    const bool share_gpus = tasks * gpus.size() > setup.gpu_bindings.size();
    return share_gpus ? tasks : std::min(tasks, (near + gpus.size() - 1) / gpus.size());
}

} // namespace

Binding binding_for(const HostSetup& setup, const Numbers& chips, const AllowedCpus& allowed) {
    return within(wanted_by(setup, setup.chip_bindings, chips), allowed);
}

Binding binding_for_gpus(const HostSetup& setup, Numbers gpus, const AllowedCpus& allowed,
                         std::uint32_t tasks) {
    std::erase_if(gpus, [&](std::uint32_t gpu) { return gpu >= setup.gpu_bindings.size(); });
    Binding binding = within(wanted_by(setup, setup.gpu_bindings, gpus), allowed);
    if (policy_of(setup).mode == NumaPolicy::Mode::one_node) {
        return binding;
    }
    // A GPU job may have asked for more CPUs or memory than lie beside its GPUs.
    const std::size_t share = allowed.step_cpus.size() / std::max(tasks, 1U);
    return !binding.cpus.empty() && binding.cpus.size() >= share * tasks_beside(setup, gpus, tasks)
               ? Binding{binding.cpus}
               : Binding();
}

Result<> check_numa_node(const HostSetup& setup) {
    const NumaPolicy policy = policy_of(setup);
    if (policy.mode == NumaPolicy::Mode::one_node && wanted_by(setup, {}, {}) == Binding()) {
        return refuse("{} has no NUMA node {}", setup.name, policy.node);
    }
    return {};
}

Numbers cpus_in_masks(std::string_view masks) {
    std::set<std::uint32_t> cpus;
    for (auto mask : split(masks, ',')) {
        mask.remove_prefix(mask.starts_with("0x") ? 2 : 0);
        for (std::uint32_t digit = 0; digit < mask.size(); ++digit) {
            const char* character = &mask[mask.size() - 1 - digit];
            unsigned value = 0;
            std::from_chars(character, character + 1, value, 16);
            for (std::uint32_t bit = 0; bit < 4; ++bit) {
                if ((value >> bit & 1) != 0) {
                    cpus.insert(digit * 4 + bit);
                }
            }
        }
    }
    return {cpus.begin(), cpus.end()};
}

Binding current_binding() {
    Mask cpus;
    Mask nodes;
    syscall(SYS_sched_getaffinity, 0, Mask::bits / CHAR_BIT, cpus.data());
    syscall(SYS_get_mempolicy, nullptr, nodes.data(), Mask::bits, nullptr, 0);
    return {cpus.members(), nodes.members()};
}

Result<> bind_to(const Binding& binding) {
    if (!binding.cpus.empty() &&
        syscall(SYS_sched_setaffinity, 0, Mask::bits / CHAR_BIT, Mask(binding.cpus).data()) != 0) {
        return fail(ErrorKind::denied, "cannot bind to CPUs {}: {}", format_ranges(binding.cpus),
                    std::strerror(errno));
    }
    // A kernel without NUMA has no such call, and nothing to choose between.
    if (!binding.memory_nodes.empty() &&
        syscall(SYS_set_mempolicy, MPOL_BIND, Mask(binding.memory_nodes).data(), Mask::bits) != 0 &&
        errno != ENOSYS) {
        return fail(ErrorKind::denied, "cannot bind memory to NUMA node {}: {}",
                    format_ranges(binding.memory_nodes), std::strerror(errno));
    }
    return {};
}

} // namespace slices
