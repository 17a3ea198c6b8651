slices.conf(5)

# NAME

slices.conf - the TPU slices and login nodes of a Slurm cluster

# DESCRIPTION

*slices.conf* says which accelerators a cluster may use, and how their VMs are
made. It lies beside *slurm.conf*, and only the controller's host needs it.

*sslice config* turns it into the lines that *slurm.conf* needs. *sslice check*
finds mistakes in it, and tells whether *slurm.conf* still agrees with it. A
file with any mistake is refused whole, with a line for each:

```
slices.conf:3: Hosts=6: a static set holds whole slices, so Hosts must be a
multiple of the 4 hosts of v5p=2x2x4; try Hosts=4 or Hosts=8
```

# SYNTAX

The syntax is that of *slurm.conf*(5).

- A setting is _Key_=_Value_. Blanks separate settings, and may stand around the
  = and around the commas of a list. Double quotes enclose a value with blanks.
- Letter case does not matter in keys, or in values chosen from a fixed list.
- *#* starts a comment, even inside quotes. *\\#* is the character itself.
- A line that ends in *\\* continues on the next.
- *Include* _file_, on a line of its own, reads that file at this point. A
  relative path starts from the folder of the file that names it.

A line with *NodeSet* or *LoginSet* describes one set. Every other line is
global, and holds for the whole file wherever it stands.

The file is UTF-8 or ASCII. A byte-order mark, and any kind of line end, are
accepted. These are refused as ambiguous: a key given twice for one set or twice
globally, two sets of one name, a file that includes itself, and a global VM
setting that is indented under a set as though it continued that line.

A _time_ is written as Slurm writes time limits: _minutes_,
_minutes_:_seconds_, _hours_:_minutes_:_seconds_, _days_-_hours_,
_days_-_hours_:_minutes_ or _days_-_hours_:_minutes_:_seconds_. So *10* and
*10:00* are both ten minutes, and *2-0* is two days. *INFINITE* means no limit.

# GLOBAL KEYS

*Project*=_id_
	The Google Cloud project in which VMs are made. Required.

*MaxSliceHosts*=_number_
	The most hosts in one slice. Compute Engine allows an instance group 1,000
	VMs unless Google raises the limit. Default: *1000*.

*RegisterTimeout*=_time_
	How long the hosts of a slice have to register with Slurm once its VMs run.
	Neither zero nor INFINITE. Default: *10:00*.

*OrphanGrace*=_time_
	How long a slice that this cluster made, but that Slurm does not know, may
	live. Neither zero nor INFINITE. Default: *2:00*.

*TemplateRetention*=_time_
	How long an unused instance template or workload policy is kept for the
	next slice. Default: *1:00:00*.

*LoginSeries*=_series_,...
	The machine series that login nodes may have besides N2, such as *n4,e2*.
	Default: *n2*.

# VM KEYS

These may be global, or stand on a *NodeSet* or *LoginSet* line. A set's own
value replaces the global one, but for *Labels*, which add up.

*Image*=_name_|_path_
	The boot image, such as *projects/my-project/global/images/family/slurm*.
	By default, a TPU set has Google's image for its family, and any other set
	has Debian 12. Those hold no Slurm, so either name an image that does, or
	install it with *StartupScript*.

*DiskSize*=_gigabytes_
	The size of the boot disk, from 10 to 65536. Its type follows from the
	machine type. Default: *100*.

*Network*=_name_|_path_
	The VPC network. Each TPU set must share its network with a login set.
	Default: *default*.

*Subnetwork*=_name_|_path_
	The subnetwork. If a path names its region, the set's zones must be in that
	region. By default, Compute Engine chooses.

*ServiceAccount*=_address_
	The service account that the VMs act as. By default, none is named.

*StartupScript*=_file_
	A script of at most 256 KiB that each VM runs as root when it boots. It is
	read along with *slices.conf*, and a relative path is taken as for
	*Include*. By default, there is none.

*Labels*=_name_=_value_,...
	Up to 56 labels for the VMs, in lower case. Names that start with
	*slurm-slices* are taken. By default, there are none.

# LOGIN SETS

A cluster with a TPU set needs at least one login set. Its VMs are named
_cluster_-_name_-0 and up.

*LoginSet*=_name_
	Up to 50 lower-case letters, digits and hyphens, with a letter first and no
	hyphen last. A VM's whole name may have 63 characters. Required.

*Count*=_number_
	How many VMs the set has. Default: *1*.

*MachineType*=_type_
	In a cluster with a TPU set, it must be of the N2 series or one in
	*LoginSeries*. Default: *n2-standard-4*.

*Zones*=_zone_,...
	Where the VMs may be made. Required.

# NODE SETS

A node set is a Slurm partition of the same name. Its nodes and their VMs are
named _cluster_-_name_-0 and up.

*NodeSet*=_name_
	As for *LoginSet*, but not *default*. Required.

*Type*=_family_|_gpus_
	A TPU family by any of its names, such as *v5p* or *v5litepod*, or the GPUs
	of one VM, such as *a100x4*. *sslice list* shows them all. Sets of GPUs, and
	of v3, v4 and v5e, are described to Slurm, but this version cannot provision
	them. Required.

*Mode*=*static*|*dynamic*
	A static set has slices of one *Topology* on consecutive nodes. They are
	always up, and made again when lost. A dynamic set makes a slice in the
	shape that a job asks for. Default: *dynamic*.

*Topology*=_shape_
	The shape of a static TPU set's slices, such as *2x2x4*, where it is
	required. On a dynamic set, the shape for a job that names only the family.
	It must fit both *Hosts* and *MaxSliceHosts*. By default, there is none.

*Hosts*=_number_
	How many nodes the set has. On a static TPU set, a multiple of the hosts in
	one slice. Required.

*MachineType*=_type_
	Chooses among the machine types of *Type*, such as *ct6e-standard-1t* or
	*ct6e-standard-8t* for hosts of one chip or eight. By default, the usual one
	for *Topology*; with no *Topology*, the family's 4-chip host; for GPUs, the
	smallest that holds them.

*Zones*=_zone_,...
	The zones to try, in order of preference. A TPU set cannot use an AI zone,
	such as *us-central1-ai1a*. Required.

*Capacity*=_kind_,...
	The kinds of capacity to try, in order of preference: *on-demand*, *spot*,
	*reservation* or *flex-start*. Default: *on-demand*.

*Reservation*=_name_|_path_
	The Compute Engine reservation to use. Required if *Capacity* lists
	*reservation*, and refused if it does not.

*CapacityWait*=_time_
	How long each zone and kind of capacity is tried. Default: *5:00*.

*KeepWarm*=_time_
	How long an idle slice of a dynamic set is kept for the next job.
	Default: *5:00*.

*ReuseAcrossUsers*=*yes*|*no*
	Whether a warm slice may serve another user than its last. Default: *yes*.

# PARTITION KEYS

These stand on a *NodeSet* line and are copied to its partition.
*slurm.conf*(5) describes them in full, and Slurm's default holds for each that
is left out. A _number_ is at most 65533.

*AllowAccounts*=_account_,...
	The only accounts that may use the partition.

*AllowGroups*=_group_,...
	The only Unix groups that may use it.

*AllowQos*=_qos_,...
	The only qualities of service that may use it.

*Default*=*yes*|*no*
	Whether it takes the jobs that name no partition. At most one set may.

*DefaultTime*=_time_
	The time limit of a job that gives none. At most *MaxTime*.

*DenyAccounts*=_account_,...
	Accounts that may not use it. Not together with *AllowAccounts*.

*DenyQos*=_qos_,...
	Qualities of service that may not use it. Not together with *AllowQos*.

*DisableRootJobs*=*yes*|*no*
	Whether root's jobs are refused.

*GraceTime*=_number_
	The seconds that a job may run on once it is chosen for preemption.

*Hidden*=*yes*|*no*
	Whether Slurm's commands leave it out unless asked.

*MaxNodes*=_number_|*UNLIMITED*
	The most nodes in one job.

*MaxTime*=_time_
	The longest time limit of a job.

*MinNodes*=_number_
	The fewest nodes in one job.

*OverTimeLimit*=_number_|*UNLIMITED*
	The minutes that a job may run past its time limit.

*PreemptMode*=*off*|*cancel*|*requeue*
	What becomes of a preempted job. It cannot be suspended, because a stopped
	process keeps its chips open.

*PriorityJobFactor*=_number_
	The partition's weight in the priority of its jobs.

*PriorityTier*=_number_
	Jobs of a higher tier are scheduled first, and may preempt.

*QOS*=_qos_
	The quality of service whose limits hold for the partition.

*ReqResv*=*yes*|*no*
	Whether a job must name a Slurm reservation.

*RootOnly*=*yes*|*no*
	Whether only root may submit to it.

*State*=*up*|*down*|*drain*|*inactive*
	Whether it takes jobs, and whether it starts them.

*TRESBillingWeights*=_tres_=_weight_,...
	What a job is charged for each resource, such as *CPU=0.1,GRES/tpu=10*.

# LIMITS

*slices.conf* and the files that it includes must be regular files, of 1 MiB in
all. There may be 1,000 includes, nested 16 deep; 1,000 sets; and 65,536 nodes.
A report stops after 100 mistakes.

# EXAMPLE

Two v5p slices that are always up, and a pool of v6e hosts that prefers Spot:

```
Project=my-project
LoginSet=login Zones=us-east5-a
NodeSet=p32 Type=v5p Mode=static Topology=2x2x4 Hosts=8 \\
    Zones=us-east5-a Capacity=reservation Reservation=my-res
NodeSet=e Type=v6e Hosts=64 Zones=us-east5-a,us-east5-b \\
    Capacity=spot,on-demand KeepWarm=10:00 MaxTime=2-0
```

# FILES

_/etc/slurm/slices.conf_
	The usual place. If *SLURM_CONF* is set, the file beside the one it names.

_slurm-slices.conf_, _slurm-slices.gres.conf_, _slurm-slices.plugstack.conf_
	Written by *sslice config --output*, for *slurm.conf*, *gres.conf* and
	*plugstack.conf* to include. Slurm takes the last value of a key, so
	*Include slurm-slices.conf* belongs at the end of *slurm.conf*.

# SEE ALSO

*sslice*(1), *sliced*(8), *slurm.conf*(5)
