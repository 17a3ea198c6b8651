slices-switching(7)

# NAME

slices-switching - put slurm-slices into a running cluster, upgrade it, and take it out

# DESCRIPTION

Running and pending jobs are kept through each of these, if the cluster uses
select/cons_tres. Jobs run on while the daemons restart. A change of SelectType
needs a restart: *scontrol reconfigure* is not enough.

# IN

. Install the packages on the controller, the compute nodes and the login nodes.
  That alone changes nothing.
. Write *slices.conf*(5) beside slurm.conf.
. Read *sslice config --diff*, then run *sslice config --merge* and *sslice check*.
. Stop slurmctld. Copy slurm.conf, gres.conf, plugstack.conf and the two
  slurm-slices files to the nodes, unless they are configless.
. Restart *every* slurmd, and start slurmctld. A slurmd that is left running
  fails the jobs that it is given.
. Start *sliced*(8) on each controller's host.

The site's JobSubmitPlugins, GresTypes, PrologFlags and other lists are kept,
with our items added. Its ResumeProgram and SuspendProgram are run by ours, with
the nodes that are not ours. Its topology.conf goes on serving those nodes; see
*slices-plugins*(8).

# UPGRADING

Install the new packages, and restart slurmctld and sliced, in either order.
If their protocols differ meanwhile, no slice is made or deleted. Restart slurmd on the site's
own nodes. VMs have what their image has, so make a new image and name it in
slices.conf: it applies to new slices.

Our packages are built for one release of Slurm, and are upgraded together with
it.

# OUT

. Run *sslice pause --all* and wait for the slices to go, or run *sslice
  teardown*. Cancel the jobs that still wait for our partitions.
. Stop sliced and slurmctld, run *sslice config --undo*, and copy the files to
  the nodes.
. Restart every slurmd, and start slurmctld.
. When slurmctld has saved its state anew, within five minutes or as it stops,
  run *sslice config --undo* once more, and remove the packages.

Up to Slurm 24.11, saved jobs name the select plugin that they were given, and
slurmctld cannot read them without it. That is why the first *--undo* leaves our
folder on PluginDir, and why the packages refuse to be removed too soon.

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
