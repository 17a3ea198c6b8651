#include "base/text.hpp"

#include "gres/node_config.hpp"

namespace slices {
namespace {

constexpr const char* gres_name = "tpu";

int is_tpu_record(void* record, void* /*key*/) {
    return xstrcmp(static_cast<gres_slurmd_conf_t*>(record)->name, gres_name) == 0;
}

/// The cores near a chip, widened to whole sockets as Slurm requires. Its sockets are those that
/// slurmd registers, which under config_overrides need not be the machine's.
std::string core_range(const Chip& chip, const Inventory& host) {
    const uint32_t first_socket = chip.near.cores.front() * conf->sockets / host.cores;
    const uint32_t last_socket = ((chip.near.cores.back() + 1) * conf->sockets - 1) / host.cores;
    return fmt::format("{}-{}", first_socket * conf->cores, (last_socket + 1) * conf->cores - 1);
}

bitstr_t* cpu_bitmap(const Chip& chip, uint32_t cpus) {
    bitstr_t* bitmap = bit_alloc(cpus);
    for (const uint32_t cpu : chip.near.cpus) {
        if (cpu < cpus) {
            bit_set(bitmap, cpu);
        }
    }
    return bitmap;
}

} // namespace

ConfiguredChips configured_chips(SlurmList records) {
    ConfiguredChips configured;
    auto* cursor = list_iterator_create(records);
    while (auto* record = static_cast<gres_slurmd_conf_t*>(list_next(cursor))) {
        if (is_tpu_record(record, nullptr)) {
            configured.count += static_cast<uint32_t>(record->count);
            configured.type = record->type_name ? record->type_name : "";
            configured.has_file |= record->file != nullptr;
        }
    }
    list_iterator_destroy(cursor);
    return configured;
}

Result<Inventory> verified_host(const ConfiguredChips& configured) {
    const TpuFamily* family = find_tpu_family(configured.type);
    if (!family) {
        return refuse("the type \"{}\" is no TPU family; give the node Gres=tpu:FAMILY:{}",
                      configured.type, configured.count);
    }
    auto host = inspect_host();
    if (!host) {
        return host;
    }
    if (const auto checked = check_chips(*host, *family, configured.count); !checked) {
        return pass_on(checked);
    }
    return host;
}

void record_chips(SlurmList records, const Inventory& host, const std::string& type,
                  uint32_t cpus) {
    list_delete_all(records, is_tpu_record, nullptr);
    for (const Chip& chip : host.chips) {
        const uint32_t several_files = chip.device_files.size() > 1 ? GRES_CONF_HAS_MULT : 0;
        auto* record = static_cast<gres_slurmd_conf_t*>(xmalloc(sizeof(gres_slurmd_conf_t)));
        *record = {
            .config_flags = static_cast<uint32_t>(GRES_CONF_HAS_FILE | GRES_CONF_HAS_TYPE |
                                                  several_files | gres_bind_by_host_index),
            .count = 1,
            .cpu_cnt = cpus,
            .cpus = xstrdup(core_range(chip, host).c_str()),
            .cpus_bitmap = cpu_bitmap(chip, cpus),
            .file = xstrdup(join(chip.device_files, ",").c_str()),
            .name = xstrdup(gres_name),
            .type_name = xstrdup(type.c_str()),
            .unique_id = xstrdup(chip.slot.c_str()),
        };
        record->plugin_id = gres_build_id(record->name);
        list_append(records, record);
    }
}

} // namespace slices
