"""Scenarios that hold the report's answers to those of the commands."""

import shlex
from math import isclose

from report_reader import plotted, shows

OPTIONS = {
    "model": "--model",
    "workload": "--workload",
    "speed": "--interactivity",
    "ttft": "--max-ttft",
    "percentile": "--percentile",
    "tokens": "--tokens",
    "per": "--price",
    "demand": "--demand-tps",
    "utilization": "--utilization",
}
R1 = {"model": "DeepSeek-R1", "workload": "8192/1024"}
OFFERS = """sceneOf(chosenView().view).offers.map(({ deployed, onlyFaster, gpus, caveats, perGpu }) =>
    [deployed.series_id, deployed.point_id, onlyFaster, gpus, caveats.sort(), perGpu])"""


def check_against_plan(reader, **asked):
    reader.follow(**asked)
    options = [word for key, value in asked.items() if key in OPTIONS and value for word in (OPTIONS[key], value)]
    plan = reader.ask("plan", *options, *["--any-checkpoint"] * ("checkpoints" in asked))
    assert plan, asked
    per_gpu = f"{asked.get('tokens', 'total')}_tps_per_gpu"
    for row, (*offer, throughput) in zip(plan, reader.page.evaluate(OFFERS), strict=True):
        only_faster = row["basis"] == "slowest" and asked["speed"] != ""
        caveats = sorted(row["caveats"].split(", ")) if row.get("caveats") else []
        assert offer == [row["series_id"], row["point_id"], only_faster, row.get("gpus"), caveats], (asked, offer, row)
        assert isclose(throughput, row[per_gpu], rel_tol=1e-9), (asked, row)
    for row, cost in zip(plan[:12], reader.texts(f"#ranking td.by-{asked['per']}"), strict=True):
        assert shows(cost, row.get("usd_per_mtok")), (asked, cost, row)
    if "demand" in asked:
        for row, fleet in zip(plan[:12], reader.texts("#ranking td.fleet > div"), strict=True):
            assert shows(fleet.split(" an hour")[0], row.get("usd_per_hour")), (asked, fleet, row)
    assert reader.text("h1").startswith(plan[0]["hardware"].upper())
    assert shows(reader.text("#answer .figures strong"), plan[0]["usd_per_mtok"])
    return plan


def plans(reader):
    for asked in [
        {**R1, "speed": 50, "per": "owned"},
        {**R1, "speed": 137.5, "per": "rented", "tokens": "output"},
        {**R1, "speed": 33, "per": "on_demand", "ttft": 2000},
        {**R1, "speed": "", "per": "owned", "ttft": 1000},
        {**R1, "speed": 50, "per": "owned", "demand": 1_000_000, "utilization": 70},
        {**R1, "speed": 50, "per": "owned", "percentile": "p50"},
        {"model": "Qwen 3.5", "workload": "8192/1024", "speed": 20, "per": "rented", "demand": 50_000},
        {"model": "Kimi-K3", "workload": "agentic", "speed": 75, "per": "owned", "tokens": "output"},
    ]:
        plan = check_against_plan(reader, **asked)
    assert reader.ask(*shlex.split(reader.text("#ranking code"))[1:]) == plan
    assert "Cached input: over 20% of the input" in reader.text("#answer")

    # Straight lines between the points name another winner here.
    reader.follow(**R1, speed=200, per="mw")
    targets = reader.ask(
        "sql",
        "select * from frontier_targets where model = 'DeepSeek-R1' and workload = '8192/1024' and target_tps = 200 "
        "and basis = 'interpolated' order by total_tps_per_mw desc",
    )
    curves = [trace for trace in reader.traces("frontier") if trace["mode"] == "lines"]
    drawn = {series: y for series, x, y in plotted(curves) if x == 200}
    assert len(drawn) == len(targets) > 1
    assert all(isclose(drawn[row["series_id"]], row["total_tps_per_mw"], rel_tol=1e-9) for row in targets)
    assert reader.text("h1").startswith(targets[0]["hardware"].upper())

    reader.follow(speed=50, per="owned")
    reader.page.locator("#overview .more").click()
    overview = reader.texts("#overview tbody tr")
    winners = reader.ask("sql", "select * from frontier_targets where target_tps = 50 and rank = 1")
    assert winners
    for row in winners:
        start = row["model"] + row["workload"].replace("/", " in, ")
        assert any(line.startswith(start) and row["hardware"].upper() in line for line in overview), row


def rivals(reader):
    """At 50 tokens/s the H100 does 1,000 tokens/s per GPU and the H200 1,010. The B200 ran only at 100."""
    asked = {"model": "Acme-7B", "workload": "1024/1024", "speed": 50}
    reader.follow(**asked, per="gpu")
    assert reader.text("h1").startswith("H200 and H100 tie for the most throughput per GPU")
    assert reader.texts("#ranking td.place") == ["1", "1", "3"]
    assert "1 blocked by a caveat; 1 offline" in reader.text("#ranking")

    reader.choose("per", "owned")
    reader.page.locator("#controls summary").click()
    reader.type("owned.b200", "0.36")
    assert reader.text("h1").startswith("B200 has the lowest cost")
    assert reader.text("h1").endswith("measured only from 100 tokens/s up")
    # $0.36 buys 3,600 s of 500 tokens/s.
    assert reader.text("#answer .figures strong") == "$0.200"
    assert "B200 owned at $0.36" in reader.text("#answer")
    reader.type("utilization", "50")
    assert reader.texts("#answer .figures strong")[:2] == ["$0.200", "$0.400"]

    assert "Other checkpoints: Acme-7B-FP8" in reader.text("#answer")
    assert check_against_plan(reader, **asked, per="owned", checkpoints="all")[0]["model"] == "Acme-7B-FP8"
    check_against_plan(reader, **{**asked, "speed": 30}, per="owned", percentile="p99", ttft=500)
    reader.type("speed", "1000")
    assert reader.text("h1").startswith("Nothing measured serves Acme-7B at 1,000")


def comparisons(reader):
    overall = reader.ask("compare", "--baseline", "variant = 'article'", "--candidate", "variant = 'v032'", "--overall")
    shown = {row["metric"]: row for row in reader.page.evaluate("lake.overall")}
    assert len(reader.texts(".overall tbody tr")) == len(overall)
    for row in overall:
        assert (shown[row["metric"]]["verdict"], shown[row["metric"]]["pairs"]) == (row["verdict"], row["pairs"])
        assert all(isclose(shown[row["metric"]][key], row[key]) for key in ["change_pct", "ci_low_pct", "ci_high_pct"])
    better = sum(row["verdict"] == "better" for row in overall)
    assert reader.text(".verdict").startswith(f"Better in {better} of {len(overall)} metrics")
    query = "select sum(requests_failed) as n from runs where source = 'paired' group by variant order by variant"
    baseline, candidate = (row["n"] for row in reader.ask("sql", query))
    for fact in ["by 2% or more", "3 rounds a side", f"{baseline} in the baseline, {candidate} in the candidate"]:
        assert fact in reader.text("#comparisons")

    cases = reader.ask("sql", "select * from comparisons where metric = 'output_tps'")
    lines = reader.texts(".cases tbody tr")
    assert len(lines) == len(cases)
    for row in cases:
        assert any(line.startswith(row["case_name"]) and line.endswith(row["verdict"]) for line in lines), row
    assert len(reader.traces("predictions")[1]["x"]) == 807


def history(reader):
    """Throughput rises from 1,000 to 1,500 on the 11th, with version 0.2."""
    reader.follow(per="gpu", speed=50)
    [line] = reader.traces("progress")
    assert (line["x"][:2], line["y"][:2]) == (["2026-10-01", "2026-10-11"], [1000, 1500])
    marks = reader.page.locator("#progress .chart").evaluate("chart => chart.layout.shapes")
    assert [(mark["x0"], mark["label"]["text"]) for mark in marks] == [("2026-10-11", "▲")]
    for fact in ["11 Oct 2026", "0.1 → 0.2", "+50.0%"]:
        assert fact in reader.text("#progress tbody tr")
