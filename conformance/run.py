"""Runs the real harnesses against a mock server with known delays, and checks what inferlake reads from them."""

import argparse
import sys
from pathlib import Path

import case
import environments
import mock_server
from environments import CACHE, Failure, log
from harnesses import HARNESSES, Harness

CASES = Path(__file__).resolve().parent.parent / "tests/cases/conformance"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a build of inferlake")
    names = list(HARNESSES)
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="NAME", help="of %(choices)s")
    parser.add_argument("--refresh", action="store_true", help="keep the outputs in tests/cases/conformance")
    args = parser.parse_args()
    if not args.binary.is_file():
        parser.error(f"{args.binary} does not exist")
    return args


def faults(harness: Harness, binary: Path, refresh: bool) -> list[str]:
    work = CACHE / "work" / harness.name
    environments.install(harness)
    environments.prepare(work)
    with mock_server.serving() as url:
        for run in harness.runs:
            log(f"running {harness.name}: {run.name}")
            environments.execute(harness, run, url, work)
    steps = case.steps(harness, work)
    # Before the check, since a reader is mended against the case that it fails.
    if refresh:
        case.keep(harness, steps, work, CASES / harness.name)
    return case.check(steps, binary, work)


def main() -> None:
    args, failed = arguments(), False
    for harness in map(HARNESSES.__getitem__, dict.fromkeys(args.only)):
        try:
            wrong = faults(harness, args.binary.resolve(), args.refresh)
        except Failure as failure:
            wrong = [str(failure)]
        print(f"{harness.name} {harness.version}: {'FAILED' if wrong else 'ok'}", *wrong, sep="\n  ", flush=True)
        failed |= bool(wrong)
    log(f"the outputs and lakes are in {CACHE / 'work'}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
