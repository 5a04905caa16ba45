"""A page's opening cards, findings and plan, for the terminal."""

from collections.abc import Iterator

from sim.reporting.findings.finding import Finding
from sim.reporting.findings.plan import Plan
from sim.reporting.page import Card, Page


def in_brief(page: Page) -> str:
    cards = [block for block in page.opening if isinstance(block, Card)]
    parts = [
        [line for card in cards for line in (card.title, *(f"  {each}" for each in card.lines))],
        [line for finding in page.findings for line in _finding_lines(finding)],
        list(_plan_lines(page.plan, page.plan_title)) if page.plan else [],
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _finding_lines(finding: Finding) -> Iterator[str]:
    title = f"{finding.title} ({finding.doubt})." if finding.doubt else f"{finding.title}."
    yield f"{title} {finding.evidence}"
    if finding.remedy and not finding.remedy.written:
        yield f"  {finding.remedy.reason}"


def _plan_lines(plan: Plan, title: str) -> Iterator[str]:
    """The command has a line to itself, ready to copy."""
    yield f"{title}:"
    for step in plan.steps:
        yield f"  Try {step.change.written}"
        if step.change.caveat:
            yield f"    {step.change.caveat}"
    yield plan.note
    if plan.command:
        yield from ("Check it with:", f"  {plan.command}")
