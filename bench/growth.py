"""How time and memory grow with inputs that invite a quadratic join, and whether a memory limit holds."""

import json
import shutil
from collections.abc import Iterator

import generate
from harness import Bench
from measure import Command, execute, remove
from results import Result, at_most, memory, share_of, within

# Each shape at two sizes, of which the second has ten times the rows.
SIZES = {
    "rounded": (2_000, 20_000),
    "console": (5_000, 50_000),
    "snapshots": (20, 63),
    "variants": (70, 700),
    "builds": (36, 365),
    "power": (100, 1_000),
}
LIMITS = {"512M": 512 * 10**6, "1G": 10**9}


def refresh(bench: Bench, shape: str, size: int) -> Command:
    source = bench.shaped(shape, generate.scaled(size, bench.scale))
    pipeline, lake = source / "inferlake.toml", bench.lake(shape)
    return [bench.binary, "run", pipeline, "--lake", lake, "-q"] if pipeline.exists() else bench.refresh(source, lake)


def growth(bench: Bench) -> Iterator[Result]:
    for shape, sizes in SIZES.items():
        small, large = (bench.best_into(bench.lake(shape), refresh(bench, shape, size)) for size in sizes)
        remove(bench.lake(shape))
        yield at_most(f"`{shape} {sizes[1]}`", large, {f"`{shape} {sizes[0]}`": small}, 12)
        yield memory(f"`{shape} {sizes[1]}`", large, 1)
    yield one_more_night_of_variants(bench)


def one_more_night_of_variants(bench: Bench) -> Result:
    """Each night has a new engine version, which must not send the comparisons through all history."""
    nights, source, lake = SIZES["variants"][1], bench.scratch / "variants", bench.lake("variants")
    shutil.copytree(bench.shaped("variants", generate.scaled(nights, bench.scale)), source)
    command: Command = [bench.binary, "run", source / "inferlake.toml", "--lake", lake, "-q"]
    last = sorted((source / "results").iterdir())[-bench.tries :]
    withheld = [night.rename(source / night.name) for night in last]
    full = bench.best_into(lake, command)
    ours = bench.best(command, before=lambda: shutil.move(withheld.pop(0), source / "results"))
    remove(lake)
    return share_of(f"one more night of `variants {nights}`", ours, full, 0.5)


def memory_limit(bench: Bench) -> Iterator[Result]:
    for shape, size in (("one_month", 1_000_000), ("sheet", 1_000_000), ("requests", 20_000_000)):
        command, lake = refresh(bench, shape, size), bench.lake(shape)
        remove(lake)
        rows = json.loads(execute([*command, "--format", "json"]))["rows"]
        for name, limit in LIMITS.items():
            ours = bench.best_into(lake, [*command, "--memory-limit", name])
            for table in ("runs", "points", "frontier", "requests"):
                bench.expect_rows(lake, table, rows[table])
            yield within(f"`{shape} {size}`, `--memory-limit {name}`", ours, limit)
        remove(lake)
