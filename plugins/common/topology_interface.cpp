#include "common/stock_plugin.hpp"

#include "common/topology_interface.hpp"

#if SLICES_SLURM_AT_LEAST(24, 11)
extern "C" {
#include <src/interfaces/topology.h>
}
#endif

using namespace slices;
namespace ours = slices::topology;

SLICES_PLUGIN("topology/slices", "The hosts of TPU slices, beside the site's own topology");

namespace {

StockPlugin flat;
StockPlugin site;

int node_address(int (*stock)(char*, char**, char**), char* node, char** address, char** pattern) {
    const auto found = guarded("get_node_addr", std::optional<ours::Address>(),
                               [&] { return ours::address_of(node); });
    if (!found) {
        return stock(node, address, pattern);
    }
    assign(*address, found->address);
    assign(*pattern, found->pattern);
    return SLURM_SUCCESS;
}

} // namespace

#define STOCK(name) SLICES_STOCK(site, name)

SLICES_EXPORT int init() {
    return guarded("init", SLURM_ERROR, [] {
        const std::string plain = SLICES_SLURM_AT_LEAST(24, 11) ? "default" : "none";
        const ours::Base base = ours::site_base();
        const std::string own = base == ours::Base::flat   ? plain
                                : base == ours::Base::tree ? "tree"
                                                           : "block";
        return flat.open("topology_" + plain + ".so") && site.open("topology_" + own + ".so")
                   ? SLURM_SUCCESS
                   : SLURM_ERROR;
    });
}

SLICES_EXPORT int fini() {
    site.stop();
    return SLURM_SUCCESS;
}

#if !SLICES_SLURM_AT_LEAST(24, 11)

// scontrol would show slices if they were in the table of switches, but an entry there moves every
// job to tree placement.

SLICES_EXPORT int topo_build_config() {
    return STOCK(topo_build_config)();
}

SLICES_EXPORT bool topo_generate_node_ranking() {
    return STOCK(topo_generate_node_ranking)();
}

SLICES_EXPORT int topo_get_node_addr(char* node, char** address, char** pattern) {
    return node_address(STOCK(topo_get_node_addr), node, address, pattern);
}

#else

SLICES_EXPORT const uint32_t plugin_id = 199;

// Programs that link libslurm have these under no other names.
extern "C" decltype(packmem) slurm_packmem;
extern "C" decltype(unpackstr_xmalloc) slurm_unpackstr_xmalloc;

namespace {

/// What `scontrol show topology` is sent.
struct Report {
    std::string slices;
    void* stock = nullptr;
};

} // namespace

SLICES_EXPORT int topology_p_build_config() {
    return STOCK(topology_p_build_config)();
}

SLICES_EXPORT int topology_p_eval_nodes(topology_eval_t* evaluation) {
    static auto* const for_ours = SLICES_STOCK(flat, topology_p_eval_nodes);
    static auto* const for_others = STOCK(topology_p_eval_nodes);
    // The site's switches know nothing of our hosts.
    return (for_ours != for_others && ours::are_ours(evaluation->node_map) ? for_ours : for_others)(
        evaluation);
}

SLICES_EXPORT int topology_p_whole_topo(bitstr_t* nodes) {
    static auto* const stock = STOCK(topology_p_whole_topo);
    return stock(nodes);
}

SLICES_EXPORT bitstr_t* topology_p_get_bitmap(char* name) {
    return STOCK(topology_p_get_bitmap)(name);
}

SLICES_EXPORT bool topology_p_generate_node_ranking() {
    return STOCK(topology_p_generate_node_ranking)();
}

SLICES_EXPORT uint32_t topology_p_get_fragmentation(bitstr_t* nodes) {
    static auto* const stock = STOCK(topology_p_get_fragmentation);
    return stock(nodes);
}

SLICES_EXPORT int topology_p_get_node_addr(char* node, char** address, char** pattern) {
    return node_address(STOCK(topology_p_get_node_addr), node, address, pattern);
}

SLICES_EXPORT int topology_p_split_hostlist(hostlist_t* hosts, hostlist_t*** branches, int* count,
                                            uint16_t width) {
    static auto* const stock = STOCK(topology_p_split_hostlist);
    return guarded("split_hostlist", SLURM_ERROR, [&] {
        if (!running_in_slurmctld()) {
            return stock(hosts, branches, count, width);
        }
        std::vector<std::string> others = take_names(hosts);
        const auto slices = ours::take_slices(others);
        for (const std::string& name : others) {
            hostlist_push_host(hosts, name.c_str());
        }
        *branches = nullptr;
        *count = 0;
        int depth = others.empty() ? 0 : stock(hosts, branches, count, width);
        for (const auto& names : slices) {
            xrecalloc(*branches, static_cast<std::size_t>(*count) + 1, sizeof(hostlist_t*));
            hostlist_t* branch = (*branches)[(*count)++] = hostlist_create(nullptr);
            for (const std::string& name : names) {
                hostlist_push_host(branch, name.c_str());
            }
            // The first host passes the message on to the others, `width` at a time.
            int levels = 1;
            for (std::size_t reached = 1; reached < names.size(); ++levels) {
                reached = reached * width + 1;
            }
            depth = std::max(depth, levels);
        }
        return depth;
    });
}

SLICES_EXPORT int topology_p_get(topology_data_t what, void* data) {
    static auto* const stock = STOCK(topology_p_get);
    if (what != TOPO_DATA_TOPOLOGY_PTR) {
        return stock(what, data);
    }
    return guarded("get", SLURM_ERROR, [&] {
        auto report = std::make_unique<Report>(Report{ours::describe_slices()});
        auto*& wrapped = *static_cast<dynamic_plugin_data_t**>(data);
        wrapped = nullptr;
        const int result = stock(what, data);
        if (wrapped == nullptr) {
            wrapped = static_cast<dynamic_plugin_data_t*>(xmalloc(sizeof *wrapped));
        }
        report->stock = wrapped->data;
        *wrapped = {report.release(), plugin_id};
        return result;
    });
}

SLICES_EXPORT int topology_p_topology_free(void* data) {
    const std::unique_ptr<Report> report(static_cast<Report*>(data));
    return report->stock != nullptr ? STOCK(topology_p_topology_free)(report->stock)
                                    : SLURM_SUCCESS;
}

SLICES_EXPORT int topology_p_topology_pack(void* data, buf_t* buffer, uint16_t version) {
    Report& report = *static_cast<Report*>(data);
    slurm_packmem(report.slices.data(), static_cast<uint32_t>(report.slices.size() + 1), buffer);
    return STOCK(topology_p_topology_pack)(report.stock, buffer, version);
}

SLICES_EXPORT int topology_p_topology_unpack(void** data, buf_t* buffer, uint16_t version) {
    return guarded("topology_unpack", SLURM_ERROR, [&] {
        char* text = nullptr;
        uint32_t size = 0;
        if (slurm_unpackstr_xmalloc(&text, &size, buffer) != SLURM_SUCCESS) {
            return SLURM_ERROR;
        }
        auto* report = new Report{std::string(text_of(text))};
        xfree(text);
        *data = report;
        return STOCK(topology_p_topology_unpack)(&report->stock, buffer, version);
    });
}

SLICES_EXPORT int topology_p_topology_print(void* data, char* name, char** out) {
    return guarded("topology_print", SLURM_ERROR, [&] {
        const Report& report = *static_cast<Report*>(data);
        const std::string slices = ours::lines_about(report.slices, name);
        *out = nullptr;
        // The stock plugins complain of a name that they do not know.
        const int result = name == nullptr || slices.empty()
                               ? STOCK(topology_p_topology_print)(report.stock, name, out)
                               : SLURM_SUCCESS;
        assign(*out, std::string(text_of(*out)).append(slices));
        return result;
    });
}

#endif
