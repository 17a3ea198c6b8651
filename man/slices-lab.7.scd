slices-lab(7)

# NAME

slices-lab - a private Slurm cluster and an emulated cloud, on one machine

# SYNOPSIS

*contrib/lab/lab run* [_OPTION_]... *--* _COMMAND_...

Inside the lab:

*lab cloud* _SUBCOMMAND_...++
*lab kill*|*start* *sliced*|*slurmctld*++
*lab log* *sliced*|*slurmctld*|_VM_++
*lab exec* _VM_ *--* _COMMAND_...

# DESCRIPTION

*lab run* starts a cluster named _lab_, runs _COMMAND_ on its first login VM in
the current folder, and ends the cluster. The cluster is the machine's own
munged, slurmctld and slurmd, with the plugins and *sliced*(8) from the build
folder. The cloud is an emulator that sliced reaches over HTTP, as it would
reach Google. There are no real TPUs, and nothing leaves the machine.

_COMMAND_ starts once the login VM, the ordinary nodes and all static slices are
up. It keeps its standard streams, its terminal and its exit status, and has
Slurm's commands, *sslice*(1) and *lab* on its PATH. The lab prints nothing
unless something fails. Then it says what, and shows the end of the log.

The lab has its own network, mounts, processes and host names, so several can
run at once, beside a real Slurm. Nothing of it remains when *lab run* ends,
even by SIGKILL.

# OPTIONS

*--config* _SLICES_CONF_
	The cluster's *slices.conf*(5). The default, contrib/lab/slices.conf, has
	small dynamic node sets of v5p, v6e and tpu7x. The lab works on a copy of
	the file, and of the files that it names.

*--boot-delay* _SECONDS_
	How long the cloud takes to boot a VM. The default is 0.

*--ordinary-nodes* _N_
	Adds nodes plain-0 and up, of 4 CPUs each, in the default partition _plain_.
	They are always up, and slurm-slices does not manage them. The default is 0,
	or 1 with *--stock*.

*--gpu-nodes* _TYPE_:_COUNT_,...
	Adds ordinary nodes plain-gpu-0 and up, of 8 CPUs each, in the partition
	_plain-gpu_. With a100:4,t4:1 the first has four GPUs of type a100, and the
	second one of type t4.

*--slurm-conf* _FILE_
	More lines for slurm.conf. A key in _FILE_ replaces the same key from the
	lab or from *sslice config*, but a list such as SchedulerParameters keeps the
	items that slurm-slices needs. Nodes and partitions are added.

*--topology-conf* _FILE_
	A topology.conf for the ordinary nodes.

*--stock*
	Slurm alone, with select/cons_tres, as a baseline for comparisons. It needs
	no build.

*--build* _DIR_
	The build to run. The default is $SLICES_BUILD, or else build/.

*--discovery* _DIR_
	Checks every request and reply against Google's discovery documents in
	_DIR_. A violation is printed at the end, and fails the run. The default is
	$SLICES_DISCOVERY.

*--logs* _DIR_
	Writes the logs to _DIR_, where they stay. Other users may enter _DIR_.

# INSIDE THE LAB

*lab cloud* _SUBCOMMAND_...
	Lists what the cloud holds (*list*), counts its calls (*stats*), breaks a VM
	(*fault*) or empties a zone (*stockout*). *lab cloud --help* has them all.

*lab kill* _DAEMON_
	Sends SIGKILL to sliced or slurmctld, and waits for it to end.

*lab start* _DAEMON_
	Starts it again. Returns when slurmctld answers, or sliced has logged a
	line.

*lab log* _NAME_
	Prints the log of a daemon, or of the slurmd of every VM that has had that
	name.

*lab exec* _VM_ *--* _COMMAND_...
	Runs a command on a VM, as root, with the caller's standard streams.

$SLURM_CONF names slurm.conf, and slices.conf lies beside it. Root on the login
VM can edit both, and then run *scontrol reconfigure*. Scheduling parameters are
Slurm's defaults, but for those that *sslice config* writes.

# VMS

A VM has its own host name, address, processes, /run and /dev, and the PCI
devices and device files of its machine type. It shares all other files with the
machine, /tmp and the current folder among them, and it sees the machine's real
CPUs and memory. Its name resolves for as long as it is up.

A VM that is a Slurm node runs slurmd with an empty spool, and has no
slices.conf. Halting a VM cuts its link and then kills all that runs on it. That
includes _COMMAND_, if the VM is the first login VM.

Slurm tracks processes with proctrack/linuxproc, and uses no cgroups.

# REQUIREMENTS

*contrib/setup* installs the packages and makes the build.

Root needs the right to make namespaces, which in a container means
CAP_SYS_ADMIN and CAP_NET_ADMIN. A chroot must be a mount point.

An ordinary user needs 65536 subordinate ids in /etc/subuid and /etc/subgid,
which Debian gives to each new account. That user is root inside the lab.

The current folder, and the files named in options, cannot be in /run or /dev.

# ENVIRONMENT

Proxy variables, and those that begin with SLURM\_, SBATCH\_, SALLOC\_, SRUN\_,
CLOUDSDK\_, GCE\_ or GOOGLE\_, do not enter the lab. It sets SLURM_CONF,
GCE_METADATA_HOST, and CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE, \_TPU and
\_SECRETMANAGER. CLOUDSDK_CONFIG names an empty folder, so that the machine's
own gcloud credentials are not found.

# EXIT STATUS

That of _COMMAND_, or 128 plus the number of the signal that ended it. 1 if the
lab could not start, or if _COMMAND_ succeeded despite a schema violation. 2 for
wrong usage. 126 or 127 if _COMMAND_ could not be run or found.

# EXAMPLES

Run a command on each host of a slice:

```
contrib/lab/lab run -- srun --layout=v5p=2x2x4 hostname
```

Watch a slice being made:

```
contrib/lab/lab run --boot-delay 10 -- bash
sbatch --layout=v6e=4x4 --wrap 'srun hostname'
watch sslice status
```

# SEE ALSO

*sslice*(1), *slices.conf*(5), *sliced*(8)
