"""Whether one fact follows from another.

Both have one subject and one relation, and their negation, tense, mood and doubt agree. Each phrase of the
claim is then found in the evidence with the same role, and nothing that limits the evidence is left out.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise

from veritool.answers.reading.fact import OVER, Fact
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.senses import ALIASED, KINDS, WORDS, is_misspelling
from veritool.answers.reading.slots import SLOTS
from veritool.answers.reading.tokens import Token
from veritool.answers.word_forms import is_participle, is_plural

_BUT_ELSEWHERE = re.compile(r" but (?:not|\w+ed)\b")


def entails(evidence: Fact, claim: Fact) -> bool:
    is_as_firm = evidence.mood == claim.mood or (evidence.mood, claim.mood) == ("must", "should")
    if evidence.relation != claim.relation or evidence.hedged > claim.hedged or not is_as_firm:
        return False
    # A denial reaches what is narrower: no meat, so no red meat. Any other phrase would be news.
    is_narrower = evidence.is_denial and covers(claim, denied(evidence, claim), lambda *_: False)
    if claim.negated:
        return is_narrower and denies_then(evidence, claim)
    if evidence.negated or (claim.tense == evidence.tense == "former" and not is_narrower):
        return False
    # "A dog" gives no "dogs".
    pairs = zip(evidence.phrases, claim.phrases, strict=False)
    is_more = any(
        a.opener and is_plural(b.head.word) > is_plural(a.head.word) for a, b in pairs if a.role == b.role
    )
    return not is_more and _holds_then(evidence, claim) and covers(evidence, claim, may_go)


def covers(evidence: Fact, claim: Fact, may_be_left: Callable[[Phrase, Fact], bool]) -> bool:
    """Whether the evidence has the claim's subject and each of its phrases. The verb is not looked at."""
    left, latest = dict(enumerate(evidence.phrases)), dict[str, int]()
    for mine in claim.phrases:
        at = next((at for at, theirs in left.items() if same_phrase(theirs, mine, evidence)), None)
        # Where roles do not tell two phrases apart, their order does.
        if at is None or (mine.role != "when" and latest.get(mine.role, 0) > at):
            return False
        latest[left.pop(at).role] = at
    # In "works with a client in Berlin", it may be the client who is in Berlin.
    hosts = [left[at - 1] for role, at in latest.items() if at - 1 in left and role != "when"]
    is_hung = any(host.role != "when" and not (host.head.is_name or host.head.value) for host in hosts)
    is_same_subject = evidence.topic.key == claim.topic.key
    return is_same_subject and not is_hung and all(may_be_left(one, evidence) for one in left.values())


def may_go(phrase: Phrase, fact: Fact) -> bool:
    """Whether the fact is still true without the phrase. Most of those in a rule say where it holds."""
    first, is_bounded = fact.phrases[0], any(t.value and t.value.bound[0] in "<>" for t in phrase.terms)
    if phrase.role not in WORDS["circumstances"] or is_bounded or phrase.head.key in WORDS["unreal"]:
        # Who has "a son who is 6" has a son.
        return phrase.role in WORDS["asides"] or (phrase.role == "who" and fact.phrases[-2:][0].is_indefinite)
    if fact.tense in (*OVER, "former") and not fact.mood:
        # What "passed on Linux but not on Windows" did not simply pass.
        return phrase.role == "when" or not _BUT_ELSEWHERE.search(fact.sentence.text)
    if (fact.relation, phrase.role) == ("use", "for") and not fact.mood:
        return True
    if phrase.key in WORDS["any_day"] and any(p.terms[0].value and p.role == "when" for p in fact.phrases):
        return True
    if not first.role and first.head.value:
        # A price for each night is still called the price.
        return phrase.head.key in WORDS["rates"] and first.head.value.kind == "money"
    is_state = fact.relation == "be" and not (first.role or first.opener or fact.slot == "occupation")
    if (
        is_state
        or fact.mood in ("can", "must", "should")
        or (phrase.is_kind and phrase.role in ("for", "to"))
    ):
        return False
    # "The meeting is at 3 in room 4", but not "the shop opens at 9 on Sundays".
    is_event = fact.topic.opener and fact.phrases[1:] and all(other.role for other in fact.phrases)
    is_particular = (phrase.head.is_name or phrase.terms[-1].value) and not phrase.head.word.endswith("days")
    return fact.is_of_person or bool(is_event and is_particular)


def denied(denial: Fact, other: Fact | None = None) -> Fact:
    """Without why or since when it is not so, unless the other fact tells of that too."""
    told, is_over = {phrase.role for phrase in (other.phrases if other else ())}, denial.tense == "former"
    asides = [p for p in denial.phrases if p.role in ("because", "since") or (is_over and p.is_dated)]
    return denial._replace(phrases=tuple(p for p in denial.phrases if p.role in told or p not in asides))


def denies_then(denial: Fact, claim: Fact) -> bool:
    """Whether a denial reaches the time of the claim."""
    if denial.tense in ("ever", "former"):
        return claim.tense != "future" if denial.tense == "ever" else claim.tense == "present"
    return denial.tense == claim.tense or {denial.tense, claim.tense} <= OVER - {"ever"}


def _holds_then(evidence: Fact, claim: Fact) -> bool:
    """Whether what is true at the time of the evidence is true at the time of the claim."""
    said, claimed, is_dated = evidence.tense, claim.tense, any(phrase.is_dated for phrase in claim.phrases)
    if said == claimed or (claimed in OVER and (said in OVER or said == "former")):
        return True
    if claimed == "former":
        return said == "past" and claim.exclusive and not is_dated
    return {said, claimed} == {"present", "future"} and is_dated


def same_phrase(theirs: Phrase, mine: Phrase, evidence: Fact) -> bool:
    """Their words have mine, in order, and the others may go. A time, a condition or a count stays whole."""
    count = mine.terms[0].value
    is_counted = count and count.kind == "number" and mine.terms[1:] and not count.calendar
    is_open = (not mine.role or mine.role in WORDS["circumstances"] - {"when"}) and not is_counted
    is_rule = bool(evidence.mood) or (mine.role not in ("", "when") and evidence.tense not in OVER)
    wanted, lost = list(_joined(mine, theirs)), []
    for term in _joined(theirs, mine):
        kinds = KINDS.get(term.key, ()) if is_open and term is theirs.head else ()
        if wanted and (same_term(term, wanted[0], is_rule=is_rule) or wanted[0].key in kinds):
            del wanted[0]
        else:
            lost.append(term)
    is_same = not lost or (is_open and _names_the_same(theirs, lost, evidence))
    return theirs.role == mine.role and not wanted and is_same


def same_term(theirs: Token, mine: Token, *, is_rule: bool = False) -> bool:
    if theirs.value and mine.value:
        # "Up to 10 days" is true if "up to 5 days" is, and still misstates the limit.
        is_limit = theirs.value.bound[0] in "<>" or (is_rule and mine.value.bound[0] in "<>")
        is_misstated = is_other_version(theirs, mine) or (
            is_limit and not theirs.value.follows_from(mine.value)
        )
        return mine.value.follows_from(theirs.value) and not is_misstated
    if theirs.is_name or mine.is_name:
        # A name is never inflected or misspelt into another.
        return theirs.word == mine.word or (theirs.key == mine.key and mine.key in ALIASED)
    return theirs.key == mine.key or is_misspelling(theirs.key, mine.key)


def is_other_version(first: Token, second: Token) -> bool:
    return first.key != second.key and all("." in t.key and t.key[0].isdigit() for t in (first, second))


def _joined(phrase: Phrase, other: Phrase) -> tuple[Token, ...]:
    """With two words as one, if the other phrase writes them so: "mini van" meets "minivan"."""
    for at, (one, two) in enumerate(pairwise(phrase.terms)):
        for whole in (term for term in other.terms if term.word == one.word + two.word and not term.value):
            return *phrase.terms[:at], whole, *phrase.terms[at + 2 :]
    return phrase.terms


def _names_the_same(phrase: Phrase, lost: list[Token], evidence: Fact) -> bool:
    """Whether the words that are kept are true of what the whole phrase names."""
    names = [term in lost for term in phrase.terms if term.is_name]
    if phrase.head in lost:
        # "A Tesla Model 3" is a Tesla, and Sam Lee is called Sam.
        is_short = phrase.is_indefinite or (evidence.slot in SLOTS and SLOTS[evidence.slot].short)
        return is_short and phrase.head.is_name and not names[0] and all(t.is_name or t.value for t in lost)
    # What "deletes temporary files" does not delete files as such, and New York is not York.
    is_sort = phrase.is_kind and (evidence.mood or evidence.tense not in OVER)
    is_state = evidence.relation == "be" and not (phrase.role or phrase.opener)  # "is gluten free"
    return not (is_sort or is_state or (any(names) and not all(names)) or any(map(_matters, lost)))


def _matters(term: Token) -> bool:
    """A former teacher is no teacher, a rented car is not one's own, and what is 80% full is not full."""
    if value := term.value:
        is_part = value.kind in ("percent", "ordinal") or (value.kind == "number" and value.amount < 1)
        return is_part or value.bound != "=" or value.interval()[0] <= (0, 0)
    is_inflected = is_plural(term.word) or is_participle(term.word) or term.word.endswith(("ing", "ly"))
    return bool(term.tag != "possessive" and (term.tag or is_inflected or term.key in WORDS["undroppable"]))
