"""Measures Afterlog beside its peers and beside bare baselines, and writes tables and a chart.

    python -m benchmarks.speed DATA_FOLDER [--sections peers cost release fleet load fairness ...]

It needs Linux. The first run installs each peer in an environment of its own. Hindsight's
PostgreSQL needs micromamba, and the fleet needs what `make fleet-up` does. The release is taken
from this repository's history, and runs with the packages that are installed.
"""

import argparse
from functools import partial
from pathlib import Path

from benchmarks.speed import comparison, cost, fairness, fleet, load, release, report, scale
from benchmarks.speed.environments import REQUIREMENTS, UnavailablePeerError

_DOCS = Path(__file__).parents[2] / "docs" / "speed"
_SECTIONS = ("peers", "cost", "release", "fleet", "load", "fairness", "subject", "store")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path, help="the folder of the public data sets")
    add("--sections", nargs="+", choices=_SECTIONS, default=_SECTIONS, help="store takes longest")
    add("--peers", nargs="*", choices=REQUIREMENTS, default=list(REQUIREMENTS))
    add("--release", default=release.LAST, metavar="COMMIT", help="to compare with")
    add("--size", type=float, default=1, help="a share of the data, such as 0.1, for a quick look")
    add("--out", type=Path, help="by default docs/speed, or with --size, nothing is written")
    arguments = parser.parse_args()
    if not 0.01 <= arguments.size <= 1:
        parser.error("--size must be from 0.01 to 1")
    if not (arguments.data / "support-chats.jsonl.gz").is_file():
        parser.error(f"{arguments.data} has no support-chats.jsonl.gz. See docs/benchmarks.md.")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    out = arguments.out or (_DOCS if arguments.size == 1 else None)
    runs = {
        "peers": partial(comparison.compare, peers=arguments.peers),
        "cost": cost.measure,
        "release": partial(release.measure, commit=arguments.release),
        "fleet": fleet.measure,
        "load": load.measure,
        "fairness": fairness.measure,
        "subject": scale.of_a_subject,
        "store": scale.of_the_store,
    }
    for name in arguments.sections:
        try:
            section = runs[name](arguments.data, arguments.size)
        except UnavailablePeerError as error:
            raise SystemExit(f"{error}\nTo go without a peer, name the rest in --peers.") from None
        print(report.markdown(section), flush=True)
        if out:
            report.save(out, name, section)


if __name__ == "__main__":
    main()
