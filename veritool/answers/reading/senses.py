"""When two words mean the same, whatever their parts of speech, and which verbs mean next to nothing."""

from __future__ import annotations

from functools import lru_cache
from itertools import chain

from veritool.answers import lexicon
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.phrases import UNDROPPABLE, Phrase
from veritool.answers.reading.subjects import Subject
from veritool.answers.reading.tokens import Token
from veritool.answers.reading.words import VERB_SYNONYMS, key_of, word_root
from veritool.regexes import regex

_SENSES = lexicon.load("senses")
_MORE_THAN_HAVING = regex(r"\b(?:includ|owns?\b|comes? with)")
_PLACES = frozenset({"near", "off", "above", "below", "behind", "between", "outside", "next to", "across"})


def _plain_root(word: str) -> str:
    """The root alone would take "refundable" for "refunded", and "employer" for "employed"."""
    key = key_of(word)
    key = VERB_SYNONYMS.get(key, key)
    if key.endswith(("able", "ible", "ee", "ful")):
        return key
    found = word_root(key)
    return f"{found}er" if key.endswith(("er", "or")) and not found.endswith(("er", "or")) else found


_ALIKE = {
    _plain_root(word): _plain_root(words[0])
    for words in map(str.split, lexicon.entries(_SENSES["alike"]))
    for word in words
}


@lru_cache(maxsize=1 << 14)
def root_of(word: str) -> str:
    """Equal for "buys", "bought" and "purchase", and for "allergy" and "allergic"."""
    root = _plain_root(word)
    return _ALIKE.get(root, root)


def root(term: Token) -> str:
    return term.key if term.value or term.tag else root_of(term.key)


def roots(listing: str) -> frozenset[str]:
    return frozenset(map(root_of, listing.split()))


DOING, UNDERGOING = roots(_SENSES["doing"]), roots(_SENSES["undergoing"])
_FRAMES, _MEASURES = (
    {name: lexicon.entries(verbs) for name, verbs in _SENSES[table].items()}
    for table in ("frames", "measures")
)
LIGHT = DOING | UNDERGOING | roots(" ".join(chain(*_FRAMES.values(), *_MEASURES.values())))
_MAKERS: dict[str, str] = _SENSES["makers"]
_DEEDS = lexicon.by_entry(_SENSES["doers"] | _MAKERS)


def with_a_verb(fact: Fact) -> Fact:
    """With "teaches math" for "is a math teacher", and "Jane founded Acme" for "Acme's founder is Jane"."""
    if fact.relation != "be" or fact.tense != "present" or not fact.phrases or fact.phrases[0].role:
        return fact
    first, *others = fact.phrases
    at, owner = first.head_at, fact.topic.terms[:-1]
    if owner and first.is_name and fact.topic.terms[-1].word in _DEEDS:
        noun, doer, thing = fact.topic.terms[-1], Subject(first.terms), owner
    else:
        noun, doer, thing = first.head, fact.topic, first.terms[at + 2 :] or first.terms[:at]
    verb = _DEEDS.get(noun.word)
    if verb is None or any(term.key in UNDROPPABLE for term in (*first.terms, *thing)):
        return fact
    phrases = (Phrase("", thing), *others) if thing else tuple(others)
    return fact._replace(
        topic=doer, relation=verb, phrases=phrases, tense="past" if verb in _MAKERS else "present"
    )


def verb_root(fact: Fact) -> str:
    return root_of(fact.relation.removeprefix("be "))


def frames_of(fact: Fact) -> set[str]:
    """The senses in which its verb only joins the subject to what follows: "lasts" and "is" an hour."""
    if not fact.phrases:
        return set()
    first = fact.phrases[0]
    value = first.terms[0].value if first.role in ("", "for", "at") and not fact.topic.is_person else None
    names = {"at" if first.role in _PLACES else first.role} if first.role else {"object", "state"}
    names |= {value.unit if value.kind == "quantity" else value.kind} if value else set()
    return {name for name in names if fact.relation in (_FRAMES | _MEASURES).get(name, ())}


def shared_frames(evidence: Fact, claim: Fact) -> set[str]:
    """To sit and to stand in a hall are both to be there, and neither is the other."""
    names, verbs = frames_of(evidence) & frames_of(claim), (evidence.relation, claim.relation)
    # "Includes" and "owns" are read as "has", and say more.
    if evidence.tense != "present" or claim.topic.is_person or _MORE_THAN_HAVING.search(claim.text):
        names -= {"object"}
    return {name for name in names if name in _MEASURES or _FRAMES[name][0] in verbs}
