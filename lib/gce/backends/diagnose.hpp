// Works out a slice's phase from what Google reports about its group or VM.
#pragma once

#include "gce/backends/managed_resource.hpp"

namespace slices::gce {

/// `slice` is in the phase that it had before; `was_filled` says whether its group has been given
/// VMs. Empty if the group's status cannot tell, and either `vms` is null or it `lacks_state`.
std::optional<Diagnosis> diagnose(const CloudSlice& slice, bool was_filled, const Group& group,
                                  const std::vector<Vm>* vms = nullptr);

/// Whether a VM that was running, and now has this status, is sure to run none of what it did.
bool has_lost_its_processes(std::string_view status);

/// Adds such hosts to those that have halted, and returns whether there were new ones.
bool note_halted(CloudSlice& slice, const std::vector<Vm>& vms);

/// Google does not promise that a list of groups shows the state of their slices.
bool lacks_state(const Group& group);

/// Why a flex-start order waits, where Google gives no reason.
Error queued_for_flex_start();

/// Whether every VM is either running or still shutting down, and some are shutting down.
bool is_shutting_down(const CloudSlice& slice, const Group& group);

/// For a slice of one VM with this status, which is empty if the VM is gone.
Diagnosis diagnose_vm(const CloudSlice& slice, const std::string& status);

/// Why a slice is broken: Google's error first, then the state of each lost VM if `vms` is given.
Error cause_of_loss(const CloudSlice& slice, const Group& group,
                    const std::vector<Vm>* vms = nullptr);

} // namespace slices::gce
