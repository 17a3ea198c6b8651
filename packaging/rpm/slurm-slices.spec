# packaging/build defines slices_version, slurm_version and slurm_source, Slurm's configured source.
# SchedMD's packages and those of Fedora and EPEL have the same names.

%global plugin_dir %{_libdir}/%{name}
%global program_dir %{_libexecdir}/%{name}
%global unit_dir %{_prefix}/lib/systemd/system
%global may_remove [ "$1" -gt 0 ] || [ ! -x %{program_dir}/may-remove ] || %{program_dir}/may-remove || exit
%global about slurm-slices gives jobs on stock Slurm whole TPU slices on Google Cloud.

# The libraries are private to the suite.
%global __provides_exclude_from ^%{plugin_dir}/
%global __requires_exclude ^libslices
# With LTO, the plugins' weak references are untried.
%global _lto_cflags %{nil}
# The system's annobin plugin does not load into a gcc-toolset compiler.
%undefine _annotated_build

Name:           slurm-slices
Version:        %{slices_version}
# With Slurm's release here, packages built for a newer Slurm are an upgrade.
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        TPU slices for Slurm
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  cctz-devel
BuildRequires:  cli11-devel
BuildRequires:  expected-devel
BuildRequires:  fmt-devel
BuildRequires:  (gcc-c++ >= 12 or gcc-toolset-13-gcc-c++)
BuildRequires:  grpc-devel
BuildRequires:  grpc-plugins
BuildRequires:  hwloc-devel
BuildRequires:  jansson-devel
BuildRequires:  libcurl-devel
BuildRequires:  libjwt-devel
BuildRequires:  libmicrohttpd-devel
BuildRequires:  meson >= 0.61
BuildRequires:  openssl-devel
BuildRequires:  pmix-devel
BuildRequires:  pkgconfig(prometheus-cpp-core)
BuildRequires:  protobuf-compiler
BuildRequires:  protobuf-devel
BuildRequires:  scdoc
BuildRequires:  slurm = %{slurm_version}
BuildRequires:  slurm-devel = %{slurm_version}
BuildRequires:  systemd-rpm-macros
BuildRequires:  utf8cpp-devel

%description
%{about}

%package libs
Summary:        TPU slices for Slurm: libraries and common plugins
# Slurm loads only plugins of its own version. A new release of its package keeps that.
Requires:       slurm%{?_isa} = %{slurm_version}

%description libs
%{about}
This package holds the libraries, and the plugins that Slurm loads on every
kind of machine. None is used until slurm.conf names it.

%package login
Summary:        TPU slices for Slurm: commands and manual
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
Requires:       /usr/bin/curl
Requires:       /usr/bin/pgrep
Requires:       /usr/sbin/iptables

%description login
%{about}
This package is all that a login node needs: the sslice command, the manual,
and the service that makes a new VM ready.

%package compute
Summary:        TPU slices for Slurm: compute node
Requires:       %{name}-login%{?_isa} = %{version}-%{release}
Requires:       slurm-slurmd%{?_isa} = %{slurm_version}

%description compute
%{about}
This package is for every machine that runs slurmd. It hands chips from job to
job, and tells Slurm when its VM is about to be preempted or serviced.

%package controller
Summary:        TPU slices for Slurm: controller
Requires:       %{name}-login%{?_isa} = %{version}-%{release}
Requires:       slurm-slurmctld%{?_isa} = %{slurm_version}

%description controller
%{about}
This package is for the machines that run slurmctld. It holds the plugin that
admits jobs, and sliced, the daemon that makes and deletes slices.

%prep
%setup -q

# Meson is called outright, since its macros and systemd's are missing where rpm is only a guest.
%build
%set_build_flags
meson setup build --prefix=%{_prefix} --libdir=%{_libdir} --libexecdir=%{_libexecdir} \
    --sbindir=%{_sbindir} --mandir=%{_mandir} -Doptimization=plain -Db_pie=true -Dtests=false \
    -Dslurm_source=%{slurm_source}
ninja -C build %{?_smp_mflags}

# Fedora's and RHEL's rpm strips and compresses by itself, but Debian's does not.
%install
meson install -C build --no-rebuild --destdir %{buildroot} %{!?_enable_debug_packages:--strip}
gzip -9 --no-name %{buildroot}%{_mandir}/man*/*

%check
build/contrib/sslice/sslice explain v5p=2x2x4

# sliced is neither enabled nor started: installing changes nothing until slurm.conf says so.
%post controller
systemd-tmpfiles --create %{name}.conf >/dev/null 2>&1 || :

# rpm goes on with a transaction's other packages when one refuses, so each of them asks.
%preun libs
%{may_remove}

%preun login
%{may_remove}

%preun compute
%{may_remove}

%preun controller
%{may_remove}
%{?systemd_preun:%systemd_preun sliced.service}

%files libs
%license COPYING
%dir %{plugin_dir}
%dir %{program_dir}
%{plugin_dir}/gres_tpu.so
%{plugin_dir}/libslices.so
%{plugin_dir}/libslices-controller.so
%{plugin_dir}/libslices-gce.so
%{plugin_dir}/libslices-host.so
%{plugin_dir}/select_cons_tres_slices.so
%{plugin_dir}/spank_slices.so
%{plugin_dir}/topology_slices.so
%{program_dir}/may-remove
%{_datadir}/%{name}

%files login
%doc README.md CHANGELOG.md
%{_bindir}/sslice
%{program_dir}/slices-boot
%{program_dir}/slices-guard
%{unit_dir}/slices-boot.service
%{unit_dir}/slices-guard.service
%{unit_dir}/slices-refresh.*
%{_datadir}/bash-completion/completions/sslice
%{_mandir}/man[157]/*
%{_mandir}/man8/slices-*

%files compute
%{plugin_dir}/libslices-job-hooks.so
%{plugin_dir}/libslices-tpu-metrics.so
%{plugin_dir}/slices-job-agent
%{program_dir}/slices-check-gpus
%{program_dir}/slices-watch
%{program_dir}/sslice-probe
%{unit_dir}/slices-watch.service

%files controller
%{_sbindir}/sliced
%{_datadir}/%{name}-monitoring
%{plugin_dir}/job_submit_slices.so
%{program_dir}/slices-prepare-image
%{program_dir}/slices-resume
%{program_dir}/slices-resume-fail
%{program_dir}/slices-suspend
%{unit_dir}/sliced.service
%{_prefix}/lib/tmpfiles.d/%{name}.conf
%{_mandir}/man8/sliced.8*
