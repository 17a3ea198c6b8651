#include "spank/agent_message.hpp"

#include "state/warning.hpp"

#include "slurm/slurm.hpp"

extern "C" {
#include <src/common/slurm_protocol_api.h>
}

namespace slices {

// slurm_forward_data would load the topology plugin, which on 24.11 kills a program that has only
// libslurm's exports.
void tell_agent(std::string host, std::uint32_t job, std::string text) {
    std::string socket = agent_socket(job);
    forward_data_msg_t data{};
    data.address = socket.data();
    data.len = static_cast<std::uint32_t>(text.size());
    data.data = text.data();
    slurm_msg_t message;
    slurm_msg_t_init(&message);
    slurm_msg_set_r_uid(&message, slurm_conf.slurmd_user_id);
    message.msg_type = REQUEST_FORWARD_DATA;
    message.data = &data;
    if (int status = 0; slurm_conf_get_addr(host.data(), &message.address, 0) == SLURM_SUCCESS) {
        slurm_send_recv_rc_msg_only_one(&message, &status, 0);
    }
}

} // namespace slices
