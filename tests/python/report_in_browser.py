"""Usage: report_in_browser.py CHROMIUM INFERLAKE SCENARIO

Writes the report of ./lake and uses it as a reader would. Fails on a wrong value, a console error or a network request.
"""

import sys
from pathlib import Path

import report_answers
import report_results
from playwright.sync_api import sync_playwright
from report_reader import Reader


def main(chromium, inferlake, scenario):
    url = Path("report.html").resolve().as_uri()
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        page = browser.new_page(offline=True, viewport={"width": 1200, "height": 1000})
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        local = (url, "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(local) or problems.append(request.url))
        reader = Reader(page, inferlake)
        reader.run("report", "--output", "report.html")
        page.goto(url)
        try:
            (getattr(report_answers, scenario, None) or getattr(report_results, scenario))(reader)
            page.set_viewport_size({"width": 390, "height": 800})
            page.reload()
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
        finally:
            assert not problems, problems


if __name__ == "__main__":
    main(*sys.argv[1:])
