"""Builds the command that shows a night's failure again."""

from dataclasses import asdict

from ...playback.model.settings import DEFAULT_TIMEOUT
from ..bots.settings import Limits
from ..jobs.values import Failure, Job, Target
from .bugs import FailureCase
from .ledger import search_folder
from .plan import NightPlan


def reproducing_command(
    plan: NightPlan, folder: str, case: FailureCase, files: dict[str, str]
) -> list[str]:
    """`files` are the failure's, by their paths within the night's `folder`."""
    target, failure, job = plan.target, case.failure, case.done.job
    game = f"-{'env' if target.is_environment else 'game'}={target.game}"
    if job.kind == "test":
        # The flag would override a game that the test names.
        return ["sim", "test", job.recording or "", *[game] * case.done.outcome.borrows_game]
    flags = [game, *_run_flags(target, failure)]
    if failure.kind in ("assert", "nan"):  # which fails no playback
        return ["sim", "explore", *flags, *_explore_flags(target, folder, case)]
    file = files.get("bug.zip") or files.get("recording")
    path = f"{folder}/{file}" if file else job.recording
    if path and failure.kind != "slow" and (job.recording or not failure.needs_job):
        return ["sim", *(["explain", path] if failure.condition else [f"-playback={path}"]), *flags]
    flags += [f"-level={job.level.name}"] * (job.level.name is not None)
    flags += [f"-seed={job.seed}"] * (job.seed is not None)
    if job.kind == "bot":
        return ["sim", "bot", *flags, *_bot_flags(target)]
    return ["sim", "nightly", *flags, *_night_flags(plan, job, failure)]


def _run_flags(target: Target, failure: Failure) -> list[str]:
    flags = [f"-cwd={target.cwd}"] * bool(target.cwd)
    flags += [f"-timeout={target.timeout:g}"] * (target.timeout != DEFAULT_TIMEOUT)
    flags += [f"-memory={target.memory}"] * (failure.kind == "memory")
    flags += (f"-ignore={pattern}" for pattern in target.ignore)
    flags += (f"-into={package}" for package in target.into)
    return flags + [f"-math={target.math}"] * bool(target.math)


def _key_flags(target: Target) -> list[str]:
    flags = [f"-keys={','.join(target.keys or ())}"] * (target.keys is not None)
    return flags + [f"-never={','.join(target.never)}"] * bool(target.never)


def _bot_flags(target: Target) -> list[str]:
    given, usual = asdict(target.limits), asdict(Limits())
    flags = [f"-{key.replace('_', '-')}={v:g}" for key, v in given.items() if v != usual[key]]
    return [f"-goal={target.goal}"] * (target.goal is not None) + flags


def _explore_flags(target: Target, folder: str, case: FailureCase) -> list[str]:
    """A search in the same folder begins with the inputs of the last one's findings."""
    job, level = case.done.job, case.done.job.level
    has_level = level.name is not None and target.spec().abilities.has_levels
    findings = sum(bool(each.steps) for each in case.done.outcome.failures)
    flags = [f"-level={level.name}"] * has_level + _key_flags(target)
    flags += f"-out={folder}/{search_folder(job)}", f"-failures={findings}"
    return [*flags, *["--"] * bool(level.arguments), *level.arguments]


def _night_flags(plan: NightPlan, job: Job, failure: Failure) -> list[str]:
    target = plan.target
    flags = _key_flags(target)
    flags += [f"-explore={target.explore or 0:g}"] * (job.kind == "explore")
    flags += [f"-seeds={int(job.kind == 'monkey')}", f"-restarts={job.restarts or 0}"]
    flags += ["-bots=0"] * bool(plan.bot_levels)
    flags += [f"-{'restart-' * bool(job.restarts)}frames={job.frames}"] * bool(job.frames)
    flags += [f"-frame-budget={target.frame_budget or 0:g}"] * (failure.kind == "slow")
    flags += [f"-job-timeout={target.job_timeout:g}"] * (failure.kind == "time")
    return [*flags, "-out=again"]
