"""What a seed is to try. Each has a few kinds of fault, as all at once would let little happen."""

import random
from typing import NamedTuple

ODDS = {
    "crash": 0.02,
    "orphan": 0.15,
    "lost publish": 0.3,
    "pause": 0.04,
    "lost answer": 0.04,
    "late write": 0.04,
    "slow request": 0.03,
    "slow answer": 0.03,
    "misdelivery": 0.15,
}
"""That a mishap befalls one operation."""
_STRIKES = ["outage", "kill", "merge", "lose_tables", "set_clock_back"]
_FLEET_STRIKES = ["lose_working_memory", "expire_tails", "delay_control_news"]
_FLEET_STRIKES += ["roll_working_memory_back", "stop_the_workers"]
_SUBJECTS = [("north", "mei"), ("south", "mei"), ("north", "li")]


class Plan(NamedTuple):
    mode: str
    mishaps: list[str]
    strikes: list[str]
    """The names of methods of `Faults`."""
    subjects: list[tuple[str, str]]
    switches: int
    """How many calls the operator makes on generations."""

    @classmethod
    def of(cls, seed):
        draw = random.Random(f"plan {seed}")
        mode = "fleet" if draw.random() < 0.85 else "embedded"
        return cls(
            mode,
            draw.sample(list(ODDS), draw.randint(1, 4)),
            draw.sample(_STRIKES + _FLEET_STRIKES * (mode == "fleet"), draw.randint(1, 3)),
            _SUBJECTS[: draw.randint(1, 3)],
            draw.choice([0, 0, 2, 3]),
        )

    def has(self, traits):
        return {self.mode, *self.mishaps, *self.strikes}.issuperset(traits)
