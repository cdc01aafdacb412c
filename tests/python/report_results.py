"""Scenarios on how the report shows results, whatever they lack."""

import csv

from playwright.sync_api import expect
from report_reader import plotted


def saved(reader):
    with reader.page.expect_download() as download:
        reader.page.locator("#save").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def sample(reader):
    page = reader.page
    assert page.locator(".cut").count() == 0
    current = reader.ask("sql", "select * from current_points")
    assert sorted(row["point_id"] for row in saved(reader)) == sorted(row["point_id"] for row in current)

    reader.follow(model="deepseek-r1", workload="8192/1024", per="gpu", scale="log")
    assert "DeepSeek-R1" in reader.text("h1")
    own = [row for row in current if (row["model"], row.get("workload")) == ("DeepSeek-R1", "8192/1024")]
    dots = plotted(trace for trace in reader.traces("frontier") if trace["mode"] == "markers")
    assert dots == sorted((row["series_id"], row["interactivity_tps"], row["total_tps_per_gpu"]) for row in own)
    assert page.locator("#frontier .chart").evaluate("chart => chart.layout.yaxis.type") == "log"

    assert "per-gpu-results.json" in reader.point_at("frontier")
    page.mouse.down()
    page.mouse.up()
    for fact in ["per-gpu/per-gpu-results.json", "record ", "from the file itself"]:
        expect(page.locator("#pinned")).to_contain_text(fact)
    clicked = reader.text("#pinned")
    page.keyboard.press("Escape")
    expect(page.locator("#pinned")).to_be_hidden()
    page.locator("#frontier .chart").press("ArrowLeft")
    assert reader.text("#pinned") not in ("", clicked)
    page.keyboard.press("Escape")

    box = page.locator("#frontier .chart").bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 300, steps=3)
    page.mouse.up()
    assert page.locator("#frontier .chart").evaluate("chart => chart.layout.xaxis.autorange") is False

    reader.redraw(lambda: page.locator("#frontier .legend button").first.press("Enter"))
    expect(page.locator("#frontier .legend [aria-pressed=true]")).to_be_focused()

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 718, "height": 1000})
    for legend in page.locator(".keyed .legend").all():
        assert legend.evaluate(
            "all => all.scrollHeight <= all.clientHeight && all.getBoundingClientRect().right <= 718"
        )
    page.emulate_media(media="screen")

    reader.follow(model="absent")
    assert "the model “absent”, which is not here" in reader.text("#answer")


def no_count(reader):
    """Two variants at three loads, with no hardware or GPU count."""
    for line in ["peaks at 900 output tokens/s", "--set hardware=NAME", "--set num_gpus=N"]:
        assert line in reader.text("#answer")
    assert reader.texts("#load .legend b") == ["=1+1", "plain"]

    def drawn(chart):
        return [(trace["x"], trace["y"]) for trace in reader.traces("load", chart)]

    assert drawn(0) == [([1, 4, 16], [60, 220, 900]), ([1, 4, 16], [50, 180, 700])]
    assert [drawn(chart)[1][1] for chart in (1, 2, 3)] == [[100, 110, 120], [20, 21, 22], [2100, 2200, 2300]]
    reader.choose("statistic", "p99")
    assert drawn(1)[1][1] == [200, 300, 400]

    heading = reader.page.locator("#results .sort", has_text="Output tokens/s")
    heading.click()
    heading.click()
    assert [row["output_tps"] for row in saved(reader)] == ["900", "700", "220", "180", "60", "50"]
    reader.page.locator("#search").fill("=1+")
    assert len(reader.texts("#results tbody tr")) == 3
    assert {row["variant"] for row in saved(reader)} == {"'=1+1"}


def one_point(reader):
    assert reader.text("h1").startswith("H100 serves Model-1 at 50 tokens/s per user")
    reader.page.locator("#results .pin").press("Enter")
    for fact in ["deep/" * 40 + "a.json", "8, from a key=value in the path"]:
        assert fact in reader.text("#pinned")


def names(reader):
    page = reader.page
    [point] = reader.ask("sql", "select distinct model, variant from points")
    assert point["model"] in reader.text("h1")
    assert point["variant"] in reader.text("#frontier .legend")
    hovered = reader.point_at("frontier")
    assert point["variant"] in hovered
    assert "…" in hovered and hovered.endswith(".json")

    reader.redraw(lambda: page.locator("#choose-model").dispatch_event("change"))
    assert page.evaluate("new URLSearchParams(location.hash.slice(1)).get('model')") == point["model"]
    reader.follow(model="<img src=x>", per="constructor", speed="%", series="<b>", ttft=-1)
    assert point["model"] in reader.text("h1")
    assert page.locator("img").count() == 0


def gaps(reader):
    assert reader.text("h1").startswith("HOMEMADE serves unpriced")
    reader.choose("per", "owned")
    assert "No hardware that qualifies has a price" in reader.text("#answer")
    reader.choose("model", "unplaced")
    assert "1 result has no hardware" in reader.text("#answer")
    reader.choose("model", "")
    assert reader.text("h1") == "Unnamed model reaches 1,000 output tokens/s"
    assert "--set model=NAME" in reader.text("#answer")
    [health] = reader.texts("#health")
    for fact in ["broken.json", "Skipped files: 1", "notes.json", "left out of the medians: 1", "50 requests failed"]:
        assert fact in health, health


def cut(reader):
    shown = len(reader.texts("#frontier .legend button"))
    assert f"{shown} of 40 series" in reader.text("#answer .cut")


def every_result(reader):
    current = reader.ask("sql", "select point_id from current_points")
    assert sorted(row["point_id"] for row in saved(reader)) == sorted(row["point_id"] for row in current) != []
