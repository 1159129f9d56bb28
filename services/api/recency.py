"""The presets for how much age counts. `retrieval/ranking/recency.py` has the formulas."""

from typing import Literal

Recency = Literal["ties", "decay", "steps"]
