"""What is wrong with a server. Start-up enforces these, and `afterlog doctor` lists them.

Each server's module has one function that finds them. It changes nothing, works before the store
exists, and raises only if it cannot reach the server or sign in.
"""

import logging
from collections.abc import Sequence
from typing import Literal, NamedTuple

from afterlog.errors import ConfigurationError

logger = logging.getLogger("afterlog")

Severity = Literal["error", "warning", "advice"]
"""An error stops a process from starting, a warning is logged, and advice is only the doctor's."""


class Problem(NamedTuple):
    severity: Severity
    what: str
    """Whole sentences, which name the server and the harm."""
    cure: str

    def __str__(self) -> str:
        return f"{self.what} {self.cure}"


def enforce(problems: Sequence[Problem]) -> None:
    for problem in problems:
        if problem.severity == "warning":
            logger.warning("%s", problem)
    if errors := [str(problem) for problem in problems if problem.severity == "error"]:
        raise ConfigurationError("\n".join(errors))
