"""How long the console takes to open a customer with 10,000 messages, against one with 100.

Run: python -m benchmarks.console DATA_FOLDER (with Chromium on PATH)
"""

import argparse
import os
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from afterlog import Memory
from benchmarks.datasets import support_lines
from benchmarks.serving import server
from tests.console.browser import launch

SIZES = (100, 10_000)

_KEPT = ("role", "content", "at")

# From the page's own start, or from now, until both messages and facts have been painted.
_OPENED = """async (hash) => {
    const start = hash ? performance.now() : 0;
    if (hash) location.hash = hash;
    const frame = () => new Promise(requestAnimationFrame);
    while (!document.querySelector(".message") || !document.querySelector(".facts")) {
        const failure = document.querySelector(".empty");
        if (failure?.closest(".memory, [role=alert]")) throw new Error(failure.textContent);
        await frame();
    }
    await frame();
    return performance.now() - start;
}"""


def fill(store: Path, data: Path, customers: int) -> None:
    """Each customer has the first so many lines, as if one person had had all those chats."""
    lines = list(support_lines(data))
    with Memory(store) as memory:
        for n in range(customers):
            for size in SIZES:
                messages = [
                    {"session": line["user"]} | {name: line[name] for name in _KEPT}
                    for line in lines[:size]
                ]
                memory.add(messages, user=f"{size}-{n}")
        memory.add("My name is Ada", user="warm-up")
        memory.sync()


def by_link(page: Page, url: str, user: str) -> float:
    page.goto("about:blank")
    page.goto(f"{url}/#/customer?subject=user:{user}", wait_until="commit")
    return page.evaluate(_OPENED, None)


def by_click(page: Page, url: str, user: str) -> float:
    page.goto(f"{url}/#/playground")
    page.get_by_label("Customer id").wait_for()
    return page.evaluate(_OPENED, f"#/customer?subject=user:{user}")


def measure(page: Page, url: str, rounds: int) -> dict[str, dict[int, list[float]]]:
    """A first opening finds nothing of the customer in the server's cache."""
    times: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    by_link(page, url, "warm-up")  # So that the browser has the console's files.
    for n in range(2 * rounds):
        way, opener = ("a link", by_link) if n % 2 else ("a click", by_click)
        for visit in ("first", "again"):
            for size in SIZES:
                times[f"By {way}, {visit}"][size].append(opener(page, url, f"{size}-{n}"))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of the public data sets")
    parser.add_argument("--rounds", type=int, default=4)
    arguments = parser.parse_args()
    os.environ["AFTERLOG_EMBEDDER"] = "none"  # The page embeds nothing.
    with tempfile.TemporaryDirectory() as store:
        fill(Path(store), arguments.folder, 2 * arguments.rounds)
        with server("--data", store) as (url, _), sync_playwright() as playwright:
            page = launch(playwright).new_page(locale="en")
            page.set_default_timeout(0)
            times = measure(page, url, arguments.rounds)
    print("| Opened | 100 messages | 10,000 | Ratio |\n|---|---|---|---|")
    for name, taken in times.items():
        short, long = (statistics.median(taken[size]) for size in SIZES)
        print(f"| {name} | {short:.0f} ms | {long:.0f} ms | {long / short:.2f} |")


if __name__ == "__main__":
    main()
