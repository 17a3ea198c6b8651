"""Adds up the JUnit reports of several test runners, and names each failure and each skip."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree


class Case(NamedTuple):
    outcome: str
    name: str
    reason: str = ""


def cases_in(report: Path) -> Iterator[Case]:
    for case in ElementTree.parse(report).iter("testcase"):
        name = " ".join(filter(None, [case.get("classname"), case.get("name")]))
        if case.find("failure") is not None or case.find("error") is not None:
            yield Case("failed", name)
        elif (skip := case.find("skipped")) is not None:
            yield Case("skipped", name, skip.get("message") or skip.text or "")
        else:
            yield Case("passed", name)


def cases_of_run(runner: str, status: int, report: Path) -> list[Case]:
    """A crash or a failed build leaves no failed case in the report, but must count as one."""
    cases = list(cases_in(report)) if report.exists() else []
    if status != 0 and not any(case.outcome == "failed" for case in cases):
        cases.append(Case("failed", runner, f"exited with status {status}"))
    elif not cases:
        cases.append(Case("failed", runner, "ran no tests"))
    return cases


def list_by_reason(cases: list[Case]) -> None:
    for outcome, reason in dict.fromkeys((case.outcome, case.reason) for case in cases):
        print(f"\n{outcome}: {reason}".rstrip())
        for case in cases:
            if case.reason == reason:
                print(f"    {case.name}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--run", nargs=3, metavar=("RUNNER", "STATUS", "REPORT"), action="append", required=True
    )
    cases = [
        case
        for runner, status, report in parser.parse_args().run
        for case in cases_of_run(runner, int(status), Path(report))
    ]
    for outcome in ("skipped", "failed"):
        list_by_reason([case for case in cases if case.outcome == outcome])
    counts = Counter(case.outcome for case in cases)
    print(f"\n{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
