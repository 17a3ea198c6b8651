slices(7)

# NAME

slices - TPU slices and GPU VMs for Slurm, from an empty project to a first job

# DESCRIPTION

slurm-slices lets a user of stock Slurm ask for hardware by its shape:

```
sbatch --layout=v5p=2x2x4 train.sh
```

The job gets a whole *slice*: VMs whose TPU chips are wired together in that
shape. The slice is created for the job, or reused if an earlier job has left
one idle. If one VM is lost, the whole slice is replaced and the job starts
again. A slice that stays idle is deleted.

The admin describes the hardware in *slices.conf*(5). Plugins in slurmctld
choose a slice for each job, and the daemon *sliced*(8) creates and deletes the
VMs.

The manual uses these words:

```
Word          Meaning
layout        a job's request for hardware, such as v5p=2x2x4
host          one VM, which is also one Slurm node
slice         TPU hosts that are created, used and lost together;
              or one GPU or CPU host, which jobs may share
node set      a Slurm partition with one kind of hardware
static set    a node set whose slices are always up
dynamic set   a node set whose slices are created for jobs
warm slice    an idle slice that is kept for the next job
capacity      how VMs are bought: on-demand, Spot, a reservation, or
              flex-start, which queues for a lease of up to 7 days
controller    slurmctld with the plugins of slurm-slices
the site's    what the cluster has apart from slurm-slices
ours          what slurm-slices provides or manages
```

```
To                              Read
ask for hardware                slices-layout(7)
write a job's script            slices-environment(7)
keep a long job going           slices-training(7)
see and limit what jobs cost    slices-costs(7)
describe the cluster            slices.conf(5)
check, watch and stop it        sslice(1)
find out what is wrong          slices-troubleshooting(7)
build, install and upgrade      slices-packages(7)
make an image                   slices-boot(8)
add it to a running cluster     slices-switching(7)
see what happens at a fault     sliced(8)
understand the plugins          slices-plugins(8)
try it with no cloud account    slices-lab(7)
see measurements                slices-benchmarks(7)
```

# FROM AN EMPTY PROJECT TO A FIRST JOB

*These steps have never been tried on Google Cloud.* slurm-slices has run only
against its own emulator, which checks few roles and has no NAT. Compare each
*gcloud* command with Google's documentation before you run it. The VMs cost
money.

The steps build a cluster named _lab_ in the project _my-project_, which must
have billing, and TPU quota in the zone. Quota for Spot VMs is separate.

## 1. APIs

```
gcloud config set project my-project
gcloud config set compute/region us-east5
gcloud config set compute/zone us-east5-a
gcloud services enable compute.googleapis.com iam.googleapis.com \\
    iamcredentials.googleapis.com iap.googleapis.com \\
    oslogin.googleapis.com secretmanager.googleapis.com
```

v3, v4, v5e and twisted v5p come from the Cloud TPU API, which needs its service
agent:

```
gcloud services enable tpu.googleapis.com
gcloud beta services identity create --service=tpu.googleapis.com
```

## 2. Accounts and roles

The cluster has four service accounts. The controller's creates VMs. Those of
the login VMs and the nodes read the munge key, and only root can act as them.
Users and their jobs act as _slurm-jobs_, so give that account the roles for
their data.

```
at=@my-project.iam.gserviceaccount.com
for name in controller login nodes jobs; do
    gcloud iam service-accounts create slurm-$name
done
gcloud projects add-iam-policy-binding my-project \\
    --member=serviceAccount:slurm-controller$at \\
    --role=roles/compute.instanceAdmin.v1
for vm in slurm-login$at slurm-nodes$at; do
    gcloud iam service-accounts add-iam-policy-binding $vm \\
        --member=serviceAccount:slurm-controller$at \\
        --role=roles/iam.serviceAccountUser
    gcloud iam service-accounts add-iam-policy-binding slurm-jobs$at \\
        --member=serviceAccount:$vm \\
        --role=roles/iam.serviceAccountTokenCreator
done
```

For the Cloud TPU API, also give _slurm-controller_ roles/tpu.admin on the
project, and _slurm-nodes_ roles/tpu.viewer.

People log in through OS Login, which gives each the same uid on every VM, and
no sudo. It admits them only to VMs whose service account they may use. These
roles therefore let them into the login VM, but not the nodes or the controller:

```
users=group:researchers@example.com
for role in compute.osLogin iap.tunnelResourceAccessor; do
    gcloud projects add-iam-policy-binding my-project \\
        --member=$users --role=roles/$role
done
gcloud iam service-accounts add-iam-policy-binding slurm-login$at \\
    --member=$users --role=roles/iam.serviceAccountUser
```

Whoever may also make or change VMs in the project is an admin of the cluster.

## 3. Network, firewall and NAT

Slurm, NFS and the TPU runtime use many ports between the cluster's VMs, so
allow everything inside the subnet. From outside, allow only SSH through
Identity-Aware Proxy. The VMs have no public address, so they need Private
Google Access for Google's APIs, and NAT to install packages.

```
gcloud compute networks create slurm --subnet-mode=custom
gcloud compute networks subnets create slurm --network=slurm \\
    --range=10.0.0.0/16 --enable-private-ip-google-access
gcloud compute firewall-rules create slurm-inside --network=slurm \\
    --source-ranges=10.0.0.0/16 --allow=tcp,udp,icmp
gcloud compute firewall-rules create slurm-ssh --network=slurm \\
    --source-ranges=35.235.240.0/20 --allow=tcp:22
gcloud compute routers create slurm --network=slurm
gcloud compute routers nats create slurm --router=slurm \\
    --auto-allocate-nat-external-ips --nat-all-subnet-ip-ranges
```

## 4. The controller

Every machine must run the same version of Slurm. Google's image for v6e, which
*sslice list v6e* names, is Ubuntu 22.04, whose own Slurm is too old. So these
steps use SchedMD's DEBs of 25.11.7, built from its archive as SchedMD's
quick-start guide says: once on the controller, and once for the image.

```
gcloud compute instances create lab-controller --subnet=slurm \\
    --no-address --machine-type=n2-standard-4 \\
    --image-project=debian-cloud --image-family=debian-13 \\
    --service-account=slurm-controller$at --scopes=cloud-platform \\
    --metadata=enable-oslogin=TRUE
gcloud compute ssh lab-controller --tunnel-through-iap
```

On it, install munge, nfs-kernel-server, and slurm-smd with its client, dev and
slurmctld packages. Then, as root in our source:

```
useradd --system --uid 981 --user-group slurm
install -d -o slurm /var/lib/slurm/slurmctld
packaging/build deb --slurm-source slurm-25.11.7.tar.bz2
apt install ./build-packages/*-{libs,login,controller}_*.deb
echo '/home 10.0.0.0/16(rw,no_root_squash,no_subtree_check)' \\
    >> /etc/exports
exportfs -a
```

The export needs no_root_squash because root on the login VM creates each user's
home. Begin _/etc/slurm/slurm.conf_ like this, or keep the one that you have and
read *slices-switching*(7):

```
ClusterName=lab
SlurmctldHost=lab-controller
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup,task/affinity
```

## 5. The munge key

With a copy of the controller's _/etc/munge/munge.key_:

```
gcloud secrets create munge --data-file=munge.key
rm munge.key
for vm in slurm-login$at slurm-nodes$at; do
    gcloud secrets add-iam-policy-binding munge \\
        --member=serviceAccount:$vm \\
        --role=roles/secretmanager.secretAccessor
done
```

With AuthType=auth/slurm, store _/etc/slurm/slurm.key_ there instead, and add
the sackd package to the image.

## 6. The image

Make a VM named _builder_ on the subnet, from the hardware's image, with
*--metadata=enable-oslogin=TRUE --no-service-account --no-scopes*. Build Slurm's
packages and ours there in the same way. Gather slurm-smd with its client,
slurmd and libnss-slurm packages, and our libs, login and compute, in a folder
_debs_. Then run as root:

```
contrib/node/slices-prepare-image --slurm 25.11.7 --slurm-uid 981 \\
    --no-gcsfuse debs/*.deb
```

Jobs then know their users through nss_slurm. *slices-boot*(8) says what to do
for buckets, for GPUs, and for v3, v4 and v5e. Then:

```
gcloud compute instances stop builder
gcloud compute images create slurm-1 --family=slurm \\
    --source-disk=builder
gcloud compute instances delete builder
```

## 7. slices.conf

Write _/etc/slurm/slices.conf_ on the controller:

```
Project=my-project Network=slurm Subnetwork=slurm
Image=projects/my-project/global/images/family/slurm
ServiceAccount=slurm-nodes@my-project.iam.gserviceaccount.com
JobServiceAccount=slurm-jobs@my-project.iam.gserviceaccount.com
MungeSecret=munge Mounts=lab-controller:/home:/home
LoginSet=login Zones=us-east5-a \\
    ServiceAccount=slurm-login@my-project.iam.gserviceaccount.com
NodeSet=e Type=v6e Hosts=4 Zones=us-east5-a Capacity=spot \\
    MaxTime=4:00:00 MaxLifetime=8:00:00
```

With *MaxLifetime*, a slice's VMs stop even if the controller is gone. To fall
back on another zone of the region, add it to the node set's *Zones*.

```
sslice config --output /etc/slurm
echo 'Include slurm-slices.conf' >> /etc/slurm/slurm.conf
sslice check --cloud
systemctl restart slurmctld
systemctl enable --now sliced
sslice status
```

sliced now creates the login VM, _lab-login-0_.

## 8. A first job

```
gcloud compute ssh lab-login-0 --tunnel-through-iap
srun --layout=v6e=2x4 hostname
srun --layout=v6e=2x4 --mpi=pmix sslice probe
```

The first *srun* prints the progress of its slice. The second reuses that slice,
and checks its chips and network from the inside. Five minutes later the slice
is deleted. *sslice usage* on the controller shows the chip-hours that it used.

## 9. Stopping the bill

*sslice teardown* deletes every slice. Then stop sliced, and delete the login
VM, the controller, the image, the secret and the NAT yourself.

# SEE ALSO

*sslice*(1), *slices.conf*(5), *slices-layout*(7), *slices-troubleshooting*(7),
*slices-capacity*(7), *sliced*(8), *slurm.conf*(5)
