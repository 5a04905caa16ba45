"""A tuning as one screen of text."""

from collections.abc import Mapping, Sequence

from rich.console import RenderableType
from rich.table import Table

from sim.goals import MEASURES
from sim.reporting.goal_screen import ENDINGS, describe_limits, figure
from sim.reporting.prediction_screen import trust_screen
from sim.reporting.summary_text import collector_name
from sim.reporting.terminal import listing, plain, text_table
from sim.scenario.collectors import descriptor_of
from sim.scenario.units import MB
from sim.tuning.advice import java_flags, kubernetes_resources
from sim.tuning.capacity import LOADS, Capacity
from sim.tuning.goal import Goal
from sim.tuning.problem import Problem
from sim.tuning.ranking import cost, reserved_cores, shortfall
from sim.tuning.search import Tuning
from sim.tuning.today import is_proven, meets_goal, saving
from sim.tuning.trials import Trial

_AIMS = {"memory": "the least memory", "cpu": "the fewest CPUs", "cost": "the lowest cost"}


def tune_screen(tuning: Tuning) -> list[RenderableType]:
    problem, best, fit = tuning.problem, tuning.best, tuning.problem.fit
    blocks: list[RenderableType] = [trust_screen(tuning.trust), f"Goal: {describe_goal(problem.goal)}."]
    if problem.only_read:  # it is not simulated, so its log is all that is known of it
        heap = f"heap: {figure('memory_mb', problem.today.heap_bytes / MB)}"
        title = descriptor_of(problem.only_read).title
        blocks.append(listing(f"Today, under {title}, in the log itself", [heap, *_logged(problem)]))
    elif problem.logged_figures:
        blocks.append(listing("In the log itself", _logged(problem)))
    if best is None:
        return [*blocks, "No advice: it would be a guess. 'jvmsim fit' shows where the replay differs from the log."]
    if tuning.capacities:
        blocks += _loads(problem, tuning.capacities)
    else:
        blocks += _settings(tuning, best, tuning.today) if tuning.today else _settings_alone(tuning, best)
    if notes := tuning.reservations:
        blocks.append(listing("Bear in mind", notes))
    if fit:
        check = "no replay" if fit.replay_error is None else f"replay error {fit.replay_error:.1%}"
        blocks.append(listing(f"Assumed ({check})", fit.assumptions))
    return blocks


def describe_goal(goal: Goal) -> str:
    aim = _AIMS[goal.minimise] if goal.minimise else "the highest load"
    return f"{aim} with {describe_limits(goal.limits)}" + f", at {goal.headroom:g} times the load" * (
        goal.headroom != 1
    )


def _settings(tuning: Tuning, best: Trial, today: Trial) -> list[RenderableType]:
    problem = tuning.problem
    if tuning.verdict == "unmet":
        unmet = "Nothing that was tried meets the goal."
        if meets_goal(problem, today):
            unmet = "Today's settings meet the goal, but none of the choices that you allowed does so in every case."
        return _closest(tuning, best, unmet, {"Today": today})
    if best != today:
        advice = listing(f"Advice: {_jvm(best)}", [_against_today(problem, today, best)])
    elif (misses := _misses(problem, today)) and is_proven(problem, today):
        advice = listing("Advice: keep today's settings. The log meets the goal, but a worse day may not:", misses)
    elif misses:
        advice = listing("Advice: keep today's settings. They meet the goal, but with no margin:", misses)
    else:
        advice = plain("Advice: keep today's settings. Nothing that was tried does better.", "bold")
    rows = {"Today": today} | ({} if best == today else {"Advised": best})
    return _advised(tuning, best, "Today's settings and the trade-off front", rows, advice)


def _settings_alone(tuning: Tuning, best: Trial) -> list[RenderableType]:
    if tuning.verdict == "unmet":
        return _closest(tuning, best, "None of the simulated collectors meets the goal with what was tried.", {})
    return _advised(tuning, best, "The trade-off front", {"Advised": best}, plain(f"Advice: {_jvm(best)}", "bold"))


def _logged(problem: Problem) -> list[str]:
    limits = problem.goal.limits
    return [
        f"{MEASURES[key].label}: {figure(key, value)}, {'within' if value <= limits[key] else 'over'} the limit"
        for key, value in problem.logged_figures.items()
    ]


def _closest(tuning: Tuning, best: Trial, unmet: str, rows: dict[str, Trial]) -> list[RenderableType]:
    problem = tuning.problem
    return [
        plain(unmet, "bold red"),
        *_others_listed(tuning),
        listing(f"Closest: {_jvm(best)} (expected / pessimistic)", _misses(problem, best)),
        _trials(problem, rows | {"Closest": best}),
        f"Its flags, which are not advice: {' '.join(java_flags(problem, best))}",
    ]


def _advised(
    tuning: Tuning, best: Trial, heading: str, rows: dict[str, Trial], advice: RenderableType
) -> list[RenderableType]:
    """The rest of the front follows the `rows`."""
    problem, further = tuning.problem, [trial for trial in tuning.front if trial not in rows.values()]
    return [
        plain(f"{heading} (expected / pessimistic)", "bold"),
        _trials(problem, rows | {f"Option {number}": trial for number, trial in enumerate(further, 2)}),
        *_others_listed(tuning),
        advice,
        f"java {' '.join(java_flags(problem, best))}",
        kubernetes_resources(problem, best),
    ]


def _others_listed(tuning: Tuning) -> list[RenderableType]:
    return [listing("Other collectors", lines)] if (lines := _other_collectors(tuning)) else []


def _against_today(problem: Problem, today: Trial, advice: Trial) -> str:
    saved = saving(problem, today, advice)
    share = abs(saved.memory_bytes) / today.memory_bytes
    amounts = {
        f"{figure('memory_mb', abs(saved.memory_bytes) / MB)} ({share:.0%})": saved.memory_bytes,
        f"{abs(saved.cores):g} CPU{'s' * (abs(saved.cores) != 1)}": saved.cores,
        f"{abs(saved.cost or 0):.3g} {'a run' if problem.is_batch else 'an hour'}": saved.cost or 0,
    }
    less, more = (" and ".join(text for text, amount in amounts.items() if sign * amount > 0) for sign in (1, -1))
    change = (
        ", and ".join([f"saves {less}"] * bool(less) + [f"takes a further {more}"] * bool(more)) or "costs the same"
    )
    standing = "meet the goal" if meets_goal(problem, today) else "miss the goal"
    if meets_goal(problem, today) and not (today.holds or is_proven(problem, today)):
        standing += ", but with no margin"
    return f"Today's settings {standing}. Against them, this {change}."


def _loads(problem: Problem, capacities: Sequence[Capacity]) -> list[RenderableType]:
    best, *others = capacities
    blocks: list[RenderableType] = []
    if best.held and best.range:
        low, high = (f"{end:g}" if end else f"under {LOADS[0]:g}" for end in best.range)
        lines = [f"80% range: {low} to {high}. Plan for the lower end."]
        if best.failed:
            lines.append(f"What gives way first, at {best.failed.choice.load:g}: {_misses(problem, best.failed)[0]}")
        if best.load < 1:
            lines.append("So the goal is missed at the present load.")
        base = "logged one" if problem.fit and problem.source.workload.load == 1 else "one given"
        highest = f"{'at least ' * (not best.failed)}{best.load:g} times the {base}"
        blocks += [listing(f"Highest load: {highest}", lines), _trials(problem, {f"At {best.load:g}": best.held})]
        blocks.append(f"java {' '.join(java_flags(problem, best.held))}")
    elif best.failed:
        blocks.append(plain(f"No load that was tried, down to {LOADS[0]:g} times, meets the goal.", "bold red"))
        blocks.append(listing(f"{_jvm(best.failed)}, at today's load", _misses(problem, best.failed)))
    if rows := [
        f"{_jvm(each.failed)}: {f'{each.load:g}, then' if each.held else 'none;'} {_misses(problem, each.failed)[0]}"
        for each in others
        if each.failed
    ]:
        blocks.append(listing("The highest load of the others", rows))
    return blocks


def _collector(trial: Trial) -> str:
    return collector_name(trial.choice.collector)


def _jvm(trial: Trial) -> str:
    choice = trial.choice
    heap = figure("heap_mb", choice.heap_bytes / MB)
    return f"{_collector(trial)} on JDK {choice.jdk}, {heap} heap, {choice.cpus} CPU{'s' * (choice.cpus > 1)}"


def _trials(problem: Problem, trials: Mapping[str, Trial]) -> Table:
    rows = [{"": label} | _row(problem, trial) for label, trial in trials.items()]
    return text_table(list(rows[0]), [list(row.values()) for row in rows], left_columns=2)


def _row(problem: Problem, trial: Trial) -> dict[str, str]:
    choice, expected = trial.choice, trial.expected.figures
    row = {
        "Collector": _collector(trial) + f" {choice.jdk}" * (len({*problem.space.jdks, problem.today.jdk}) > 1),
        "CPUs": f"{reserved_cores(problem, trial):g}",
        "Heap": figure("heap_mb", choice.heap_bytes / MB),
        "Memory": figure("memory_mb", trial.memory_bytes / MB),
    }
    # A goal is cheaply met at the expense of what it does not name, so that is shown too.
    shown = dict.fromkeys([*problem.goal.limits, "elapsed_s" if problem.is_batch else "stopped_percent"])
    for key in (key for key in shown if key != "memory_mb"):
        label = MEASURES[key].label
        row[label if label.startswith("p9") else label.capitalize()] = _pair(key, expected, trial.pessimistic)
    if (price := cost(problem, trial)) is not None:
        row["Cost a run" if problem.is_batch else "Cost an hour"] = f"{price:.3g}"
    return row


def _pair(key: str, *figures: Mapping[str, float]) -> str:
    return " / ".join(figure(key, each[key]) if key in each else "-" for each in figures)


def _misses(problem: Problem, trial: Trial) -> list[str]:
    misses = [f"it {ENDINGS[trial.worst.ending]} in {trial.worst.case}"] if trial.worst.ending != "ok" else []
    for key, most in problem.goal.limits.items():
        hardest = max(trial.runs, key=lambda run: run.figures.get(key, 0))
        value = trial.memory_bytes / MB if key == "memory_mb" else hardest.figures.get(key, 0)
        if value > most:
            where = "" if key == "memory_mb" else f" in {hardest.case}"
            misses.append(f"{MEASURES[key].label} is {figure(key, value)}{where}")
    return misses


def _other_collectors(tuning: Tuning) -> list[str]:
    """For each that the screen does not show otherwise, how far it came."""
    problem, lines = tuning.problem, []
    shown = {trial.choice.collector for trial in (*tuning.front, tuning.best) if trial}
    for name in (name for name in problem.space.collectors if name not in shown):
        own = [trial for trial in (*tuning.confirmed, *tuning.scouted) if trial.choice.collector == name]
        trial = min(own, key=lambda trial: (max(1, shortfall(problem, trial)), trial.memory_bytes))
        if shortfall(problem, trial) <= 1:
            about = "" if trial in tuning.confirmed else "about "
            more = "" if trial in tuning.confirmed else " or more"
            lines.append(f"{_collector(trial)}: needs {about}{figure('memory_mb', trial.memory_bytes / MB)}{more}")
        else:
            dropped = "" if trial in tuning.confirmed else "dropped after the first case; "
            lines.append(f"{_collector(trial)}: {dropped}at best, {_misses(problem, trial)[0]}")
    return lines
