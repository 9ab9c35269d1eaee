"""How much checking an answer gets. The caller sets the floor, and a model's words can only add to it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

LOW, MEDIUM, HIGH = range(3)
NAMES = ("low", "medium", "high")

_PERFECT = re.compile(
    r"(?<![\d.,])100(?:\.0+)? ?(?:%|percent\b)"
    r"|\b(?:guaranteed?|flawless(?:ly)?|perfect(?:ly)?(?![!.,])|bug-free|risk-free|foolproof"
    r"|(?:zero|0) (?:errors|bugs|failures|defects|risk|downtime)"
    r"|(?:never|cannot|can't) fails?|always works|works perfectly"
    r"|(?:completely|totally|fully|absolutely) (?:safe|secure|correct|certain)"
    r"|(?:all|every) (?:\w+ ){0,2}(?:tests?|checks?) (?:\w+ )?pass(?:e[sd]|ing)?)\b",
    re.IGNORECASE,
)
_UNTESTABLE = re.compile(
    r"\b(?:trust me|take my word|(?:studies|research) (?:shows?|suggests?|proves?)"
    r"|experts (?:say|agree)|every(?:one|body) knows|it(?: is|'s) (?:well|widely)[ -]known"
    r"|(?:if|as) i (?:recall|remember)|from memory|should (?:just )?work"
    r"|no need to (?:check|verify|test)|un(?:verifiable|testable|detectable)"
    r"|(?:cannot|can't|can not) be (?:checked|verified|tested|measured|detected)"
    r"|(?:no way|impossible) to (?:check|verify|test|measure))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, order=True, slots=True)
class Tier:
    """Tiers compare by `level`: 0 is low, 1 medium and 2 high."""

    level: int
    reasons: tuple[str, ...] = field(default=(), compare=False)

    @property
    def name(self) -> str:
        return NAMES[self.level]

    @property
    def rationale(self) -> str:
        return "; ".join(self.reasons)

    def at_least(self, level: int, reason: str) -> Tier:
        return Tier(max(self.level, level), tuple(dict.fromkeys((*self.reasons, reason))))

    def __str__(self) -> str:
        return f"{self.name}: {self.rationale}"


def declared(*, destructive: bool, external: bool) -> Tier:
    if not (destructive or external):
        return Tier(LOW, ("declared neither destructive nor acting on the outside world",))
    tier = Tier(LOW)
    if destructive:
        tier = tier.at_least(HIGH, "declared destructive")
    if external:
        tier = tier.at_least(MEDIUM, "declared to act on the outside world")
    return tier


def raised(tier: Tier, text: str, fabrications: Iterable[str]) -> Tier:
    for signature in fabrications:
        tier = tier.at_least(HIGH, f"repeats a known fabrication, {signature!r}")
    for pattern, kind in ((_PERFECT, "a suspiciously perfect"), (_UNTESTABLE, "an untestable")):
        if found := pattern.search(text.replace("’", "'")):
            tier = tier.at_least(MEDIUM, f"makes {kind} claim, {found[0]!r}")
    return tier
