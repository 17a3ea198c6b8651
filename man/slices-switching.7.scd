slices-switching(7)

# NAME

slices-switching - put slurm-slices into a running cluster, upgrade it, and take it out

# DESCRIPTION

Running and pending jobs are kept through each of these, if the cluster uses
select/cons_tres. Jobs run on while the daemons restart. A change of SelectType
needs a restart: *scontrol reconfigure* is not enough.

# THE RESTART

Both ways, in and out, use these steps. Finish them within *SlurmdTimeout*.

. Stop slurmctld, on a backup controller too, and *every* slurmd and sackd. A
  slurmd that is left running fails the jobs that it is given.
. Copy each file that *sslice config* says it wrote to the backup controller,
  and to every compute and login node that is not configless. Where a node has a
  gres.conf of its own, leave that one.
. Start slurmctld, and then the others.

# IN

. Install the packages on the controllers, the compute nodes and the login
  nodes. That alone changes nothing.
. Write *slices.conf*(5) beside slurm.conf, on each controller.
. Read *sslice config --diff*, then run *sslice config --merge* and *sslice check*.
. Restart, as above.
. Start *sliced*(8) on each controller's host.

## What changes for the whole cluster

The site's ResumeProgram and SuspendProgram are run by ours, with the nodes that
are not ours. Its topology.conf goes on serving those nodes; see
*slices-plugins*(8). PluginDir, JobSubmitPlugins and GresTypes are kept, with our
items added, and so are these lists:

*PrologFlags=Alloc*
	Every job's Prolog runs as the job gets its nodes, not at its first step.

*SlurmctldParameters=enable_configless*
	New VMs fetch Slurm's files from the controller.

*LaunchParameters=enable_nss_slurm*
	A job's user and groups are sent with it.

*SlurmctldParameters=cloud_reg_addrs*, *CommunicationParameters=NoAddrCache*
	Before Slurm 23.11. A cloud node's address changes with each VM.

*PrivateData=cloud*
	Before Slurm 23.02. Despite its name, it shows the nodes that have no VM.

These are set only if the site has no value of its own:

*SelectTypeParameters=CR_Core_Memory*
	Jobs that share a node get cores and memory of their own.

*InactiveLimit=120*
	Any srun or salloc that does not answer for two minutes loses its job. One
	that has died with its login node would otherwise keep its slice.

*ResumeTimeout=13000*
	srun and salloc wait about five times this for their nodes. If the site has
	nodes that must boot sooner, set it on their partitions.

*SuspendTime=INFINITE*
	Our partitions turn power saving on, and this spares the other nodes.

*TreeWidth=65533*
	Messages go straight to each node. Before Slurm 23.11, a cloud node cannot
	pass them on.

## What to look at first

A new VM has the controller's slurm.conf, so its image needs whatever that names:
the folder above SlurmdSpoolDir, the site's Prolog, Epilog and SPANK plugins, and
any file that is included with a / in its name, since Slurm does not send those.
A partition with *Nodes=ALL* takes in our nodes. *sslice check* warns of the last
two.

Nodes and VMs are named for the ClusterName, with a hyphen for each underscore or
dot. It must begin with a letter, and clusters that share a project must differ
in that spelling.

# UPGRADING

Install the new packages, and restart slurmctld and sliced, in either order. If
their protocols differ meanwhile, no slice is made or deleted. Restart slurmd on
the site's own nodes. VMs have what their image has, so make a new image and
name it in slices.conf: it applies to new slices.

Our packages are built for one release of Slurm, and are upgraded together with
it.

# OUT

. Run *sslice pause --all* and wait for the slices to go, or run *sslice
  teardown*. Cancel the jobs that still wait for our partitions, and stop sliced.
. Run *sslice config --undo*, and restart as above.
. Wait until slurmctld has saved its state anew, which takes five minutes at most.
. Run *sslice config --undo* once more, and restart again.
. Remove the packages.

Up to Slurm 24.11, saved jobs name the select plugin that they were given, and
slurmctld cannot read them without it. That is why the first *--undo* leaves our
folder on PluginDir, and why the packages refuse to be removed too soon. No
daemon or command starts while PluginDir names a missing folder, so every machine
needs the files of the second *--undo* before its packages go.

# ACCOUNTING

With slurmdbd, *sslice config* makes *gres/tpu*, and each type such as
*gres/tpu:v5p*, a trackable resource. GPUs likewise. So this limits a user to 64
chips at once:

```
sacctmgr modify user NAME set GrpTRES=gres/tpu=64
```

Fair share counts CPUs unless the node set says otherwise, as with
*TRESBillingWeights=gres/tpu=1*. A job's layout, slices and kind of capacity are
in its AdminComment, which *sacct -o JobID,AdminComment%80* shows.

# SEE ALSO

*sslice*(1), *slices-plugins*(8), *slices*(7)
