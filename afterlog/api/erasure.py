"""Erasing, and the rules about when it must or must not happen."""

from datetime import datetime
from typing import Any, Literal

from afterlog.api.arguments import Arguments, argument
from afterlog.api.base import (
    Access,
    Actor,
    Addressed,
    Call,
    Read,
    Result,
    Retriable,
    Served,
    Subject,
)
from afterlog.api.facts import Fact
from afterlog.api.ids import Id, Text
from afterlog.api.methods import Calls, Face, method


class Erasure(Result):
    id: str
    extent: Literal["subject", "sessions", "items"]
    reason: Literal["request", "retention"]
    state: Literal["hidden", "keys-destroyed", "done"]
    """No read sees it from `hidden` on. At `done` it has been purged, and looked for again."""
    requested_at: datetime
    requested_by: Actor = Actor()
    messages: int
    facts: int
    keys: int
    linked: list[str]
    """The jobs for the subject's visitors. `messages` and `facts` count what those take too."""
    part_of: str | None = None
    """The customer's job whose counts include this visitor's."""
    certificate: dict[str, Any] | None
    """Signed, once it is done. It holds no personal data."""


class Erasing(Addressed, Retriable, Call[Erasure]):
    access = Access.WRITE

    wait: bool = False
    """Whether to wait for the purge and its certificate."""


class WithEarlier(Arguments):
    earlier: bool | None = None
    """Also erases the values that its facts had replaced, which would come back as pending.

    By default it does so for a key that is bound to the subject.
    """


class Forgetting(WithEarlier):
    id: Id = argument(kw_only=False)
    """A message's, an event's or a fact's."""
    everywhere: bool = False
    """Also erases all else that holds the fact's value, or the values read from the message."""


class Forget(Forgetting, Erasing):
    """Erases one message, event or fact, and all that was derived from it.

    No read sees it once this returns. With `wait`, it has also been purged and certified, and its
    own key has been destroyed.

    `everywhere` also takes all else that holds its value, such as the agent's reply. `earlier` also
    takes the values that it had replaced. `preview_forget` lists what would go.
    """

    name = "forget"


class Place(Result):
    id: str
    kind: str
    """message, event, summary, staff-note, state-set, task-updated, document, and so on."""
    role: str | None
    session: str | None
    at: datetime
    text: str
    """Its first 2,000 characters."""


class ForgetPreview(Served):
    places: list[Place]
    """All that would go, other than facts, oldest first."""
    facts: list[Fact]
    """Those that would go, of any status."""


class PreviewForget(Forgetting, Read[ForgetPreview]):
    """What `forget` would erase, given the same arguments. It erases nothing."""

    name = "preview_forget"


class EraseSession(WithEarlier, Erasing):
    """Erases one session for good, by destroying its keys."""

    name = "erase_session"

    session: Id = argument(kw_only=False)
    """The session's id."""


class Erase(Erasing):
    """Erases all that is held on a subject for good, by destroying its keys."""

    name = "erase"
    access = Access.ADMINISTER


class OptedOut(Result):
    opted_out: bool


class OptOut(Addressed, Call[OptedOut]):
    """Stops remembering a subject. What is held already stays until it is erased."""

    name = "privacy.opt_out"
    access = Access.WRITE


class OptIn(Addressed, Call[OptedOut]):
    """Starts remembering a subject again, after an opt-out."""

    name = "privacy.opt_in"
    access = Access.WRITE


class ErasureList(Result):
    items: list[Erasure]
    cursor: str | None = None


class ListErasures(Call[ErasureList]):
    """The tenant's erasures, newest first."""

    name = "privacy.erasures"
    access = Access.AUDIT

    id: Id | None = None
    """Only this erasure."""
    user: Id | None = None
    """Only this user's."""
    subject: Subject | None = None
    limit: int = argument(default=100, ge=1, le=1000)
    cursor: Id | None = None


class Hold(Result):
    id: str
    reason: str
    placed_at: datetime
    whole_tenant: bool


class PlaceHold(Retriable, Call[Hold]):
    """Blocks erasure and retention for a subject, or with none, for the whole tenant."""

    name = "privacy.place_hold"
    access = Access.ADMINISTER

    reason: Id = argument(kw_only=False)
    """Such as a case number. It is never erased, so keep personal data out of it."""
    user: Id | None = None
    """Whose memory it keeps."""
    subject: Subject | None = None


class ReleaseHold(Call[Hold]):
    """Lifts a legal hold."""

    name = "privacy.release_hold"
    access = Access.ADMINISTER

    id: Id = argument(kw_only=False)
    """The hold's id."""


class Policy(Result):
    retention_days: int | None
    holds: list[Hold]
    retention_paused: bool = False
    """After a restore, until a ledger has been applied or waived."""


class GetPolicy(Call[Policy]):
    """The tenant's retention and legal holds, or only the holds that cover one subject."""

    name = "privacy.policy"
    access = Access.AUDIT

    user: Id | None = None
    """Only the holds that cover this user."""
    subject: Subject | None = None


class SetRetention(Call[Policy]):
    """Has sessions erased once their last activity is this old. None keeps them for ever."""

    name = "privacy.set_retention"
    access = Access.ADMINISTER

    days: int | None = argument(ge=1, le=100_000, kw_only=False)
    """The age at which a session is erased."""


class RetentionApplied(Result):
    sessions: int
    subjects: int
    held: int
    """Sessions that are past their age, and that a legal hold keeps."""
    cursor: str | None = None
    """Where to go on, if `limit` ended the call."""
    progress: float = 1
    """Roughly what share of the tenant's subjects lies before the cursor."""


class ApplyRetention(Call[RetentionApplied]):
    """Applies the tenant's retention now. It also runs by itself, every hour."""

    name = "privacy.apply_retention"
    access = Access.ADMINISTER

    dry_run: bool = False
    """Only counts."""
    limit: int | None = argument(default=None, ge=1, le=100_000)
    """Stops after so many subjects with expired sessions, and gives a cursor."""
    cursor: str | None = argument(default=None, pattern="^[0-9a-f]{32}$")
    """From an earlier call, to go on where it stopped."""


class Resumed(Result):
    was_paused: bool


class ResumeRetention(Call[Resumed]):
    """Waives the ledger that a restored store is waiting for, so that retention runs again."""

    name = "privacy.resume_retention"
    access = Access.OPERATE


class Shared(Result):
    id: str
    subject: str


class Share(Addressed, Retriable, Call[Shared]):
    """Copies a fact, such as a lesson, to shared memory. Erasing its evidence erases the copy."""

    name = "privacy.share"
    access = Access.ADMINISTER

    id: Id = argument(kw_only=False)
    """The fact's id."""
    to: Subject
    """The subject that gets the copy, as in `shared:lessons`."""
    text: Text | None = argument(default=None, min_length=1, max_length=10_000)
    """The copy's words, if not the fact's own, such as without the customer's name."""

    def named_subjects(self) -> set[str]:
        return super().named_subjects() | {self.to}


class Rotated(Result):
    fingerprint: str
    keys: int
    old_key_removed: bool
    """If not, take it out of the setting or the key file by hand, once no store needs it."""


class RotateMasterKey(Call[Rotated]):
    """Wraps every data key under a new master key. The log is not rewritten."""

    name = "privacy.rotate_master_key"
    access = Access.OPERATE


class Reapplied(Result):
    erasures: int
    changes: int = 0
    """To holds, retention, opt-outs, tenants, keys and what keys may see."""
    retention_paused: bool = False


class Reapply(Call[Reapplied]):
    """Brings a restored store up to date with a ledger from a later copy of it."""

    name = "privacy.reapply"
    access = Access.OPERATE

    ledger: dict[str, Any] = argument(kw_only=False)
    """As `privacy.ledger` gave it."""


class Ledger(Result):
    ledger: dict[str, Any]


class GetLedger(Call[Ledger]):
    """Every erasure, hold, opt-out and change of access so far, signed. A restore needs it."""

    name = "privacy.ledger"
    access = Access.OPERATE


class PrivacyCalls(Calls[Face]):
    """Erasure jobs, opt-outs, legal holds, retention and the master key."""

    erasures = method(ListErasures)
    opt_out = method(OptOut, lambda _: None)
    opt_in = method(OptIn, lambda _: None)
    place_hold = method(PlaceHold)
    release_hold = method(ReleaseHold)
    policy = method(GetPolicy)
    set_retention = method(SetRetention)
    apply_retention = method(ApplyRetention)
    resume_retention = method(ResumeRetention)
    share = method(Share)
    rotate_master_key = method(RotateMasterKey)
    ledger = method(GetLedger, lambda result: result.ledger)
    reapply = method(Reapply)
