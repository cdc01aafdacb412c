"""What inferlake must find in a harness's outputs, as steps that are checked here and kept as a case."""

import getpass
import gzip
import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from environments import CACHE, Failure
from harnesses import ISL, OSL, Harness, Run
from mock_server import TPOT_MS, TTFT_MS

# The rounding is the tolerance: 50 ms of TTFT and 5 ms of TPOT. A TPOT that counts the first token is 12 ms off.
POINTS = """select concurrency, request_rate, rounds, isl_mean, osl_mean,
  round(ttft_p50_ms / 100) * 100 as ttft, round(tpot_p50_ms / 10) * 10 as tpot, output_tps from points"""
WORKLOADS = "select distinct workload from points"

KEPT_SUFFIXES = {".csv", ".json", ".jsonl", ".log", ".txt", ".yaml"}
LARGEST_PLAIN_FILE = 4000


@dataclass(frozen=True)
class Step:
    """A command after `$` or a query after `>`, as docs/development.md describes them."""

    kind: str
    text: str
    rows: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join([f"{self.kind} {self.text}", *self.rows])


def expected_points(harness: Harness, run: Run, work: Path) -> list[str]:
    folder = work / "in" / run.name
    text = "\n".join(file.read_text() for file in sorted(folder.glob(harness.throughput_files)))
    printed = re.findall(harness.throughput, text, re.MULTILINE)
    if len(printed) != len(run.loads):
        raise Failure(f"{folder} states {len(printed)} throughputs for {len(run.loads)} loads")
    rows = []
    for load, throughput in zip(run.loads, printed, strict=True):
        # Without a decimal, a case would take a rounded figure for an exact one.
        figure = throughput if "." in throughput else f"{throughput}.0"
        cells = (load.concurrency or "-", load.request_rate or "-", 1, ISL, OSL, TTFT_MS, TPOT_MS, figure)
        rows.append(" | ".join(map(str, cells)))
    return rows


def steps(harness: Harness, work: Path) -> list[Step]:
    points = {run.name: expected_points(harness, run, work) for run in harness.runs}
    of_all = [
        Step("$", "inferlake run --strict --source in"),
        Step(">", POINTS, [row for rows in points.values() for row in rows]),
        Step(">", WORKLOADS, [f"{ISL}/{OSL}"]),
    ]
    alone = [run.name for run in harness.runs if run.console_is_enough]
    copy = f"for run in {' '.join(alone)}; do cp in/$run/console.txt consoles/$run.txt; done"
    of_consoles = [
        Step("$", f"rm -r lake && mkdir consoles && {copy}"),
        Step("$", "inferlake run --strict --source consoles"),
        Step(">", POINTS, [row for name in alone for row in points[name]]),
    ]
    return of_all + of_consoles if alone else of_all


def agrees(value: object, cell: str) -> bool:
    """A number is right to the digits written, as in tests/it/expected.rs."""
    if isinstance(value, int | float) and cell != "-":
        digits = cell.partition(".")[2]
        return abs(value - float(cell)) <= (0.501 / 10.0 ** len(digits) if digits else 1e-6)
    return cell == ("-" if value is None else value)


def differences(step: Step, found: list[list[object]]) -> list[str]:
    lacking = []
    for row in step.rows:
        match = next((values for values in found if all(map(agrees, values, row.split(" | ")))), None)
        if match is None:
            lacking.append(f"lacks {row}")
        else:
            found.remove(match)
    return lacking + [f"also has {json.dumps(values)}" for values in found]


def check(steps: list[Step], binary: Path, work: Path) -> list[str]:
    """Gives the lines that say what is wrong."""

    def shell(command: str, *arguments: str) -> str:
        script = ["/bin/sh", "-c", f'inferlake() {{ "$0" "$@"; }}; {command}', str(binary), *arguments]
        outcome = subprocess.run(script, cwd=work, env={"PATH": os.defpath}, capture_output=True, text=True)
        if outcome.returncode:
            raise Failure(f"`{command}` failed in {work}:\n{outcome.stderr}")
        return outcome.stdout

    wrong, command = [], ""
    for step in steps:
        if step.kind == "$":
            shell(command := step.text)
            continue
        rows = json.loads(shell('inferlake sql --format json "$1"', step.text))
        if lines := differences(step, [list(row.values()) for row in rows]):
            wrong += [f"$ {command}", f"> {step.text}", *lines]
    return wrong


def cleaned(text: str, work: Path) -> str:
    """Without what tells of this machine."""
    places = ((work, "/results"), (CACHE, "/environments"), (Path.home(), "~"), (tempfile.gettempdir(), "/scratch"))
    for path, stand_in in places:
        text = text.replace(f"{path}/", f"{stand_in}/")
    text = re.sub(r"\bLinux-[\w.+-]+", "Linux", text)
    for name, stand_in in ((platform.node(), "host"), (getpass.getuser(), "user")):
        text = re.sub(rf"\b{re.escape(name)}\b", stand_in, text)
    return text


def keep(harness: Harness, steps: list[Step], work: Path, case: Path) -> None:
    shutil.rmtree(case, ignore_errors=True)
    for file in sorted((work / "in").rglob("*")):
        if file.suffix in KEPT_SUFFIXES:
            kept, content = case / file.relative_to(work), cleaned(file.read_bytes().decode(), work).encode()
            if len(content) > LARGEST_PLAIN_FILE:
                kept, content = kept.with_name(f"{kept.name}.gz"), gzip.compress(content, mtime=0)
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(content)
    header = [
        f"# What {harness.name} {harness.version} wrote against the mock. `make conformance` makes this case.",
        "# The latencies and lengths are the mock's, and the throughputs are the harness's own.",
    ]
    (case / "case.txt").write_text("\n".join(map(str, [*header, Step("$", "gunzip -r in"), *steps])) + "\n")
