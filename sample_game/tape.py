"""The inputs of one life, run-length coded, and the even steps at which they are taken."""

from .player import Intent

#: Each run is (code, steps). Plain tuples, since a bot copies the game thousands of times.
Tape = tuple[tuple[int, int], ...]

STEP = 1 / 60


def extended(tape: Tape, intent: Intent) -> Tape:
    """The tape with one more step. Slashes and bombs move nobody, and are left out."""
    code = intent.run + 1 | intent.hold_jump << 2 | intent.jump << 3 | intent.slam << 4
    if tape and tape[-1][0] == code:
        return (*tape[:-1], (code, tape[-1][1] + 1))
    return (*tape, (code, 1))


class Playhead:
    def __init__(self, tape: Tape) -> None:
        self.tape = tape
        self.run = 0
        self.steps_into_run = 0

    def advance(self) -> Intent:
        """The next step's intent. After the end of the tape, no key is down."""
        if self.run == len(self.tape):
            return Intent()
        code, steps = self.tape[self.run]
        self.steps_into_run += 1
        if self.steps_into_run == steps:
            self.run, self.steps_into_run = self.run + 1, 0
        return Intent((code & 3) - 1, bool(code & 4), bool(code & 8), slam=bool(code & 16))


class Metronome:
    """Cuts frames of any length into equal steps. On unequal ones a clone would miss its jumps."""

    def __init__(self) -> None:
        self.owed = 0.0
        #: The intent of a frame that was too short for a step, whose presses must not be lost.
        self.waiting: Intent | None = None

    def steps(self, intent: Intent, dt: float) -> list[Intent]:
        if early := self.waiting:
            intent = intent._replace(
                jump=intent.jump or early.jump,
                slash=intent.slash or early.slash,
                bomb=intent.bomb or early.bomb,
                slam=intent.slam or early.slam,
            )
        self.owed += dt
        count = max(0, round(self.owed / STEP))
        self.owed -= count * STEP
        self.waiting = None if count else intent
        return [intent, *[Intent(intent.run, intent.hold_jump)] * (count - 1)] if count else []
