"""The cases that are timed, and their targets."""

import functools
import json
import os
import sys
from collections.abc import Callable, Iterator

import generate
from growth import growth, memory_limit
from harness import HERE, Bench
from measure import Command, execute, remove
from results import Result, Round, at_most, faster, memory, share_of, under_a_second

OBJECTS = 5_000
FILTERED_QUERY = """
    select hardware, count(*) as points, max(total_tps_per_mw) as best_tps_per_mw
    from points
    where model = 'DeepSeek-R1' and workload = '8192/1024' and interactivity_tps >= 50
    group by hardware"""


def service(variable: str) -> str:
    return os.environ.get(variable) or sys.exit(f"error: {variable} is not set: use scripts/with-test-services")


def against_peers(bench: Bench, workload: str, target: float) -> Result:
    return faster(f"`{workload}`", [bench.round(workload) for _ in range(bench.rounds)], target)


def nightly(bench: Bench) -> Iterator[Result]:
    result = against_peers(bench, "nightly", 2)
    yield result
    yield memory("`nightly`", result.ours, 1)


def sweeps(bench: Bench) -> Iterator[Result]:
    yield against_peers(bench, "sweeps", 1.5)


def sheet(bench: Bench) -> Iterator[Result]:
    yield against_peers(bench, "sheet", 0.6)


def requests(bench: Bench) -> Iterator[Result]:
    yield against_peers(bench, "requests", 1)
    workload = "many-requests"
    ours, lake, rows = bench.full_run(workload), bench.lake(workload), bench.rows(workload)
    bench.expect_rows(lake, "requests", rows)
    remove(lake)
    yield memory(f"{rows:,} requests", ours, 1)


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
        bench.expect_rows(lake, "runs", rows_per_night * nights())
        return share_of(workload, ours, bench.full_run("nightly"), 0.15)

    yield timed("one more night")
    # A month's history is traced whole, so its last nights cost the most.
    while generate.nth_day(nights() + bench.tries).day != 1:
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
    bench.expect_rows(lake, "runs", 10 * bench.value(bench.lake("nightly"), "count(*)", "runs"))
    remove(lake)
    yield at_most("ten times `nightly`", ours, {"`nightly`": bench.full_run("nightly")}, 12)
    yield memory("ten times `nightly`", ours, 2)


def sample(bench: Bench) -> Iterator[Result]:
    lake = bench.lake("sample")
    command: Command = [bench.binary, "run", HERE.parent / "pipelines/sample.toml", "--lake", lake, "-q"]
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
    bench.expect_rows(lake, "runs", count)
    theirs = bench.best_into(copy, [*rclone, f":s3:{prefix}", copy])
    yield faster(f"{count:,} objects on MinIO", [Round(ours, {"rclone": theirs})], 1)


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


# Each case, with the workloads that are checked first and whose lakes it needs.
CASES: dict[str, tuple[Callable[[Bench], Iterator[Result]], list[str]]] = {
    "nightly": (nightly, ["nightly"]),
    "sweeps": (sweeps, ["sweeps"]),
    "sheet": (sheet, ["sheet"]),
    "requests": (requests, ["requests"]),
    "one-more-night": (one_more_night, ["nightly"]),
    "nothing-new": (nothing_new, ["nightly", "sweeps"]),
    "ten-times": (ten_times, ["nightly"]),
    "growth": (growth, []),
    "memory-limit": (memory_limit, []),
    "sample": (sample, []),
    "query": (query, ["nightly"]),
    "minio": (minio, []),
    "postgres": (postgres, ["nightly"]),
}
