#include "node/command_line.hpp"
#include "node/env_changes.hpp"

#include "config/fixtures.hpp"
#include "node/gpu_environment.hpp"
#include "steps.hpp"
#include "unit.hpp"

using namespace steps;
using namespace unit;

namespace {

/// An empty value stands for a variable that must not be set.
void check_has(const Environment& got, const Environment& wanted,
               const Where& where = Where::current()) {
    for (const auto& [name, value] : wanted) {
        check_equal(fmt::format("{}={}", name, value_in(got, name)),
                    fmt::format("{}={}", name, value), where);
    }
}

Environment whole_job(std::string_view layout, HostIndex host, std::uint32_t per_host = 1,
                      std::uint32_t local_id = 0) {
    const HostSetup setup = host_of(layout, host);
    return environment_of(setup, task_of(setup, per_host, local_id));
}

Environment after(Environment present, const Environment& ours) {
    for (const auto& [name, value] : changes_to(present, ours)) {
        present.erase(name);
        if (value) {
            present[name] = *value;
        }
    }
    return present;
}

} // namespace

TEST(one_task_a_host_is_told_the_slice_and_leaves_processes_to_pytorch) {
    check_has(whole_job("v6e=8x16", 1), {{"TPU_ACCELERATOR_TYPE", "v6e-128"},
                                         {"TPU_TOPOLOGY", "8x16"},
                                         {"TPU_HOST_BOUNDS", "4,8,1"},
                                         {"TPU_TOPOLOGY_WRAP", "false,true,false"},
                                         {"TPU_WORKER_ID", "30"},
                                         {"TPU_PROCESS_ADDRESSES", ""},
                                         {"TPU_VISIBLE_CHIPS", ""},
                                         {"CLOUD_TPU_TASK_ID", ""},
                                         {"MEGASCALE_NUM_SLICES", ""}});
    check_has(whole_job("v5p=4x4x8,twisted=yes", 0),
              {{"TPU_TOPOLOGY_ALT", "true"}, {"TPU_TOPOLOGY_WRAP", "true,true,true"}});
    check_has(whole_job("v5litepod-8", 0), {{"TPU_ACCELERATOR_TYPE", "v5litepod-8"},
                                            {"TPU_CHIPS_PER_HOST_BOUNDS", "2,4,1"},
                                            {"TPU_WORKER_HOSTNAMES", "localhost"}});
}

TEST(several_tasks_divide_the_shape) {
    check_has(whole_job("v5p=2x2x2", 0, 4, 2),
              {{"TPU_CHIPS_PER_PROCESS_BOUNDS", "1,1,1"},
               {"TPU_PROCESS_BOUNDS", "2,2,2"},
               {"TPU_PROCESS_ADDRESSES", "c-s-1:8476,c-s-1:8477,c-s-1:8478,c-s-1:8479,"
                                         "c-s-0:8476,c-s-0:8477,c-s-0:8478,c-s-0:8479"},
               {"TPU_PROCESS_PORT", "8478"},
               {"CLOUD_TPU_TASK_ID", "6"},
               {"TPU_VISIBLE_CHIPS", "2"}});
    check_has(whole_job("v5p=2x2x1", 0, 2, 1), {{"TPU_CHIPS_PER_PROCESS_BOUNDS", "1,2,1"},
                                                {"TPU_PROCESS_BOUNDS", "2,1,1"},
                                                {"TPU_VISIBLE_CHIPS", "2,3"}});
}

TEST(tpu7x_leaves_ports_to_pytorch_and_keeps_a_chips_devices_together) {
    check_has(whole_job("tpu7x=2x2x2", 0),
              {{"TPU_PROCESS_ADDRESSES", ""}, {"TPU_PROCESS_PORT", ""}, {"TPU_WORKER_ID", "1"}});
    check_has(whole_job("tpu7x=2x2x2", 0, 2, 1),
              {{"TPU_PROCESS_PORT", "8472"}, {"TPU_WORKER_ID", "3"}});
    const auto host = host_of("tpu7x");
    check_contains(error_of(place_task(host, task_of(host, 8))), "devices stay in one task");
}

TEST(a_task_keeps_the_chip_that_slurm_bound_it_to) {
    const auto host = host_of("v5p");
    TaskInfo task = task_of(host, 4, 1);
    task.own_chips = {2};
    check_has(environment_of(host, task), {{"TPU_VISIBLE_CHIPS", "2"}, {"CLOUD_TPU_TASK_ID", "2"}});
}

TEST(visible_chips_are_ranks_among_the_readable_groups) {
    auto host = host_of("v5p");
    host.chip_bindings.resize(4);
    host.chip_files = {{"/dev/vfio/10"}, {"/dev/vfio/2"}, {"/dev/vfio/7"}, {"/dev/vfio/0"}};
    host = HostSetup::parse(host.text()).value();
    check_has(environment_of(host, task_of(host, 4, 0)), {{"TPU_VISIBLE_CHIPS", "3"},
                                                          {"CLOUD_TPU_TASK_ID", "3"},
                                                          {"TPU_PROCESS_PORT", "8479"},
                                                          {"TPU_RUNTIME_METRICS_PORTS", "8434"}});
    check_has(environment_of(host, task_of(host, 2, 1)),
              {{"TPU_VISIBLE_CHIPS", "0,2"},
               {"CLOUD_TPU_TASK_ID", "0"},
               {"TPU_CHIPS_PER_PROCESS_BOUNDS", "1,2,1"}});

    TaskInfo fenced = task_of(host, 4, 2);
    fenced.own_chips = {2};
    fenced.unreadable_chips = {0, 1, 3};
    check_has(environment_of(host, fenced), {{"TPU_VISIBLE_CHIPS", "0"},
                                             {"CLOUD_TPU_TASK_ID", "2"},
                                             {"TPU_RUNTIME_METRICS_PORTS", "8433"}});
}

TEST(a_chip_counts_by_its_lowest_group_or_by_its_accel_file) {
    const ChipFiles chiplets{{"/dev/vfio/4", "/dev/vfio/3"},
                             {"/dev/vfio/5", "/dev/vfio/0"},
                             {"/dev/vfio/1", "/dev/vfio/2"}};
    check_equal(join_numbers({libtpu_number(chiplets, 0), libtpu_number(chiplets, 1),
                              libtpu_number(chiplets, 2)}),
                "2,0,1");
    check_equal(libtpu_number({{"/dev/accel1"}, {"/dev/accel0"}}, 0, {1}), 1);
}

TEST(what_the_skipped_metadata_would_have_said_is_set) {
    check_has(whole_job("v5p=4x4x4,slices=2", 16),
              {{"ENABLE_ICI_RESILIENCY", "true"},
               {"TPU_NAME", "c-s-1"},
               {"TPU_RUNTIME_METRICS_PORTS", "8431,8432,8433,8434"}});
    check_has(whole_job("v4=4x4x4", 0), {{"ENABLE_ICI_RESILIENCY", "true"}});
    for (const auto* layout : {"v5p=2x4x4", "v6e=16x16", "tpu7x=4x4x4"}) {
        check_has(whole_job(layout, 0), {{"ENABLE_ICI_RESILIENCY", ""}});
    }
    check_has(whole_job("tpu7x", 0, 4, 1), {{"TPU_RUNTIME_METRICS_PORTS", "8432,8436"}});
}

TEST(the_vms_word_on_wiring_wins_for_a_step_that_has_the_slice) {
    auto host = host_of("v4=4x4x8");
    host.wiring = IciWiring::from_tpu_env(
        "ALT: 'true'\nENABLE_ICI_RESILIENCY: 'false'\nWRAP: 'true,false,true'\n");
    host = HostSetup::parse(host.text()).value();
    TaskInfo task = task_of(host);
    check_has(environment_of(host, task), {{"TPU_TOPOLOGY_ALT", "true"},
                                           {"TPU_TOPOLOGY_WRAP", "true,false,true"},
                                           {"ENABLE_ICI_RESILIENCY", "false"}});
    task.runs_alone = true;
    check_has(environment_of(host, task), {{"TPU_TOPOLOGY_ALT", "false"},
                                           {"TPU_TOPOLOGY_WRAP", "false,false,false"},
                                           {"ENABLE_ICI_RESILIENCY", ""}});

    check_equal(IciWiring::from_tpu_env("ALT: 'false'\nTPU_TOPOLOGY_ALT: True").twisted, "true");
    const auto unusable = IciWiring::from_tpu_env("ALT: ''\nSALT: 'true'\nWRAP: 'true'\n:\nALT");
    check_equal(unusable.twisted + unusable.wrap, "");
}

TEST(programs_that_share_a_host_share_no_port) {
    auto host = host_of("v5litepod-8");
    host.chip_bindings.resize(8);
    TaskInfo script{.runs_alone = true};
    std::set<std::string> ports;
    for (std::uint32_t chip = 0; chip < 8; ++chip) {
        script.step_chips = script.own_chips = {chip};
        const Environment variables = environment_of(host, script);
        ports.insert({variables.at("TPU_PROCESS_PORT"), variables.at("TPU_RUNTIME_METRICS_PORTS"),
                      std::to_string(jax_port_by_chip(host, script).value())});
    }
    check_equal(ports.size(), 24);
    check(!jax_port_by_chip(host, task_of(host)));
    check_equal(jax_port_by_step(65535, 0), 65535);
    check_equal(jax_port_by_step(65535, 1), 63022);
}

TEST(the_largest_multislice_job_gets_its_variables) {
    auto host = host_of("v5e=16x16,slices=128", 8191);
    for (Slice& slice : host.job.slices) {
        for (const HostIndex index : slice.hosts) {
            slice.addresses.push_back(fmt::format("10.128.{}.{}", index / 256, index % 256));
        }
    }
    host.workers = host.worker_order("");
    host = HostSetup::parse(host.text()).value();
    check_has(environment_of(host, task_of(host, 4, 3)), {{"MEGASCALE_NUM_SLICES", "128"},
                                                          {"MEGASCALE_SLICE_ID", "127"},
                                                          {"CLOUD_TPU_TASK_ID", "255"}});
}

TEST(part_of_a_host_is_a_slice_of_its_own_if_it_is_a_block) {
    const auto host = host_of("v6e=4x4");
    TaskInfo task = task_of(host);
    task.step_chips = task.own_chips = {2, 3};
    check_has(environment_of(host, task), {{"TPU_WORKER_HOSTNAMES", "localhost"},
                                           {"TPU_TOPOLOGY", "1x2"},
                                           {"TPU_PROCESS_BOUNDS", "1,1,1"},
                                           {"TPU_VISIBLE_CHIPS", "2,3"}});
    task.step_chips = task.own_chips = {1, 2};
    check_has(environment_of(host, task), {{"TPU_VISIBLE_CHIPS", "1,2"}, {"TPU_TOPOLOGY", ""}});
    task.step_chips = task.own_chips = {};
    check(!value_of(place_task(host, task)));
}

TEST(only_the_slices_that_a_step_has_whole_are_joined) {
    const auto host = host_of("v5p=2x2x2,slices=3", 5);
    TaskInfo task = task_of(host);
    check_has(environment_of(host, task), {{"MEGASCALE_NUM_SLICES", "3"},
                                           {"MEGASCALE_SLICE_ID", "2"},
                                           {"TPU_WORKER_HOSTNAMES", "c-s-5,c-s-4"}});
    task.tasks_on.erase("c-s-1");
    check_has(environment_of(host, task), {{"MEGASCALE_NUM_SLICES", "2"},
                                           {"MEGASCALE_SLICE_ID", "1"},
                                           {"MEGASCALE_COORDINATOR_ADDRESS", "c-s-2:8080"}});
}

TEST(the_coordinator_is_worker_0_of_slice_0) {
    auto host = host_of("v5p=2x2x2,slices=2", 2);
    host.job.first_workers = {1, 3};
    host = HostSetup::parse(host.text()).value();
    check_has(environment_of(host, task_of(host)),
              {{"MEGASCALE_COORDINATOR_ADDRESS", "c-s-1:8080"}});
}

TEST(components_are_joined_only_by_a_step_that_spans_them) {
    auto host = host_of("v5p=2x2x2");
    host.job.het = {.slices = 2, .before = 1, .first_host = "c-t-0", .first_worker = "c-t-1"};
    TaskInfo task = task_of(host);
    check_has(environment_of(host, task), {{"MEGASCALE_NUM_SLICES", ""}});
    task.tasks_on.insert({{"c-t-0", 1}, {"c-t-1", 1}});
    check_has(environment_of(host, task),
              {{"MEGASCALE_SLICE_ID", "1"}, {"MEGASCALE_COORDINATOR_ADDRESS", "c-t-1:8080"}});
    host.job.het.components = {0, 2};
    task.left_out = {2};
    check_has(environment_of(host, task), {{"MEGASCALE_NUM_SLICES", ""}});
    task.first_host = "c-s-0";
    task.leading_host = "c-t-0";
    task.jax_port = default_jax_port({{"SLURM_JOB_ID", "8"}, {"SLURM_HET_JOB_ID", "7"}});
    check_has(network_environment(host, task), {{"JAX_COORDINATOR_ADDRESS", "c-t-0:61447"}});
}

TEST(hosts_whose_names_do_not_resolve_are_listed_by_address) {
    auto host = host_of("v4=2x2x2,slices=2", 3);
    TaskInfo task = task_of(host, 2);
    task.first_host = "c-s-0";
    task.jax_port = 99;
    check(network_environment(host, task).empty());
    host.job.slices[0].addresses = {"10.0.0.9", "10.0.0.8"};
    host.job.slices[1].addresses = {"10.0.0.7", "10.0.0.6"};
    host.workers = host.worker_order("");
    check_has(environment_of(host, task),
              {{"TPU_WORKER_HOSTNAMES", "10.0.0.7,10.0.0.6"},
               {"TPU_WORKER_ID", "1"},
               {"TPU_PROCESS_ADDRESSES", "10.0.0.7:8476,10.0.0.7:8477,10.0.0.6:8476,10.0.0.6:8477"},
               {"MEGASCALE_COORDINATOR_ADDRESS", "10.0.0.9:8080"}});
    check_has(network_environment(host, task),
              {{"JAX_COORDINATOR_ADDRESS", "10.0.0.9:99"}, {address_variable, "10.0.0.6"}});
}

TEST(a_list_too_long_for_the_kernel_is_refused) {
    auto host = host_of("v5p=16x16x16");
    check(whole_job("v5p=16x16x16", 0, 4).contains("TPU_PROCESS_ADDRESSES"));
    host.job.cluster = std::string(40, 'c');
    host.name = host.name_of(host.job.slices.front(), 0);
    check(environment_of(host, task_of(host)).contains("TPU_WORKER_HOSTNAMES"));
    const auto placement = value_of(place_task(host, task_of(host, 4)));
    check_contains(error_of(tpu_environment(placement.value())), "use fewer tasks a host");
}

TEST(the_users_values_win_at_every_depth_and_inherited_ones_never) {
    auto script = after({{"TPU_TOPOLOGY_WRAP", "mine"}}, whole_job("v5p", 0, 4));
    script["TPU_TOPOLOGY"] = "changed";
    const auto step = after(script, whole_job("v5p=2x2x2", 0));
    check_has(step, {{"TPU_TOPOLOGY_WRAP", "mine"},
                     {"WRAP", "mine"},
                     {"TPU_TOPOLOGY", "changed"},
                     {"HOST_BOUNDS", "1,1,2"},
                     {"TPU_WORKER_ID", "1"},
                     {"TPU_VISIBLE_CHIPS", ""}});
    check_equal(users_value(script, "TPU_TOPOLOGY") + users_value(script, "TPU_NAME"), "changed");
    check_equal(after(step, {}),
                Environment{{"TPU_TOPOLOGY_WRAP", "mine"}, {"TPU_TOPOLOGY", "changed"}});
}

TEST(each_gpu_is_claimed_once) {
    const auto ids = [](auto... counts) {
        return value_in(gpu_environment(counts...), "JAX_LOCAL_DEVICE_IDS");
    };
    check_equal(ids(4U, 4U, 1U, 0U), "0,1,2,3");
    check_equal(ids(4U, 4U, 2U, 1U), "2,3");
    check_equal(ids(4U, 1U, 4U, 3U), "0");
    check_equal(ids(4U, 4U, 3U, 0U), "");
}

TEST(workers_follow_the_cloud_if_it_names_each_host_once) {
    const auto host = host_of("v5p=2x2x2,slices=6", 10);
    const auto order = [&](auto endpoints) { return join_numbers(host.worker_order(endpoints)); };
    check_equal(order("c-s-11,c-s-10\n"), "11,10");
    check_equal(order("x:c-s-11.c.p.internal:10.0.0.2,x:c-s-10:10.0.0.3"), "11,10");
    for (const auto* unusable : {"", "c-s-11", "c-s-11,c-s-11", "c-s-11,d-s-10", ",,:"}) {
        check_equal(order(unusable), "10,11");
    }
}

TEST(slurms_task_counts_are_read) {
    check_equal(join_numbers(parse_task_counts("4(x2),1")), "4,4,1");
    for (const auto* malformed : {"", "4(x)", "4(x2", "x", "1(x4000000000)"}) {
        check(parse_task_counts(malformed).empty(), malformed);
    }
}

TEST(launchers_are_known_by_name) {
    check(starts_mpi_ranks({"/usr/bin/orted", "-mca"}) && starts_mpi_ranks({"mpiexec.hydra"}));
    check(!starts_mpi_ranks({"python3", "mpirun"}) && !starts_mpi_ranks({}));
    check(names_a_launcher("#!/bin/sh\ncd $HOME && /usr/bin/srun train\n"));
    check(!names_a_launcher("#!/bin/sh\n  # srun train\npython train.py # with no srun\n"));
}

TEST(mpirun_is_found_in_a_shell_command_or_script_and_in_no_other_program) {
    const Folder folder;
    const std::string script = folder.write("run.sh", "#!/usr/bin/env bash\nmpirun -n 2 train\n");
    check(wraps_mpi_launcher({script}) && wraps_mpi_launcher({"bash", "-e", script}));
    check(wraps_mpi_launcher({"/bin/sh", "-c", "cd /data && mpiexec -n 2 train"}));
    check(!wraps_mpi_launcher({"bash", "-c", "train"}) && !wraps_mpi_launcher({}));
    check(!wraps_mpi_launcher({folder.write("a.sh", "#!/bin/sh\n# mpirun train\ntrain\n")}));
    check(!wraps_mpi_launcher({folder.write("a.py", "#!/usr/bin/python3\nprint('mpirun')\n")}));
}

TEST(a_prompt_is_a_shell_or_python_with_no_program) {
    check(is_prompt({"/bin/bash", "-l"}) && is_prompt({"python3"}));
    check(!is_prompt({"python3", "train.py"}) && !is_prompt({"./train.sh"}) && !is_prompt({}));
}
