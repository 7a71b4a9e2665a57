"""The answer of a survey, and the notes that it is made from."""

from __future__ import annotations

import enum
import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Effects:
    """What a function may do."""

    # It may change self, a global, a closure, a default argument or a class, or it uses keyed state.
    changes_state: bool
    # Running it again, or in another process, could be seen or could give another result.
    acts: bool
    # It is safe to run in more workers.
    spreads: bool
    # Its result may be, or hold, a mutable object that outlives the call.
    shares: bool
    # It may change its argument or a part of it. A fold does so too if it keeps a part that may be mutable.
    changes_argument: bool
    # It is a generator that may yield one mutable object twice, or change what it has yielded.
    reuses: bool
    # Reading its result may change that, since it may be or hold an iterator or a defaultdict.
    wears: bool
    # The same of its result's members.
    members_wear: bool
    # Why it does not spread, as "file:line: cause".
    reason: str = ""
    # It is changes_state by more than keyed state, so other functions in its worker may see the change.
    changes_globals: bool = False

    def after(self, maker: Effects) -> Effects:
        """Those of the function together with another that makes its argument."""
        return Effects(
            changes_state=self.changes_state or maker.changes_state,
            acts=self.acts or maker.acts,
            spreads=self.spreads and maker.spreads,
            shares=self.shares or maker.shares,
            changes_argument=self.changes_argument or maker.changes_argument,
            reuses=self.reuses,
            wears=self.wears or maker.wears,
            members_wear=self.members_wear or maker.wears,
            reason=self.reason or maker.reason,
            changes_globals=self.changes_globals or maker.changes_globals,
        )


class Level(enum.IntEnum):
    """How much an action matters. Each level includes those below it."""

    NONE = 0
    LOOKS = 1  # Any number of workers may do it, such as reading the clock.
    SHOWS = 2  # The number of workers could be seen.
    KEYED = 3  # It uses keyed state.
    STATE = 4
    DOUBT = 5


class Findings:
    """The gravest action so far, and where the survey is."""

    def __init__(self) -> None:
        self.level, self.reason = Level.NONE, ""
        self.file, self.line = "", 0

    def note(self, level: Level, cause: str) -> None:
        if level >= Level.SHOWS and not self.reason:
            self.reason = f"{os.path.basename(self.file)}:{self.line}: {cause}" if self.file else cause
        self.level = max(self.level, level)

    def effects(
        self, *, shares: bool, changes_argument: bool, reuses: bool, wears: bool, members_wear: bool
    ) -> Effects:
        doubt = self.level == Level.DOUBT
        return Effects(
            changes_state=self.level >= Level.KEYED,
            acts=self.level >= Level.LOOKS,
            spreads=self.level < Level.SHOWS,
            shares=shares or doubt,
            changes_argument=changes_argument or doubt,
            reuses=reuses or doubt,
            wears=wears or doubt,
            members_wear=members_wear or doubt,
            reason=self.reason,
            changes_globals=self.level >= Level.STATE,
        )
