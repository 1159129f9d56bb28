"""Settings that decide which facts are read out of messages."""

import json
import tomllib
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from afterlog.projections.rulebook.schema import Rules
from afterlog.services.problems import describe
from afterlog.services.settings.llm import LlmSettings
from afterlog.streams.errors import InvalidInputError


class RuleSettings(BaseModel):
    rules: Rules = Rules()
    llm: LlmSettings | None = None
    """Turns the enricher on."""

    def generation_rules(self) -> dict[str, Any]:
        """What a new generation is built under, as the JSON that the control log keeps."""
        return _for_a_generation(self.rules)


def read_rules(document: str | Mapping[str, Any]) -> dict[str, Any]:
    """Checks rules, and gives them as `generation_rules` does.

    They may be TOML or JSON, as text or parsed, and either stand alone or under `rules`.
    """
    parsed = _parse(document) if isinstance(document, str) else document
    try:
        settings = RuleSettings.model_validate({"rules": parsed.get("rules", parsed)})
    except ValidationError as error:
        raise InvalidInputError(f"Bad rules: {describe(error, RuleSettings)}.") from None
    return settings.generation_rules()


def _for_a_generation(rules: Rules) -> dict[str, Any]:
    from afterlog.projections.extraction.reader import RULES_VERSION

    return {"version": RULES_VERSION, "rules": rules.model_dump(mode="json", exclude_unset=True)}


def _parse(text: str) -> dict[str, Any]:
    text = text.removeprefix("\ufeff")
    try:
        parsed: dict[str, Any] = (json if text.lstrip().startswith("{") else tomllib).loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"The rules are neither TOML nor JSON: {error}.") from None
    return parsed
