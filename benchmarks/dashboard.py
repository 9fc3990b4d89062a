"""How long the dashboard's pages take, and how that changes when the project is ten times as large."""

import tempfile
import time
from statistics import median

from bot.clock import ManualClock
from tests.dashboard.sample import REPOSITORY, Site

SIZES = ((500, 20_000), (5_000, 200_000))  # open pull requests, builds
PATHS = (
    "/",
    "/?page=999",
    "/?search=onnx",
    "/?state=failed",
    "/?state=passed",
    "/attention",
    "/branches",
    "/stalls",
    "/jobs",
    "/jobs?days=7",
    "/builds",
    "/builds?job=edge&outcome=failed",
    "/builds?number=10",
    "/flaky",
    f"/pulls/{REPOSITORY}/10",
    "/metrics",
)
RUNS = 11


def milliseconds(site: Site, path: str) -> float:
    started = time.thread_time()
    status = site.get(path).status_code
    if status != 200:
        raise SystemExit(f"{path} answered {status}")
    return (time.thread_time() - started) * 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        sites = [Site(f"sqlite:///{folder}/{pulls}.db", ManualClock()) for pulls, _ in SIZES]
        for site, (pulls, builds) in zip(sites, SIZES, strict=True):
            site.fill(pulls, builds)
            site.fill_merge_queue(pulls)
            site.fill_branch(pulls // 10)
        print(f"Median processor time of {RUNS} requests, with (open pull requests, builds) of {SIZES}")
        for path in PATHS:
            pairs = [[milliseconds(site, path) for site in sites] for _ in range(RUNS)]
            small, large = (median(times) for times in zip(*pairs, strict=True))
            print(f"{path:32} {small:6.1f} ms {large:6.1f} ms {large / small:5.2f} times")
        for site in sites:
            site.close()


if __name__ == "__main__":
    main()
