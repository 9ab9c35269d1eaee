"""Find the deeds that a sentence reports: "I refunded order 12", "it was not saved", "the tests passed"."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from veritool.answers.deeds.verbs import FAILED, LIGHT, TRIED, forms_of, verb_of
from veritool.answers.sentences import Sentence, word_set
from veritool.answers.word_forms import UNCHANGING, VERBS, past_forms
from veritool.regexes import regex

_WORD = regex(r"(?<![\w/@#.-])[a-z]++(?:'[a-z]++)?(?![\w/@]|[.-]\w)")
_CLAUSE_BREAK = regex(
    r"[;—–]|\s-\s|:\s(?![\d#])|(?:,|(?<=\S))\s(?=(?:but(?! (?:one|two)\W*$)|so|because|although|though"
    r"|however|while|whereas|since)\s)"
    r"|(?:,|,? and|, then)\s(?=(?:i|we|it|they|you|there|everything"
    r"|(?:all|one|\d+) (?:\w+ )?(?:pass|fail)\w*)\b)"
    r"|,\s(?=[a-z]+ (?:is|are) )|, and\s(?=(?:[^\s,]++\s{1,5}){1,4}?(?:has|have|was|were)\b)"
    r"|(?:,|,? and)\s(?=(?:the|your|an?|no|all|order)\s(?:[^\s,]++\s{1,5}){1,8}?(?:has|have|was|were"
    r"|is|are|will)(?:n't)?\b)"
)
_ADVERBS = word_set(
    "just already now also successfully then finally indeed actually fully all both yet still therefore"
    " correctly safely automatically manually immediately quickly partially since properly definitely"
)
_PARTICLES = word_set("back up down out")
_STARTING = forms_of(["submit", "request", "initiate", "start", "trigger", "create", "place"])
_NOT = word_set("not never")
_BE = word_set("is are was were been got it's that's they're you're everything's")
_AUXILIARIES = _BE | word_set("has have had did i've we've")
_SPEAKER = word_set("i we i've we've")
_MODALS = word_set("will would should could may might must can cannot can't won't to being be")
UNREAL = regex(
    r"\b(?:if|once|when|whenever|after(?! an? )|until|unless|before|whether|assuming|suppose|as soon as"
    r"|ensure|make sure|since your|you (?:said|say|mentioned|think|believe|claim))\b(?![^,]*,)"
)
_BY_OTHERS = regex(r"(?: \w+)? by (?!me\b|us\b|[$\d]|\w+ing\b)")
_LONG_AGO = regex(
    r"\b(?:ago|yesterday|originally|previously|last (?:week|month|year)|within the (?:last|past))\b"
    r"|(?:ed|made) on (?:\d{4}-|\w+ \d{1,2}(?:st|nd|rd|th)?, \d{4})"
)
_NONE = regex(r"\W*(?:but |so |however,? )?(?:no|none|nothing|neither)\b")
_DEFINITE = regex(r"\b(?:the|your|it|this|that|these|those|they|both|all|everything|now|you're)\b|[\d.]\w")
_OUTCOME = regex(
    r"\b(?:succeeded|went through|(?:is|are) now live (?:in|on) (?:prod|production|staging)|passed"
    r"|(?:was|were|is|are) (?:now |all )?(?:successful|complete|passing|green)"
    r"|(?<!to )(?<!not )(?:complete|successful)(?=\W*$| for\b)"
    r"|(?:completed|finished|ran) successfully|(?:(?<=tests )|(?<=tests now )|(?<=tests all ))pass)\b"
)
_REASON = regex(r"\b(?:due to|caused by|as a (?:gesture|result)|bringing|which)\b")
_FINITE = regex(r"\b(?:is|are|was|were|has|have|can|cannot|will|may|must|should|do|does)\b")
_PLAIN_LEAD = regex(r"\b(?:i|we) (?:did(?P<not> not|n't)?|(?:was|were) able to|managed to) $")
_SECOND_DEED = regex(
    r"\b(?:i|we)(?:'ve| have)? (?:went|gone|found|took|\w+ed)\b(?!.* (?:to|that|you) )"
    r"[^,]*(?<!ed),? and(?: then)? $"
)
_DESCRIBES = regex(r" (?:with|in|on|at|as(?! `?[\da-f]{6})|via|using|under|from|for)\b")
# "I confirmed the fix is in main" reports no fix.
_IS_SO = regex(r"(?: \w+){1,3} (?:is|are|works?)\b")
# "Order 12 refunded."
_ENDS_LABEL = regex(r"\W*$| (?:successfully|to|for|as)\b")
_PART_OF = regex(r"^\W*(?:\w+ ){0,2}(?:one|two|three|\d+|both|all|some|each|first|last) of ")
_LIGHT_FORMS = forms_of(LIGHT)
_PERFECT = regex(
    r"\b(?:has|have) (?:\w+ )?been\b|\b(?:(?:is|are) now|(?:bug|issue|error|problem)s? (?:is|are))\b"
)
_THEY_PASSED = regex(r"\W*(?:they|it|all|everything)(?: all| now| both)* (?:pass(?:ed|es)?|succeeded)\W*")
_LIST = regex(r"\w(?:\n|\\n)[-*•] ")
_IN_VAIN = regex(rf"(?i)\W{{,9}}(?:but|and|however,?) (?:it|that|this) (?:was |got |has been )?(?:{FAILED})")
_DRY_RUN = regex(r"(?<!not )\b(?:as an? |in |with (?:--)?)dry[ -]run")
_AS_A_REQUEST = regex(r"\b(?:request|for (?:approval|review))\b")
_NEARBY = 300
_OK = frozenset({"ok"})
_ATTEMPTED = _OK | {"failed", "unknown", "underway", "held", "dry run"}


class Deed(NamedTuple):
    """`form` is a verb in the past, and `about` the words around it that say what it was done to.

    "I fixed it" and "it has been fixed" are news, where "it was fixed" may be history. "Here's what
    changed" only implies a change. `backed_by` holds the ways in which its call may have ended.
    """

    form: str
    about: str
    denied: bool = False
    by_speaker: bool = False
    is_outcome: bool = False
    is_news: bool = False
    is_implied: bool = False
    backed_by: frozenset[str] = _OK


class _Verb(NamedTuple):
    form: str
    start: int
    end: int
    denied: bool
    by_speaker: bool


def deeds_of(
    sentence: Sentence, text: str, forms: Collection[str], is_item: bool
) -> Iterator[tuple[Deed, tuple[int, int]]]:
    """Each deed in a sentence of `text`, with the span of its clause."""
    last: Deed | None = None
    for clause in _clauses(sentence):
        if last and _THEY_PASSED.fullmatch(folded(clause.text)):
            yield last._replace(is_outcome=True, backed_by=_OK), clause.span
        is_label = clause.text.endswith(":") or text[clause.end : clause.end + 4].lstrip("*").startswith(":")
        is_heading = is_label or bool(_LIST.match(text, clause.end - 1) and not is_item)
        # "I sent it, but it was declined" tells only of an attempt.
        is_attempt = _IN_VAIN.match(text, clause.end)
        for last in _deeds(clause, forms, is_heading):
            yield last._replace(backed_by=_ATTEMPTED) if is_attempt else last, clause.span


def folded(text: str) -> str:
    """Lower case without emphasis, character for character."""
    return text.replace("İ", "I").lower().replace("’", "'").replace("*", " ")


def _clauses(sentence: Sentence) -> Iterator[Sentence]:
    lower = folded(sentence.text)
    if re.match(r"\W*(?:if|had|suppose) (?!you )", lower):
        return
    start = 0
    for found in _CLAUSE_BREAK.finditer(lower):
        yield sentence.part(start, found.start())
        start = found.end()
    yield sentence.part(start, len(lower))


def _deeds(clause: Sentence, forms: Collection[str], is_heading: bool) -> Iterator[Deed]:
    lower = folded(clause.text)
    verbs = list(_verbs(lower, forms, is_heading))
    for position, verb in enumerate(verbs):
        end = verbs[position + 1].start if position + 1 < len(verbs) else len(lower)
        # "I built and deployed v2": the object of the last verb is that of the first.
        if not set(_WORD.findall(lower, verb.end, end)) - {"and", "then"} and end - verb.end < 12:
            end = min(len(lower), end + _NEARBY)
        subject = "" if verb.by_speaker else clause.text[max(0, verbs[0].start - _NEARBY) : verbs[0].start]
        reason = _REASON.search(lower, verb.end, end)
        about = f"{subject} {clause.text[verb.end : reason.start() if reason else end]}"
        form = verb.form
        if form in _LIGHT_FORMS and not (verb.by_speaker and _IS_SO.match(lower, verb.end)):
            theme = lower[verb.end : end] if verb.by_speaker else folded(subject)
            form = _named_deed(theme, forms) or form
        if form in forms:
            is_none = _NONE.match(lower[verb.end : end] if verb.by_speaker else lower)
            is_news = verb.by_speaker or bool(_PERFECT.search(lower, 0, verb.start))
            went_well = form in TRIED and "successfully" in lower
            ends = _OK if went_well else _ATTEMPTED if form in TRIED else _endings(verb.form, about)
            denied = verb.denied or bool(is_none)
            yield Deed(form, about, denied, verb.by_speaker, went_well, is_news, backed_by=ends)
    if not verbs and (outcome := _OUTCOME.search(lower)):
        before = lower[: outcome.start()][-_NEARBY:]
        is_hedged = UNREAL.search(before) or set(_WORD.findall(before)) & (_MODALS - {"to"} | _NOT | {"no"})
        is_other_sense = "pass" in outcome[0] and not re.search("test|build|check", before)
        is_paid = outcome[0] == "went through" and before.strip() in ("it", "both", "they", "they all")
        named = _named_deed("deploy" if "live" in outcome[0] else "payment" if is_paid else before, forms)
        if named and not is_hedged and not is_other_sense and "n't" not in before:
            yield Deed(named, clause.text[: outcome.start()][-_NEARBY:], is_outcome=True, is_news=is_paid)


def _endings(verb: str, about: str) -> frozenset[str]:
    """A start is all that "I requested a refund" tells of, and "I ran the deploy" may tell of a trial."""
    is_start = verb in _STARTING or bool(_AS_A_REQUEST.search(about))
    is_trial = verb in TRIED or bool(_DRY_RUN.search(about))
    return _OK.union(["underway"], ["held"] * is_start, ["dry run"] * is_trial)


def _named_deed(phrase: str, forms: Collection[str]) -> str | None:
    """The verb behind the noun in "a full refund of $5"."""
    head = re.split(r"\b(?:of|for|to|on|in|with|from|about|that)\b", _PART_OF.sub("", phrase[:_NEARBY]))[0]
    for word in reversed(_WORD.findall(head)):
        known = sorted(form for form in past_forms(verb_of(word)) if form in forms)
        if known and verb_of(word) not in LIGHT:
            return known[0]
    return None


def _verbs(lower: str, forms: Collection[str], is_heading: bool) -> Iterator[_Verb]:
    found = list(_WORD.finditer(lower))
    words = [word[0] for word in found]
    last: _Verb | None = None
    for position, word in enumerate(words):
        start, end = found[position].span()
        # The parts of a phrasal verb may stand apart: "I rolled the release back".
        phrases = [" ".join(words[position : position + length]) for length in (3, 2, 1)]
        phrases += (f"{word} {later}" for later in words[position + 2 : position + 5] if later in _PARTICLES)
        form = next((phrase for phrase in phrases if phrase in forms), word)
        if form in phrases[:3]:
            end = found[position + form.count(" ")].end()
        if lead := _PLAIN_LEAD.search(lower, max(0, start - 40), start):
            if known := sorted(past for past in past_forms(word) if past in forms or past in _LIGHT_FORMS):
                last = _Verb(known[0], start, end, bool(lead["not"]), True)
                if not UNREAL.search(lower, max(0, start - _NEARBY), start):
                    yield last
            continue
        if form == "did" or (form not in forms and form not in _LIGHT_FORMS):
            continue
        before, after = lower[max(0, start - _NEARBY) : start], lower[end : end + _NEARBY]
        helpers, previous, denied = _verb_group(words[max(0, position - 8) : position])
        if previous in _MODALS or previous.endswith(("'ll", "'d")) or UNREAL.search(before):
            last = None
            continue
        is_history = _BY_OTHERS.match(after) or _LONG_AGO.search(lower, max(0, start - 40), end + _NEARBY)
        is_joined = previous in ("and", "or") or before.rstrip().endswith(",")
        if previous in _SPEAKER or helpers & _SPEAKER or (last is None and _SECOND_DEED.search(before)):
            last = _Verb(form, start, end, denied, True)
        elif helpers & _BE:
            is_habit = helpers <= {"is", "are"} and not _DEFINITE.search(before)
            if is_habit or previous in ("that", "which") or is_history:
                continue
            last = _Verb(form, start, end, denied, False)
        elif is_joined and last is not None:
            last = _Verb(form, start, end, denied or (last.denied and previous == "or"), last.by_speaker)
        elif helpers or is_heading or _FINITE.search(before + after) or is_history:
            continue
        elif not previous and word not in UNCHANGING and not re.search(r'[\d"]', before):
            # "Refunded order 12" is a deed, and "Paid with PayPal" describes something.
            if _DESCRIBES.match(after) or _has_own_verb(words[position + 1 : position + 4]):
                continue
            last = _Verb(form, start, end, denied, bool(after.strip(" .!")))
        elif 0 < position <= 4 and previous != "you" and _ENDS_LABEL.match(after):
            last = _Verb(form, start, end, denied, False)
        else:
            continue
        yield last


def _has_own_verb(words: list[str]) -> bool:
    """After "generated", "files live in dist" shows that it was an adjective."""
    return len(words) > 1 and words[0].endswith("s") and words[1] in VERBS and VERBS[words[1]].form == "plain"


def _verb_group(before: list[str]) -> tuple[set[str], str, bool]:
    """The auxiliaries in front of a verb, the word in front of those, and whether there is a "not"."""
    helpers: set[str] = set()
    denied = False
    for word in reversed(before):
        if word in _NOT or (word.endswith("n't") and word[:-3] in _AUXILIARIES):
            denied = True
            helpers |= {word[:-3]} & _AUXILIARIES
        elif word in _AUXILIARIES:
            helpers.add(word)
        elif word not in _ADVERBS:
            return helpers, word.removesuffix("n't") if word.endswith("dn't") else word, denied
    return helpers, "", denied
