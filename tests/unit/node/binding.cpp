#include "node/binding.hpp"

#include "steps.hpp"
#include "unit.hpp"

using namespace steps;
using namespace unit;

namespace {

/// On a host with two chips and CPUs 0-3 on node 0, and the same again on node 1.
std::string bound(std::string_view layout, const std::vector<std::uint32_t>& chips,
                  std::string_view task_cpus = "0-7", std::string_view step_cpus = "0-7") {
    auto host = host_of(layout);
    host.numa_nodes = {{{0, 1, 2, 3}, {0}}, {{4, 5, 6, 7}, {1}}};
    host.chip_bindings = {host.numa_nodes[0], host.numa_nodes[0], host.numa_nodes[1],
                          host.numa_nodes[1]};
    const Binding binding =
        binding_for(HostSetup::parse(host.text()).value(), chips,
                    {parse_ranges(task_cpus).value(), parse_ranges(step_cpus).value()});
    return format_ranges(binding.cpus) + "/" + format_ranges(binding.memory_nodes);
}

/// The same host with GPUs, for one of `tasks`.
std::string bound_to_gpus(std::string_view layout, const std::vector<std::uint32_t>& gpus,
                          std::uint32_t tasks, std::string_view cpus = "0-7") {
    auto host = host_of("v4");
    host.job.layout = layout;
    host.numa_nodes = {{{0, 1, 2, 3}, {0}}, {{4, 5, 6, 7}, {1}}};
    host.gpu_bindings = {host.numa_nodes[0], host.numa_nodes[0], host.numa_nodes[1],
                         host.numa_nodes[1]};
    const auto allowed = parse_ranges(cpus).value();
    const Binding binding =
        binding_for_gpus(HostSetup::parse(host.text()).value(), gpus, {allowed, allowed}, tasks);
    return format_ranges(binding.cpus) + "/" + format_ranges(binding.memory_nodes);
}

} // namespace

TEST(a_task_is_bound_to_the_cpus_beside_its_gpus) {
    check_equal(bound_to_gpus("l4x4", {2}, 4), "4-7/");
    check_equal(bound_to_gpus("l4x4", {0, 1}, 2), "0-3/");
    check_equal(bound_to_gpus("l4x4", {0, 1, 2, 3}, 1), "/");
    check_equal(bound_to_gpus("l4x4,numa=off", {2}, 4), "/");
    check_equal(bound_to_gpus("l4x4,numa=0", {2}, 4), "0-3/0");
}

TEST(a_gpu_task_keeps_all_the_cpus_that_it_asked_for) {
    check_equal(bound_to_gpus("l4x4", {2}, 1), "/");
    check_equal(bound_to_gpus("l4x2", {0}, 2), "/");
    check_equal(bound_to_gpus("l4x2", {0, 1}, 3), "/");
    check_equal(bound_to_gpus("l4x4", {2}, 1, "2-5"), "/");
}

TEST(the_layout_chooses_the_binding) {
    check_equal(bound("v4", {2, 3}), "4-7/1");
    check_equal(bound("v4", {0, 1, 2, 3}), "/");
    check_equal(bound("v4,numa=0", {0, 1, 2, 3}), "0-3/0");
    check_equal(bound("v4,numa=1", {0}), "4-7/1");
    check_equal(bound("v4,numa=off", {2}), "/");
}

TEST(a_binding_stays_within_what_slurm_gave_the_step) {
    check_equal(bound("v4", {2}, "0-1", "0-1,6-7"), "6-7/1");
    check_equal(bound("v4", {2}, "5", "0-7"), "5/1");
    check_equal(bound("v4", {2}, "0-1", "0-3"), "/");
}

TEST(slurms_masks_are_read) {
    check_equal(format_ranges(cpus_in_masks("0x0003,0x1000000000000000A0")), "0-1,5,7,68");
}
