"""Runs the simulation. See docs/contributing.md."""

import argparse
import gc
import json
import os
import re
import sys
import time
from collections import Counter
from itertools import count, islice

from tests.simulation.plan import Plan

_SEEDS_FOR_A_BUG = 300


def main():
    parser = argparse.ArgumentParser("python -m tests.simulation", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--seeds", type=int, default=1, help="how many")
    parser.add_argument("--trace", action="store_true", help="print all that happens")
    parser.add_argument(
        "--twice", type=int, default=0, metavar="N", help="repeat the first N seeds"
    )
    parser.add_argument("--clickhouse", action="store_true", help="repeat them on real ClickHouse")
    parser.add_argument("--planted", action="store_true", help="also look for each planted bug")
    options = parser.parse_args()
    if os.environ.get("PYTHONHASHSEED") != "0":  # The order of every set of strings hangs on it.
        os.execve(
            sys.executable,
            [sys.executable, *sys.orig_argv[1:]],
            os.environ | {"PYTHONHASHSEED": "0"},
        )
    report = run_seeds(options)
    if options.planted:
        report["planted"] = find_planted_bugs()
    print(json.dumps(report, indent=2))
    missed = None in report.get("planted", {}).values()
    return bool(report["failed"] or report["differed"] or missed)


def run_seeds(options):
    from tests.simulation.real_clickhouse import real_database
    from tests.simulation.run import simulate

    gc.freeze()
    gc.set_threshold(20_000)
    failed, differed, counts, started = {}, [], Counter(), time.process_time()
    for seed in range(options.seed, options.seed + options.seeds):
        outcome = simulate(seed)
        counts += outcome.counts
        if (seed + 1) % 250 == 0:
            print(f"Up to seed {seed}, {len(failed)} have failed.", file=sys.stderr)
        if options.trace:
            print(*outcome.trace, sep="\n", file=sys.stderr)
        if outcome.failure:
            failed[seed] = outcome.failure.splitlines()[-1]
            again = f"python -m tests.simulation --seed {seed} --trace"
            print(f"{outcome.failure}Seed {seed} failed. To see it: {again}\n", file=sys.stderr)
        if seed < options.seed + options.twice:
            repeated = simulate(seed, real_database) if options.clickhouse else simulate(seed)
            if (repeated.trace, bool(repeated.failure)) != (outcome.trace, bool(outcome.failure)):
                differed.append(seed)
    return {
        "seeds": options.seeds,
        "failed": failed,
        "differed": differed,
        "cpu_seconds": round(time.process_time() - started, 1),
        "happened": dict(sorted(counts.items())),
    }


def find_planted_bugs():
    """For each, the first seed that makes the right complaint."""
    from tests.simulation.planted import BUGS
    from tests.simulation.run import simulate

    found = {}
    for name, bug in BUGS.items():
        seeds = islice((seed for seed in count() if Plan.of(seed).has(bug.needs)), _SEEDS_FOR_A_BUG)
        with bug.planted():
            failures = ((seed, simulate(seed).failure) for seed in seeds)
            caught = (s for s, f in failures if f and re.search(bug.complaint, f.splitlines()[-1]))
            found[name] = next(caught, None)
    return found


if __name__ == "__main__":
    sys.exit(main())
