#include "boot/metadata.hpp"

#include "unit.hpp"

using namespace slices;
using namespace unit;

TEST(a_setting_stays_one_word_whatever_it_holds) {
    const VmSettings vm{.mounts = {{.source = "nas:/a b", .target = "/c\nrole \\login"}}};
    check_contains(boot_metadata("lab", vm, VmRole::node).at("slices-boot"),
                   "\nmount nfs nas:/a\\x20b /c\\x0arole\\x20\\x5clogin\n");
}

TEST(a_worker_without_a_node_keeps_its_place) {
    check_contains(boot_metadata("lab", {}, VmRole::node, {"a", "", "c"}).at("slices-boot"),
                   "\nworker a\nworker\nworker c\n");
}

TEST(the_sites_script_travels_beside_ours) {
    const auto metadata = boot_metadata("lab", {.startup_script = "echo hi"}, VmRole::login);
    check_equal(metadata.at("slices-site-script"), "echo hi");
    check_contains(metadata.at("startup-script"), "systemctl start slices-boot.service");
}
