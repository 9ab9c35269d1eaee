"""An audit as one HTML page, with no script and nothing to fetch. All logged text is escaped."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from html import escape
from typing import Any, NamedTuple

from veritool.actions.calls import NANOSECONDS, Call
from veritool.actions.core import USER
from veritool.actions.decision import Violation
from veritool.actions.values import jsonable

SHOWN_CHARACTERS = 2_000
# Past this many, a session shows only the calls that have a finding or caused one.
SHOWN_CALLS = 2_000
_YEAR_2000 = 946_684_800 * NANOSECONDS
_YEAR_9000 = 221_845_392_000 * NANOSECONDS

_HEAD = """\
<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>veritool audit</title>
<style>
:root { color-scheme: light dark; --bad: #d1372a; --good: #2a8a4a; --faint: #8884 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
body { overflow-wrap: anywhere }
table { border-collapse: collapse; width: 100%; table-layout: fixed }
td, th { text-align: left; vertical-align: top; padding: .3rem .5rem; border-top: 1px solid var(--faint) }
.session > summary { font-weight: 600; padding: .4rem 0; cursor: pointer }
td:first-child { width: 35% } .timeline td:first-child, .timeline td:last-child { width: 9rem }
.span { height: .6rem; min-width: 3px; margin-top: .3rem; border-radius: 2px; background: var(--good) }
.span.failed, .span.unknown { background: gray } .broken .span { background: var(--bad) }
.broken { background: #d1372a18 } .finding { color: var(--bad); margin: .3rem 0 } small { opacity: .7 }
tr:target { outline: 2px solid #e8a200; scroll-margin-top: 30vh }
pre { white-space: pre-wrap; margin: .2rem 0; font-size: 13px }
</style>
"""


class Moment(NamedTuple):
    """A call or a message. `start` and `finish` are its positions in its file's history."""

    line: int
    start: int
    finish: int
    time: int
    tool: str
    agent: str
    outcome: str
    args: str
    result: str
    # For each broken rule: its name, the reason, and the positions of the calls behind it.
    findings: tuple[tuple[str, str, tuple[int, ...]], ...]


class Timelines:
    """Watches one history, and gives each of its sessions' moments."""

    def __init__(self) -> None:
        self._seen: list[tuple[str, int, Call, Iterable[Violation]]] = []
        self.file = ""

    def __call__(self, line: int, call: Call, violations: Iterable[Violation]) -> None:
        self._seen.append((self.file, line, call, violations))

    def sessions(self) -> dict[str, list[Moment]]:
        sessions: dict[str, list[Moment]] = {}
        for file, line, call, violations in self._seen:
            findings = tuple(
                (v.rule, v.reason, tuple(cause.position for cause in v.calls)) for v in violations
            )
            about = (call.tool, call.agent, call.outcome, _text(call.args), _text(call.result), findings)
            name = call.session if call.session.startswith(file) else f"{file}: {call.session}"
            sessions.setdefault(name, []).append(
                Moment(line, call.start, call.finish, call.start_time, *about)
            )
        return sessions


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(jsonable(value), ensure_ascii=False)
    rest = len(text) - SHOWN_CHARACTERS
    return (
        ""
        if value in (None, {})
        else f"{text[:SHOWN_CHARACTERS]} [{rest:,} more characters]"
        if rest > 0
        else text
    )


def render(
    policy: str, histories: Sequence[dict[str, list[Moment]]], problems: Sequence[str]
) -> Iterator[str]:
    every = [
        (h, name, m)
        for h, sessions in enumerate(histories)
        for name, moments in sessions.items()
        for m in moments
    ]
    findings = [(h, name, moment, finding) for h, name, moment in every for finding in moment.findings]
    calls = sum(moment.tool != USER for _, _, moment in every)
    yield f"{_HEAD}<h1>{len(findings):,} findings in {calls:,} calls</h1>"
    yield f"<p>Policy: <code>{escape(policy)}</code></p>"
    yield from (f'<p class="finding">Not checked to its end: {escape(problem)}</p>' for problem in problems)
    for rule, count in Counter(finding[0] for *_, finding in findings).most_common():
        yield f"<details open><summary><b>{escape(rule)}</b>: {count:,}</summary><table>"
        for h, name, moment, (its_rule, reason, _) in findings:
            if its_rule == rule:
                link = f'<a href="#call-{h}-{moment.start}">{escape(moment.tool)}</a>'
                yield f"<tr><td>{link}<br><small>{escape(name)}</small><td>{escape(reason)}"
        yield "</table></details>"
    yield "<h2>Sessions</h2>"
    for h, sessions in enumerate(histories):
        tools = {moment.start: moment.tool for moments in sessions.values() for moment in moments}
        cited = {
            cause for moments in sessions.values() for m in moments for f in m.findings for cause in f[2]
        }
        for name, moments in sessions.items():
            yield from _session(h, name, moments, tools, cited)


def _session(
    h: int, name: str, moments: list[Moment], tools: dict[int, str], cited: set[int]
) -> Iterator[str]:
    broken = sum(len(moment.findings) for moment in moments)
    shown = [m for place, m in enumerate(moments) if place < SHOWN_CALLS or m.findings or m.start in cited]
    opened = " open" if broken or any(moment.start in cited for moment in moments) else ""
    calls = sum(moment.tool != USER for moment in moments)
    yield f'<details class="session"{opened}><summary>{escape(name)} '
    yield f'<small>{calls:,} calls, {broken:,} findings</small></summary><table class="timeline">'
    order = {place: rank for rank, place in enumerate(sorted(p for m in shown for p in (m.start, m.finish)))}
    for moment in shown:
        left, right = (100 * order[place] / len(order) for place in (moment.start, moment.finish))
        yield f'<tr id="call-{h}-{moment.start}" class="{"broken" if moment.findings else ""}">'
        yield f"<td><small>line {moment.line}<br>{_clock(moment.time)}</small><td>{_cell(h, moment, tools)}"
        place = f"margin-left:{left:.1f}%;width:{right - left:.1f}%"
        yield f'<td><div class="span {moment.outcome}" style="{place}"></div>'
    if len(shown) < len(moments):
        yield f'<tr><td colspan="3">{len(moments) - len(shown):,} later calls with no finding are not shown.'
    yield "</table></details>\n"


def _clock(time: int) -> str:
    if _YEAR_2000 < time < _YEAR_9000:
        return f"{datetime.fromtimestamp(time // NANOSECONDS, UTC):%Y-%m-%d %H:%M:%S}"
    return f"{time / NANOSECONDS:g} s" if time else ""


def _cell(h: int, moment: Moment, tools: dict[int, str]) -> str:
    if moment.tool == USER:
        return f"<small>user</small> <i>{escape(moment.result)}</i>"
    parts = [f"<b>{escape(moment.tool)}</b> <small>{escape(moment.agent)}, {moment.outcome}</small>"]
    parts.append(f"<pre>{escape(moment.args)}</pre>")
    if moment.result:
        parts.append(
            f"<details><summary><small>result</small></summary><pre>{escape(moment.result)}</pre></details>"
        )
    for rule, reason, causes in moment.findings:
        links = ", ".join(f'<a href="#call-{h}-{cause}">{escape(tools[cause])}</a>' for cause in causes)
        parts.append(
            f'<p class="finding"><b>{escape(rule)}</b>: {escape(reason)}{links and f". See {links}."}</p>'
        )
    return "".join(parts)
