slices(7)

# NAME

slices - TPU slices and GPU VMs for Slurm, from an empty project to a first job

# DESCRIPTION

slurm-slices lets a user of stock Slurm ask for hardware by its shape:

```
sbatch --layout=v5p=2x2x4 train.sh
```

The job gets a whole *slice*: VMs whose TPU chips are wired together in that
shape. The slice is made for the job or reused while warm, replaced whole if a
VM is lost, and deleted when idle. A VM with GPUs, or with no accelerator, is a
slice of one host, which jobs may share.

The admin lists *node sets* in *slices.conf*(5). Each is a Slurm partition of
one kind of hardware. A static set's slices are always up; a dynamic set's are
made on demand. Plugins in slurmctld choose the slices, and the daemon
*sliced*(8) beside it makes Google Cloud match.

```
To                              Read
ask for hardware                slices-layout(7)
write a job's script            slices-environment(7)
describe the cluster            slices.conf(5)
check, watch and stop it        sslice(1)
find out what is wrong          slices-troubleshooting(7)
build, install and upgrade      slices-packages(7)
make an image                   slices-boot(8)
understand the workings         sliced(8), slices-plugins(8)
try it with no cloud account    slices-lab(7)
see measurements                slices-benchmarks(7)
```

# FROM AN EMPTY PROJECT TO A FIRST JOB

*This walk has never been tried against Google.* slurm-slices has met only its
own emulator of the cloud, which knows no roles, firewalls or NAT. Compare each
*gcloud* command with Google's documentation before you run it. The VMs that it
makes cost money.

It builds a cluster named _lab_ in the project _my-project_, which must have
billing, and TPU quota in the zone. Quota for Spot VMs is separate.

## 1. APIs

```
gcloud config set project my-project
gcloud config set compute/region us-east5
gcloud config set compute/zone us-east5-a
gcloud services enable compute.googleapis.com \\
    secretmanager.googleapis.com
```

For v3, v4, v5e and twisted v5p, also enable tpu.googleapis.com.

## 2. Roles

The controller and the nodes get separate service accounts, because every job
can use its VM's.

```
gcloud iam service-accounts create controller
gcloud iam service-accounts create nodes
controller=controller@my-project.iam.gserviceaccount.com
nodes=nodes@my-project.iam.gserviceaccount.com
gcloud projects add-iam-policy-binding my-project \\
    --member=serviceAccount:$controller \\
    --role=roles/compute.instanceAdmin.v1
gcloud iam service-accounts add-iam-policy-binding $nodes \\
    --member=serviceAccount:$controller \\
    --role=roles/iam.serviceAccountUser
```

For v3, v4 and v5e, the controller also needs roles/tpu.admin.

## 3. Network, firewall and NAT

Slurm, NFS and the TPU runtime use many ports between the cluster's VMs, so
allow everything inside the subnet. From outside, allow only SSH through
Identity-Aware Proxy. The VMs have no public address, and need NAT to install
packages.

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
*sslice list v6e* names, is Ubuntu 22.04, whose own Slurm is too old. So this
walk uses SchedMD's DEBs of 25.11.7, built from its archive as SchedMD's
quick-start guide says: once on the controller, and once for the image.

```
gcloud compute instances create lab-controller --subnet=slurm \\
    --no-address --machine-type=n2-standard-4 \\
    --image-project=debian-cloud --image-family=debian-13 \\
    --service-account=$controller --scopes=cloud-platform
```

On it, install slurm-smd with its client, dev and slurmctld packages. Then, in
our source:

```
useradd --system --uid 981 --user-group slurm
install -d -o slurm /var/lib/slurm/slurmctld
packaging/build deb --slurm-source slurm-25.11.7.tar.bz2
apt install ./build-packages/*-{libs,login,controller}_*.deb
```

Export _/home_ over NFS to 10.0.0.0/16. Begin _/etc/slurm/slurm.conf_ like this,
or keep the one that you have and read *slices-switching*(7):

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
gcloud secrets add-iam-policy-binding munge \\
    --member=serviceAccount:$nodes \\
    --role=roles/secretmanager.secretAccessor
```

Whoever can reach a VM's metadata server can then read the key, and so act as
any user of the cluster. Unless all users are trusted, leave *MungeSecret* out,
put the key in the image with *--munge-key*, and guard the image instead.

## 6. The image

Make a VM named _builder_ on the subnet, from the hardware's image. Build Slurm's
packages and ours there in the same way. Gather slurm-smd with its client, slurmd
and libnss-slurm packages, and our libs, login and compute, in a folder _debs_.
Then run as root:

```
contrib/boot/slices-prepare-image --slurm 25.11.7 --slurm-uid 981 \\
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
ServiceAccount=nodes@my-project.iam.gserviceaccount.com
MungeSecret=munge Mounts=lab-controller:/home:/home
LoginSet=login Zones=us-east5-a
NodeSet=e Type=v6e Hosts=4 Zones=us-east5-a Capacity=spot \\
    MaxTime=4:00:00 MaxLifetime=8:00:00
```

With *MaxLifetime*, Google ends a slice even if the controller is gone.

```
sslice config --output /etc/slurm
echo 'Include slurm-slices.conf' >> /etc/slurm/slurm.conf
sslice check --cloud
systemctl restart slurmctld
systemctl enable --now sliced
sslice status
```

sliced now makes the login VM, _lab-login-0_.

## 8. A first job

```
gcloud compute ssh lab-login-0 --tunnel-through-iap
srun --layout=v6e=2x4 hostname
srun --layout=v6e=2x4 --mpi=pmix sslice probe
```

The first *srun* says how its slice is coming on. The second finds the slice
warm, and checks its chips and network from the inside. Five minutes later it is
deleted, and *sslice usage* on the controller shows what it took.

## 9. Stopping the bill

*sslice teardown* deletes every slice. Then stop sliced, and delete the login
VM, the controller, the image and the NAT yourself.

# SEE ALSO

*sslice*(1), *slices.conf*(5), *slices-layout*(7), *slices-troubleshooting*(7),
*sliced*(8), *slurm.conf*(5)
