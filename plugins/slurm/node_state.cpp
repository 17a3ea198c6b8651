#include "slurm/node_state.hpp"

#include "slurm/workarounds/unloaded_select_plugin.hpp"

namespace slices {
namespace {

/// Whether the node is drained already, in which case we must not replace its reason.
bool is_drained(std::string& node) {
    node_info_msg_t* reply = nullptr;
    if (!slurm::prepare_to_read_nodes() ||
        slurm_load_node_single(&reply, node.data(), SHOW_ALL) != SLURM_SUCCESS) {
        return false;
    }
    const bool drained = reply->record_count > 0 && IS_NODE_DRAIN(reply->node_array);
    slurm_free_node_info_msg(reply);
    return drained;
}

Result<> set_node_state(std::string node, uint32_t state, std::string reason) {
    update_node_msg_t update;
    slurm_init_update_node_msg(&update);
    update.node_names = node.data();
    update.node_state = state;
    update.reason = is_drained(node) ? nullptr : reason.data();
    if (slurm_update_node(&update) != SLURM_SUCCESS) {
        return fail(ErrorKind::transient, "{}cannot have {} taken out of service: {}",
                    host_fault_prefix, node, slurm_strerror(errno));
    }
    return {};
}

} // namespace

Result<> set_node_down(std::string node, std::string reason) {
    return set_node_state(std::move(node), NODE_STATE_DOWN, std::move(reason));
}

Result<> drain_node(std::string node, std::string reason) {
    return set_node_state(std::move(node), NODE_STATE_DRAIN, std::move(reason));
}

} // namespace slices
