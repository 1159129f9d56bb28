"""What a scene shows, and what it claims."""

from typing import Literal

from pydantic import BaseModel, computed_field


class Speech(BaseModel):
    kind: Literal["speech"] = "speech"
    speaker: str
    text: str


class Exhibit(BaseModel):
    kind: Literal["exhibit"] = "exhibit"
    caption: str
    text: str


class Check(BaseModel):
    kind: Literal["check"] = "check"
    claim: str
    passed: bool


class Scene(BaseModel):
    title: str
    steps: list[Speech | Exhibit | Check] = []

    def hear(self, speaker: str, text: str) -> None:
        self.steps.append(Speech(speaker=speaker, text=text))

    def show(self, caption: str, text: str) -> None:
        self.steps.append(Exhibit(caption=caption, text=text))

    def check(self, claim: str, passed: bool) -> None:
        self.steps.append(Check(claim=claim, passed=passed))


class Story(BaseModel):
    scenes: list[Scene]

    @property
    def checks(self) -> list[Check]:
        return [step for scene in self.scenes for step in scene.steps if isinstance(step, Check)]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)
