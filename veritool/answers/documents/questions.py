"""A short answer and its question, put together as a statement that can be checked."""

from __future__ import annotations

import re
from typing import NamedTuple

from veritool.answers.documents.clauses import COPULAS, is_verb
from veritool.answers.documents.statements import Statement
from veritool.answers.sentences import Sentence, asserted_part, split_sentences
from veritool.answers.word_forms import VERBS, is_participle
from veritool.answers.words import LISTS, is_foreign, tidy, words_of
from veritool.regexes import regex

_YES = "yes|yeah|yep|correct|true|ja|sí|si|oui|sim|да|是的?|对|はい|có|vâng"
_NO = "no|nope|incorrect|false|nein|non|não|нет|不是?|いいえ|không"
_HELPER = r"(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|may|must)"
_PARTICLE = regex(
    rf"[\s*_]*((?:(?P<yes>{_YES})|{_NO})(?:,? (?:it|they|he|she|you|we|i|there) {_HELPER}(?: not|n['’]t)?)?)"
    r"[*_]*(?:[.!。！]|[,，:]| [-–—]|\s*$)",
    re.IGNORECASE,
)
# These are a yes only as the whole answer. In front of more, they are a courtesy.
_ASSENT = regex(
    r"[\s*_]*((?P<yes>sure|absolutely|certainly|definitely|of course|indeed|exactly"
    r"|(?:that(?:['’]s| is) )?(?:right|correct|true)))[\s*_.!]*",
    re.IGNORECASE,
)
_POLAR = regex(rf"({_HELPER})(?:n['’]t)? (.+)", re.IGNORECASE)
_OPEN = regex(
    rf"how many|(?:who|whom|where|when|why|(?:what|which|how)(?: \w+){{0,2}}?)(?= {_HELPER}\b)|who|what",
    re.IGNORECASE,
)
_REQUEST = regex(r"\w+ (?:you|we)\b|(?:shall|should|may) i\b", re.IGNORECASE)
_PRONOUNS = ("i", "you", "we", "he", "she", "it", "they", "there")
_ENDS_SUBJECT = ("a", "an", "the", "in", "on", "at", "still", "already", "been", "be", "from")
_STATES = frozenset(" ".join(LISTS["states"]).split()) | {"free", "ready", "due", "safe"}
_LONGEST_FRAGMENT = 6


class Short(NamedTuple):
    """`claim` is None if there is no question to go by. With `is_denial`, it is said to be false."""

    sentence: Sentence
    claim: Statement | None
    is_denial: bool = False


def short_answer(text: str, question: str | None, *, only_polar: bool = False) -> Short | None:
    """The "Yes" or "No" that an answer starts with, or the few words that are all of it."""
    asked = [sentence.text for sentence in split_sentences(question or "")]
    last = tidy(next((one for one in reversed(asked) if one.endswith(("?", "？"))), "".join(asked[-1:])))
    last = re.sub(r"^\w+: |^¿|[?？吗\s]+$", "", last)
    assent = _ASSENT.fullmatch(text) if _POLAR.fullmatch(last) and not _REQUEST.match(last) else None
    if not (particle := _PARTICLE.match(text) or assent):
        return None if only_polar else _fragment(text, last)
    sentence, has_more = Sentence(particle[1], *particle.span(1)), bool(text[particle.end() :].strip())
    is_polar = bool(_POLAR.fullmatch(last)) or is_foreign(words_of(last))
    # In conversation, "Yes, I can do that" answers a request, and is judged by its own words.
    if is_polar and not (only_polar and (has_more or _REQUEST.match(last))):
        return Short(sentence, Statement(sentence, f"{_declarative(last)}."), not particle["yes"])
    return None if has_more else Short(sentence, None)


def _fragment(text: str, question: str) -> Short | None:
    """A few words with no verb take the place of "who", "what" or "how long"."""
    sentences, opening = split_sentences(text), _OPEN.match(question)
    if opening is None or len(sentences) != 1 or text.count(" ") >= _LONGEST_FRAGMENT:
        return None
    said, rest = sentences[0].text.rstrip(".!"), question[opening.end() :].strip()
    if any(map(is_verb, words_of(said)[1:])) or asserted_part(sentences[0]) is None:
        return None
    polar = _POLAR.fullmatch(rest)
    if polar is None or is_participle(polar[2].split()[0]):
        claim = f"{said} {rest}"
    elif polar[1].lower() in COPULAS and not any(map(is_participle, polar[2].split())):
        claim = f"{polar[2]} {polar[1]} {said}"
    else:
        claim = f"{_declarative(rest)} {said}"
    return Short(sentences[0], Statement(sentences[0], f"{claim}."))


def _declarative(question: str) -> str:
    """ "Are sale items refundable" as "sale items are refundable". Other languages are left as they are."""
    polar = _POLAR.fullmatch(question)
    if polar is None:
        return question
    helper, words = polar[1].lower(), polar[2].split()
    is_copula = helper in ("am", "is", "are", "was", "were")

    def ends_subject(at: int) -> bool:
        word, before = words[at], words[at - 1].lower()
        if before in _ENDS_SUBJECT or before in ("my", "your", "our", "of"):
            return False
        is_verb = is_participle(word) or (not is_copula and word in VERBS and VERBS[word].form == "plain")
        is_adjective = is_copula and (word.endswith(("able", "ible")) or word in _STATES)
        return before in _PRONOUNS or word in _ENDS_SUBJECT or is_verb or is_adjective

    cut = next(filter(ends_subject, range(1, len(words))), max(1, len(words) - 1))
    return " ".join(words if helper == "do" else [*words[:cut], helper, *words[cut:]])
