"""`sim.bot` on the pytest fixture. A command that the bot cannot carry out fails the test."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...engine import UsageError
from . import views
from .acting.behaviours import PlayResult, RunScript, conclude, out_of_time
from .acting.bot import Bot
from .acting.commands import WAIT_SECONDS, BotCommands, Where
from .acting.controller import BotController, OutOfTimeError
from .acting.mission import Ending
from .acting.script import read_script
from .planning.aims import Aim
from .report import Report
from .settings import MAX_SECONDS, Goal, Limits


class TestBot:
    __test__ = False

    def __init__(
        self, controller: BotController, limits: Limits, catch_up: Callable[[], None]
    ) -> None:
        """`catch_up` updates the controller with the frames that the test has played itself."""
        self._controller, self._catch_up = controller, catch_up
        self._commands = BotCommands(Bot(controller, limits))

    def go_to(self, where: Where, within: float | None = None) -> None:
        __tracebackhide__ = True
        self._do(f"go to {where}", lambda: self._commands.go_to(_checked(where), within))

    def wait_until_near(
        self, where: Where, timeout: float = WAIT_SECONDS, within: float | None = None
    ) -> None:
        __tracebackhide__ = True
        wait = self._commands.wait_until_near
        self._do(f"wait until near {where}", lambda: wait(_checked(where), timeout, within))

    def do(self, move: str, times: int = 1) -> None:
        __tracebackhide__ = True
        self._do(f"do {move}", lambda: self._commands.do(move, times))

    def wait(self, seconds: float) -> None:
        __tracebackhide__ = True
        self._do("wait", lambda: self._commands.wait(seconds))

    def achieve(self, type: str, entity: str | None = None) -> None:
        __tracebackhide__ = True
        goal = Goal(type, entity) if entity else Goal.parse(type)
        self._do(f"achieve {goal}", lambda: self._commands.achieve(goal))

    def run(self, script: str | Path) -> None:
        __tracebackhide__ = True
        found, level = read_script(Path(script)), self._controller.host.level
        if found.level not in (None, level):
            raise UsageError(f"{found.name} is for the level {found.level}, and this is {level}.")
        self._do("", lambda: RunScript(found).play(self._commands, ()).ending)

    def _do(self, task: str, method: Callable[[], Ending]) -> None:
        __tracebackhide__ = True
        self._catch_up()
        bot, controller = self._commands.bot, self._controller
        bot.planning, self._commands.mission = 0.0, None
        allowed = controller.frames(bot.limits.max_seconds or MAX_SECONDS)
        controller.last_frame = controller.frame + allowed
        bot.begin(Aim())
        try:
            ending = method()
        except OutOfTimeError:
            ending = out_of_time(self._commands)
        if ending.status != "PASS":
            found = (
                conclude(self._commands, ending) if task else PlayResult(ending, {"progress": 0.0})
            )
            status, reason = ending.status, found.ending.reason
            report = Report(status=status, task=task, reason=reason, seconds=0.0, **found.details)
            raise AssertionError("\n".join([f"{status} {task}", *views.failure_lines(report)]))


def _checked(where: Any) -> Where:
    try:
        x, y = (0, 0) if isinstance(where, str) else map(float, where)
    except (TypeError, ValueError):
        raise UsageError(f"A bot goes to an entity's name or an (x, y), not {where!r}.") from None
    return where if isinstance(where, str) else (x, y)
