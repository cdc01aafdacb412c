"""Times inferlake beside the tools that it replaces, and prints a Markdown table of targets met and missed.

Run it through scripts/with-test-services, as `make bench` does: two cases need its MinIO and PostgreSQL.
"""

import argparse
import functools
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

import generate
from peers import PEERS

Command = Sequence[str | Path]

ROOT = Path(__file__).resolve().parent.parent
GB = 10**9
OBJECTS = 5_000
FILTERED_QUERY = """
    select hardware, count(*) as points, max(total_tps_per_mw) as best_tps_per_mw
    from points
    where model = 'DeepSeek-R1' and workload = '8192/1024' and interactivity_tps >= 50
    group by hardware"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_bytes / 1e6:,.0f} MB"


@dataclass(frozen=True)
class Result:
    workload: str
    ours: Timing
    others: dict[str, Timing]
    target: str
    measured: str
    met: bool

    def __str__(self) -> str:
        others = "; ".join(f"{name} {timing}" for name, timing in self.others.items())
        cells = (self.workload, str(self.ours), others, self.target, self.measured, "met" if self.met else "missed")
        return f"| {' | '.join(cells)} |"


def log(message: str) -> None:
    print(message, file=sys.stderr)


def execute(command: Command) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"error: {' '.join(map(str, command))} ended with status {done.returncode}\n{done.stderr}")
    return done.stdout


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


def service(variable: str) -> str:
    return os.environ.get(variable) or sys.exit(f"error: {variable} is not set: use scripts/with-test-services")


def measure(command: Command) -> Timing:
    os.sync()  # or this command would share the disk with the last one's writes
    # GNU time stands between us because a direct child's peak memory would start at our own.
    with tempfile.NamedTemporaryFile() as peak_kib:
        start = time.perf_counter()
        execute(["/usr/bin/time", "--format=%M", "--output", peak_kib.name, *command])
        return Timing(time.perf_counter() - start, int(peak_kib.read()) * 1024)


@dataclass
class Bench:
    binary: Path
    inputs: Path
    scratch: Path
    scale: float
    repeats: int
    full_runs: dict[str, Timing] = field(default_factory=dict)

    def best(self, command: Command, before: Callable[[], object] = lambda: None) -> Timing:
        """The shortest time and the highest peak of several tries."""
        tries = []
        for _ in range(self.repeats):
            before()
            tries.append(measure(command))
        return Timing(min(t.seconds for t in tries), max(t.peak_bytes for t in tries))

    def best_into(self, output: Path, command: Command) -> Timing:
        return self.best(command, before=lambda: remove(output))

    def cached(self, name: str, write: Callable[[Path], None]) -> Path:
        """An input folder, which has its name only once it is complete."""
        folder, partial = self.inputs / name, self.inputs / f"{name}.partial"
        if not folder.exists():
            log(f"generating {folder}")
            remove(partial)
            partial.mkdir(parents=True)
            write(partial)
            partial.rename(folder)
        return folder

    def source(self, workload: str) -> Path:
        return self.cached(workload, lambda folder: generate.write(workload, folder, self.scale))

    def lake(self, name: str) -> Path:
        return self.scratch / f"{name}-lake"

    def refresh(self, source: str | Path, lake: Path) -> Command:
        return [self.binary, "run", "--source", source, "--lake", lake, "-q"]

    def peer(self, name: str, workload: str) -> Command:
        return [sys.executable, ROOT / "bench/peers.py", name, workload, self.source(workload), self.scratch / name]

    def value(self, lake: Path, aggregate: str, table: str) -> float:
        query = f"select {aggregate} as result from {table}"
        rows = json.loads(execute([self.binary, "sql", "--lake", lake, "--format", "json", query]))
        return float(rows[0].get("result") or 0)

    def expect_runs(self, lake: Path, expected: float) -> None:
        if (runs := self.value(lake, "count(*)", "runs")) != expected:
            sys.exit(f"error: {lake.name} has {runs:,.0f} runs, not {expected:,.0f}")

    def full_run(self, workload: str) -> Timing:
        if workload not in self.full_runs:
            lake = self.lake(workload)
            self.full_runs[workload] = self.best_into(lake, self.refresh(self.source(workload), lake))
        return self.full_runs[workload]


def check_agreement(bench: Bench, workload: str) -> None:
    """Stops unless all three give the same answer. Leaves the workload's lake for the cases to use."""
    source, lake = bench.source(workload), bench.lake(workload)
    log(f"checking {workload}")
    execute(bench.refresh(source, lake))
    runs, points = bench.value(lake, "count(*)", "runs"), bench.value(lake, "count(*)", "points")
    total = bench.value(lake, "sum(total_tps_per_mw)", "points")
    for name in PEERS:
        output = bench.scratch / name
        remove(output)
        execute(bench.peer(name, workload))
        [theirs] = duckdb.execute(f"""
            select (select count(*) from '{output}/runs/**/*.parquet'), count(*), sum(tps_per_mw)
            from '{output}/efficiency/**/*.parquet'""").fetchall()
        if theirs[:2] != (runs, points) or not math.isclose(theirs[2], total, rel_tol=1e-9):
            sys.exit(f"error: {workload}: runs, points, sum: inferlake has {runs, points, total}, {name} {theirs}")
    log(f"all agree on {runs:,.0f} runs, {points:,.0f} points and a sum of {total:.9e} tokens/s per MW")


def faster(workload: str, ours: Timing, others: dict[str, Timing], target: float) -> Result:
    ratio = min(other.seconds for other in others.values()) / ours.seconds
    return Result(workload, ours, others, f"{target:g}x as fast", f"{ratio:.2f}x", ratio >= target)


def at_most(workload: str, ours: Timing, others: dict[str, Timing], target: float) -> Result:
    ratio = ours.seconds / min(other.seconds for other in others.values())
    return Result(workload, ours, others, f"at most {target:g}x the time", f"{ratio:.2f}x", ratio <= target)


def share_of(workload: str, ours: Timing, full: Timing, target: float) -> Result:
    share = ours.seconds / full.seconds
    return Result(workload, ours, {"full run": full}, f"under {target:.0%}", f"{share:.1%}", share < target)


def memory(workload: str, ours: Timing, limit_gb: int) -> Result:
    peak = ours.peak_bytes / GB
    return Result(f"{workload}, memory", ours, {}, f"under {limit_gb} GB", f"{peak:.2f} GB", peak < limit_gb)


def under_a_second(workload: str, ours: Timing) -> Result:
    return Result(workload, ours, {}, "under 1 s", f"{ours.seconds:.2f} s", ours.seconds < 1)


def against_peers(bench: Bench, workload: str, target: float) -> Result:
    peers = {name: bench.best_into(bench.scratch / name, bench.peer(name, workload)) for name in PEERS}
    return faster(f"`{workload}`", bench.full_run(workload), peers, target)


def nightly(bench: Bench) -> Iterator[Result]:
    yield against_peers(bench, "nightly", 2)
    yield memory("`nightly`", bench.full_run("nightly"), 1)


def sweeps(bench: Bench) -> Iterator[Result]:
    yield against_peers(bench, "sweeps", 1.5)


def one_more_night(bench: Bench) -> Iterator[Result]:
    # Links, so that the cached input does not grow. Each try adds the next night.
    source, lake = bench.scratch / "growing", bench.lake("growing")
    source.mkdir()
    for night in bench.source("nightly").iterdir():
        (source / night.name).hardlink_to(night)
    command = bench.refresh(source, lake)
    rows_per_night = len(json.loads(generate.night_file(source, 0).read_bytes()))

    def nights() -> int:
        return len(list(source.iterdir()))

    def add_night() -> None:
        generate.write_night(source, nights())

    def timed(workload: str) -> Result:
        execute(command)
        ours = bench.best(command, before=add_night)
        bench.expect_runs(lake, rows_per_night * nights())
        return share_of(workload, ours, bench.full_run("nightly"), 0.15)

    yield timed("one more night")
    # A month is derived whole, so its last nights cost the most.
    while generate.nth_day(nights() + bench.repeats).day != 1:
        add_night()
    yield timed("one more night, at a month's end")


def nothing_new(bench: Bench) -> Iterator[Result]:
    for workload, target in (("nightly", 0.05), ("sweeps", 0.5)):
        ours = bench.best(bench.refresh(bench.source(workload), bench.lake(workload)))
        yield share_of(f"nothing new in `{workload}`", ours, bench.full_run(workload), target)


def ten_times(bench: Bench) -> Iterator[Result]:
    source = bench.cached("nightly-x10", lambda folder: generate.repeat_nightly(folder, bench.source("nightly"), 10))
    lake = bench.lake(source.name)
    ours = bench.best_into(lake, [*bench.refresh(source, lake), "--memory-limit", "2G"])
    bench.expect_runs(lake, 10 * bench.value(bench.lake("nightly"), "count(*)", "runs"))
    remove(lake)
    yield at_most("ten times `nightly`", ours, {"`nightly`": bench.full_run("nightly")}, 12)
    yield memory("ten times `nightly`", ours, 2)


def sample(bench: Bench) -> Iterator[Result]:
    lake = bench.lake("sample")
    command: Command = [bench.binary, "run", ROOT / "pipelines/sample.toml", "--lake", lake, "-q"]
    yield under_a_second("the sample pipeline", bench.best_into(lake, command))


def query(bench: Bench) -> Iterator[Result]:
    command: Command = [bench.binary, "sql", "--lake", bench.lake("nightly"), "--format", "json", FILTERED_QUERY]
    yield under_a_second("a filtered query on `nightly`", bench.best(command))


def minio(bench: Bench) -> Iterator[Result]:
    endpoint, key, secret = service("INFERLAKE_TEST_S3"), "inferlake", "inferlake-test-secret"
    # The environment holds nothing else, so neither tool can pick up the user's own cloud settings.
    env = ["env", "-i", f"PATH={os.environ['PATH']}"]
    aws = [f"AWS_ACCESS_KEY_ID={key}", f"AWS_SECRET_ACCESS_KEY={secret}", f"AWS_ENDPOINT_URL={endpoint}"]
    aws += ["AWS_REGION=us-east-1", "AWS_ALLOW_HTTP=true"]
    rclone = [*env, "rclone", "copy", "--config=", "--s3-provider=Minio", f"--s3-endpoint={endpoint}"]
    rclone += [f"--s3-access-key-id={key}", f"--s3-secret-access-key={secret}"]
    rclone += ["--transfers=32", "--fast-list", "--use-server-modtime"]  # its defaults would be too easy to beat

    count = generate.scaled(OBJECTS, bench.scale)
    prefix, lake, copy = f"inferlake-test/{bench.scratch.name}/objects", bench.lake("objects"), bench.scratch / "copy"
    execute([*rclone, bench.cached("objects", lambda folder: generate.sweeps(folder, count)), f":s3:{prefix}"])
    ours = bench.best_into(lake, [*env, *aws, *bench.refresh(f"s3://{prefix}", lake)])
    bench.expect_runs(lake, count)
    theirs = bench.best_into(copy, [*rclone, f":s3:{prefix}", copy])
    yield faster(f"{count:,} objects on MinIO", ours, {"rclone": theirs}, 1)


def postgres(bench: Bench) -> Iterator[Result]:
    url = service("INFERLAKE_TEST_POSTGRES")
    psql = ["psql", url, "--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"]
    clear = functools.partial(execute, [*psql, "-c", "drop schema if exists inferlake cascade", "-c", "checkpoint"])
    ours = bench.best([bench.binary, "load", url, "--lake", bench.lake("nightly")], before=clear)

    # psql is given what inferlake made: its tables, its indexes and its rows.
    tables, indexes = bench.scratch / "tables.sql", bench.scratch / "indexes.sql"
    execute(["pg_dump", url, "--schema=inferlake", "--section=pre-data", "--file", tables])
    execute(["pg_dump", url, "--schema=inferlake", "--section=post-data", "--file", indexes])
    names = """select format('inferlake.%I', relname) from pg_class
        where relnamespace = 'inferlake'::regnamespace and relkind = 'r' and relname <> '_inferlake' order by 1"""
    copies = []
    for number, name in enumerate(execute([*psql, "-c", names]).splitlines()):
        rows = bench.scratch / f"rows-{number}.tsv"
        execute([*psql, "-c", f"\\copy {name} to '{rows}'"])
        copies.append(f"--command=\\copy {name} from '{rows}'")

    create, index = [*psql, "--single-transaction", f"--file={tables}"], f"--file={indexes}"
    theirs = {
        "`\\copy`, indexes first": bench.best([*create, index, *copies], before=clear),
        "indexes last": bench.best([*create, *copies, index], before=clear),
    }
    clear()
    yield at_most("`nightly` into PostgreSQL", ours, theirs, 2)


# Each case, with the workloads whose lakes it needs.
CASES: dict[str, tuple[Callable[[Bench], Iterator[Result]], list[str]]] = {
    "nightly": (nightly, ["nightly"]),
    "sweeps": (sweeps, ["sweeps"]),
    "one-more-night": (one_more_night, ["nightly"]),
    "nothing-new": (nothing_new, ["nightly", "sweeps"]),
    "ten-times": (ten_times, ["nightly"]),
    "sample": (sample, []),
    "query": (query, ["nightly"]),
    "minio": (minio, []),
    "postgres": (postgres, ["nightly"]),
}


def arguments() -> argparse.Namespace:
    work = Path(tempfile.gettempdir()) / "inferlake-bench"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of inferlake")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES), metavar="NAME", help="of %(choices)s")
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="take the best of N tries (default: 3)")
    parser.add_argument("--scale", type=float, default=1.0, help="shrinks the inputs; the targets are for 1")
    parser.add_argument("--work", type=Path, default=work, help="where inputs are kept (default: %(default)s)")
    args = parser.parse_args()
    if args.repeats < 1 or not args.scale > 0:
        parser.error("--repeats and --scale must be above 0")
    if not args.binary.is_file():
        parser.error(f"{args.binary} does not exist")
    return args


def main() -> None:
    args = arguments()
    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    results = []
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=work) as scratch:
        bench = Bench(args.binary.resolve(), work / f"scale-{args.scale:g}", Path(scratch), args.scale, args.repeats)
        for workload in sorted({workload for name in args.only for workload in CASES[name][1]}):
            check_agreement(bench, workload)
        for name in dict.fromkeys(args.only):
            log(f"timing {name}")
            for result in CASES[name][0](bench):
                log(f"  {result}")
                results.append(result)

    print(f"Shortest wall time and highest peak RSS of {args.repeats}; scale {args.scale:g}; {os.cpu_count()} cores.\n")
    print("| workload | inferlake | against | target | measured | verdict |\n|---|---|---|---|---|---|")
    print(*results, sep="\n")


if __name__ == "__main__":
    main()
