"""The commands of `lab cloud`: each calls the method of `Control` that has its name."""

import argparse
import json
import sys

from .control import FAULTS, QUOTAS, STAGES, Control, ControlError


def _switch(text: str) -> bool:
    if text not in ("on", "off"):
        raise argparse.ArgumentTypeError(f"'{text}' is neither on nor off")
    return text == "on"


def _limit(text: str) -> int | None:
    if text != "off" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is neither a whole number nor off")
    return None if text == "off" else int(text)


def add_commands(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str) -> argparse.ArgumentParser:
        method = getattr(Control, name.replace("-", "_"))
        subparser = commands.add_parser(name, help=method.__doc__, description=method.__doc__)
        subparser.set_defaults(cloud_command=method)
        return subparser

    command("list")
    command("stats")
    command("violations")
    command("expire-tokens")
    command("page-size").add_argument("size", type=_limit, metavar="N|off")
    command("repair-time").add_argument("seconds", type=float, metavar="SECONDS")

    fault = command("fault")
    fault.add_argument("kind", choices=FAULTS)
    fault.add_argument("vm", metavar="VM")
    fault.add_argument("--notice", type=float, default=0, metavar="SECONDS")

    stockout = command("stockout")
    stockout.add_argument("zone", metavar="ZONE")
    stockout.add_argument("on", type=_switch, metavar="on|off")

    hold = command("hold")
    hold.add_argument("stage", choices=STAGES)
    hold.add_argument("on", type=_switch, metavar="on|off")

    quota = command("quota")
    quota.add_argument("kind", choices=QUOTAS)
    quota.add_argument("limit", type=_limit, metavar="N|off")

    fail = command("fail")
    fail.add_argument("method", metavar="METHOD-ID|all")
    fail.add_argument("status", type=int, metavar="STATUS")
    fail.add_argument("--times", type=int, default=1, metavar="N", help="default 1; 0 withdraws")
    fail.add_argument("--lose-reply", action="store_true", help="STATUS is then not used")
    fail.add_argument("--reason", help="the error's reason, such as forbidden")


def run(args: argparse.Namespace, base_url: str) -> int:
    method = args.cloud_command
    parameters = method.__code__.co_varnames[: method.__code__.co_argcount]
    try:
        result = method(Control(base_url), *(getattr(args, name) for name in parameters[1:]))
    except ControlError as error:
        print(f"lab cloud: {error}", file=sys.stderr)
        return 1
    if result is not None:
        print(json.dumps(result, indent=2))
    return 0
