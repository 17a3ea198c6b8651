"""The lab's configuration files.

slurm.conf holds only what any site must say, and what it takes to run on one machine. Scheduling is
left to Slurm's defaults and to `sslice config`, so that the lab does not hide the product's faults.
"""

import itertools
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import network, paths, sizes
from .controller import SLURMCTLD_PORT, slurm_user
from .daemon import log_file
from .errors import LabError
from .options import Options

PLAIN_PARTITION = "plain"
GPU_PARTITION = "plain-gpu"

_SET_ASIDE = "#slurm-slices# "  # As `sslice config --merge` keeps a line that it takes over.
_REPEATABLE_KEYS = {"", "downnodes", "include", "nodename", "nodeset", "partitionname"}
_INCLUDE = re.compile(r'^[ \t]*include[ \t]+("[^"\n]+"|[^\s#]+)', re.I | re.M)
_SCRIPT = re.compile(
    r'^[^#\n]*?\b(?:StartupScript|HealthCheck)[ \t]*=[ \t]*("[^"\n]+"|[^\s#]+)', re.I | re.M
)


def write(options: Options) -> None:
    """Writes the files of a site with stock Slurm, and then has `sslice config` add its lines."""
    _write_other_files(options)
    extra = options.slurm_conf.read_text().splitlines() if options.slurm_conf else []
    base = _base_settings(options) + _ordinary_nodes(options.ordinary_nodes) + _gpu_nodes(options)
    base = _without(base, extra)
    _write_lines(paths.SLURM_CONF, base + extra)
    if not options.stock:
        _add_product(options.config, base, extra)
    # Last, since sslice would not add its own line to a site's gres.conf.
    for index, (kind, count) in enumerate(options.gpu_nodes):
        with (paths.CONF / "gres.conf").open("a") as gres:
            files = f"/dev/nvidia[0-{count - 1}]"
            gres.write(f"NodeName={GPU_PARTITION}-{index} Name=gpu Type={kind} File={files}\n")


def _add_product(config: Path, base: list[str], extra: list[str]) -> None:
    generated = _generate(config)
    # Where sslice has added to a list of the user's, its line replaces the user's.
    extra = [
        _SET_ASIDE + line if any(g.startswith(f"{line},") for g in generated) else line
        for line in extra
    ]
    _write_lines(paths.GENERATED_CONF, _without(generated, extra))
    kept = _without(base, generated)
    base = [line if line in kept else _SET_ASIDE + line for line in base]
    _write_lines(paths.SLURM_CONF, [*base, f"Include {paths.GENERATED_CONF.name}", *extra])


def _write_other_files(options: Options) -> None:
    # The lab has no cgroups to fence jobs with, and lets them share a host all the same.
    cgroups = [f"CgroupPlugin={_idle_cgroup_plugin()}", f"{_SET_ASIDE}ShareUnfenced=yes"]
    _write_lines(paths.CONF / "cgroup.conf", cgroups)
    if options.topology_conf:
        (paths.CONF / "topology.conf").write_bytes(options.topology_conf.read_bytes())


def plain_nodes(options: Options) -> dict[str, int]:
    """The nodes that are always up, and how many GPUs each has."""
    return {f"{PLAIN_PARTITION}-{index}": 0 for index in range(options.ordinary_nodes)} | {
        f"{GPU_PARTITION}-{index}": count for index, (_, count) in enumerate(options.gpu_nodes)
    }


def is_node(name: str) -> bool:
    """Reads the files afresh, since a test may have changed them."""
    lists = _values("NodeName", paths.SLURM_CONF)
    return any(name in _expand(hosts) for hosts in lists)


def cluster() -> str:
    """The cluster's name, as it appears in VM names."""
    return re.sub("[_.]", "-", _values("ClusterName", paths.SLURM_CONF)[-1].lower())


def first_login_set() -> str | None:
    names = _values("LoginSet", paths.SLICES_CONF)
    return names[0].lower() if names else None


def project() -> str:
    return _first_in_slices_conf("Project") or "lab-project"


def first_zone() -> str:
    return _first_in_slices_conf("Zones") or "us-east5-a"


def _first_in_slices_conf(key: str) -> str | None:
    setting = re.compile(rf'(?:^|\s){key}\s*=\s*"?\s*([^\s",\\]+)', re.I)
    lines = _lines(paths.SLICES_CONF) if paths.SLICES_CONF.exists() else ()
    matches = (setting.search(line.partition("#")[0]) for line in lines)
    return next((match[1].lower() for match in matches if match), None)


def _base_settings(options: Options) -> list[str]:
    return [
        "ClusterName=lab",
        f"SlurmctldHost={network.CONTROLLER}",
        *([f"SlurmctldHost={network.BACKUP}"] if options.backup else []),
        f"SlurmctldPort={SLURMCTLD_PORT}",
        f"SlurmUser={slurm_user()}",
        f"StateSaveLocation={options.state_folder}",
        f"SlurmctldPidFile={paths.SLURMCTLD_PID}",
        f"SlurmdSpoolDir={paths.SLURMD_SPOOL}",
        "SlurmdPidFile=/run/slurmd.pid",
        f"SlurmdLogFile={log_file('%n')}",
        # With --check-sizes, the nodes' slurm.conf differs from the controller's.
        "DebugFlags=NO_CONF_HASH" if options.check_sizes else sizes.OVERRIDES,
        *(["CredType=cred/slurm"] if options.has_slurm_auth else []),
        "ProctrackType=proctrack/linuxproc",
        "MailProg=/bin/true",
        "SelectType=select/cons_tres",
        *(["SelectTypeParameters=CR_Core_Memory"] if options.stock else _site_settings(options)),
    ]


def _site_settings(options: Options) -> list[str]:
    settings = ["PrologFlags=Alloc"]
    if options.topology_conf:
        has_blocks = re.search(r"(?im)^\s*BlockName\s*=", options.topology_conf.read_text())
        settings.append(f"TopologyPlugin=topology/{'block' if has_blocks else 'tree'}")
    return settings


def _ordinary_nodes(count: int) -> list[str]:
    if count == 0:
        return []
    nodes = f"{PLAIN_PARTITION}-[0-{count - 1}]"
    return [
        f"NodeName={nodes} CPUs=4 RealMemory=8192",
        f"PartitionName={PLAIN_PARTITION} Nodes={nodes} Default=YES DefMemPerCPU=2048",
    ]


def _gpu_nodes(options: Options) -> list[str]:
    if not options.gpu_nodes:
        return []
    nodes = f"{GPU_PARTITION}-[0-{len(options.gpu_nodes) - 1}]"
    return [
        "GresTypes=gpu",
        *(
            f"NodeName={GPU_PARTITION}-{index} CPUs=8 RealMemory=16384 Gres=gpu:{kind}:{count}"
            for index, (kind, count) in enumerate(options.gpu_nodes)
        ),
        f"PartitionName={GPU_PARTITION} Nodes={nodes} DefMemPerCPU=2048",
    ]


def _idle_cgroup_plugin() -> str:
    """Older releases insist on a plugin, and that for cgroup v1 does nothing until it is used."""
    version = subprocess.run([paths.program("slurmd"), "-V"], capture_output=True, text=True).stdout
    return "disabled" if version.split()[-1] >= "24.05" else "cgroup/v1"


def _generate(config: Path) -> list[str]:
    originals: dict[Path, Path] = {}
    _copy_with_references(config, paths.SLICES_CONF, originals)
    if (hardware := config.with_name(paths.HARDWARE_CONF.name)).exists():
        _copy_with_references(hardware, paths.HARDWARE_CONF, originals)
    command: list[str | Path] = [paths.SSLICE, "config"]
    command += ["--config", paths.SLICES_CONF, "--output", paths.CONF]
    if paths.BUILD.exists():  # An installed sslice knows its own folders.
        for folder in sorted({plugin.parent for plugin in paths.BUILD.glob("plugins/*/*.so")}):
            command += ["--plugin-dir", folder]
        command += ["--program-dir", paths.PROGRAMS]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        message = done.stderr.strip()
        for original, copy in originals.items():
            message = message.replace(str(copy), str(original))
        raise LabError(f"sslice config refuses {config}:\n{message}")
    return paths.GENERATED_CONF.read_text().splitlines()


def _copy_with_references(original: Path, copy: Path, copies: dict[Path, Path]) -> None:
    """Copies a file of settings, and beside it those it names, which SlurmUser may not reach."""

    def copy_named_file(match: re.Match[str]) -> str:
        file = (original.parent / match[1].strip('"')).resolve()
        if not file.is_file():
            return match[0]  # sslice will report the missing file.
        if file not in copies:
            copies[file] = _unused_name(file.name)
            if match.re is _INCLUDE:
                _copy_with_references(file, copies[file], copies)
            else:
                copies[file].write_bytes(file.read_bytes())
        name = copies[file].name
        return match[0].removesuffix(match[1]) + (f'"{name}"' if '"' in match[1] else name)

    copies[original.resolve()] = copy
    copy.touch()
    text = original.read_bytes().decode(errors="surrogateescape")
    text = _SCRIPT.sub(copy_named_file, _INCLUDE.sub(copy_named_file, text))
    copy.write_bytes(text.encode(errors="surrogateescape"))


def _unused_name(name: str) -> Path:
    names = itertools.chain([name], (f"{number}-{name}" for number in itertools.count(2)))
    return next(paths.CONF / name for name in names if not (paths.CONF / name).exists())


def _without(lines: list[str], overriding: list[str]) -> list[str]:
    """Drops the lines whose keys `overriding` sets. Slurm would use the later value, but every
    command would print an error."""
    keys = {_key(line) for line in overriding} - _REPEATABLE_KEYS
    return [line for line in lines if _key(line) not in keys]


def _key(line: str) -> str:
    match = re.match(r"\s*(\w+)", line)
    return match[1].lower() if match else ""


def _write_lines(file: Path, lines: list[str]) -> None:
    file.write_text("".join(f"{line}\n" for line in lines))


def _values(key: str, file: Path) -> list[str]:
    setting = re.compile(rf'\s*{key}\s*=\s*"?([^\s"#]+)', re.I)
    return [match[1] for line in _lines(file) if (match := setting.match(line))]


def _lines(file: Path) -> Iterator[str]:
    for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        if include := _INCLUDE.match(line):
            yield from _lines(file.parent / include[1].strip('"'))
        else:
            yield line


def _expand(hosts: str) -> Iterator[str]:
    """The names in one of Slurm's host lists, such as a-[0-3,7],b."""
    for item in re.findall(r"(?:[^,\[]|\[[^\]]*\])+", hosts):
        match = re.fullmatch(r"([^\[]*)\[([^\]]*)\](.*)", item)
        if not match:
            yield item
            continue
        for span in match[2].split(","):
            first, _, last = span.partition("-")
            for number in range(int(first), int(last or first) + 1):
                yield from _expand(f"{match[1]}{number:0{len(first)}}{match[3]}")
