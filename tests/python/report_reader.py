"""Someone with a report in the browser, and inferlake in a terminal beside it."""

import json
import re
import subprocess
from urllib.parse import urlencode

# The page's own listener came first, so it has redrawn when this one is called.
WATCH = "window.redrawn = new Promise((done) => addEventListener('hashchange', () => done(), { once: true })); null"


class Reader:
    def __init__(self, page, inferlake):
        self.page, self.inferlake = page, inferlake

    def run(self, *arguments):
        done = subprocess.run([self.inferlake, *map(str, arguments)], env={}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def ask(self, *arguments):
        return json.loads(self.run(*arguments, "--format", "json"))

    def redraw(self, action):
        self.page.evaluate(WATCH)
        action()
        self.page.evaluate("Promise.race([window.redrawn, new Promise((_, fail) => setTimeout(fail, 60000))])")

    def follow(self, **choices):
        self.redraw(lambda: self.page.evaluate("(hash) => { location.hash = hash; }", urlencode(choices)))

    def choose(self, key, value):
        self.redraw(lambda: self.page.locator(f"#choose-{key}").select_option(value))

    def type(self, key, value):
        field = self.page.locator(f'[id="choose-{key}"]')
        field.fill(value)
        self.redraw(lambda: field.press("Enter"))

    def text(self, selector):
        return self.page.locator(selector).first.inner_text()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def traces(self, section, chart=0):
        return self.page.locator(f"#{section} .chart").nth(chart).evaluate("chart => chart.data")

    def point_at(self, section):
        """Moves the mouse to a point of a chart, and returns what appears."""
        self.page.locator(f"#{section} .chart").first.scroll_into_view_if_needed()
        box = self.page.locator(f"#{section} .chart").first.locator(".point").last.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        return self.page.locator(f"#{section} .hovertext").text_content()


def plotted(traces):
    return sorted((trace["meta"], x, y) for trace in traces for x, y in zip(trace["x"], trace["y"], strict=True))


def shows(text, value):
    """Whether the first number in a text is the value, to three digits."""
    found = re.search(r"\d[\d,]*\.?\d*", text)
    if found is None or value is None:
        return found is None and value is None
    return abs(float(found[0].replace(",", "")) - value) <= 0.005 * abs(value)
