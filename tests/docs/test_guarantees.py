import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_each_test_that_the_guarantees_name_exists():
    named = re.findall(
        r"`(tests/[\w/]+\.py)(?:::(\w+))?`", (ROOT / "docs/guarantees.md").read_text()
    )
    assert len(named) > 10
    missing = [name for file, name in named if f"def {name}" not in (ROOT / file).read_text()]
    assert missing == []
