"""Find the verb of a clause, and read its tense, mood and negation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from veritool.answers import lexicon
from veritool.answers.reading.tokens import USER, Token
from veritool.answers.reading.words import (
    GRAMMAR,
    NOUN_LIKE,
    UNCHANGING,
    VERBS,
    as_verb,
    is_participle,
    is_plural,
)

# "former" held once and holds no longer. "ever" is the tense of "never did".
Tense = Literal["present", "past", "perfect", "future", "former", "ever"]

ADVERB_TAGS = frozenset({"negator", "former", "hedge", "limiter", "adverb", "filler"})
SUBORDINATE_TAGS = frozenset({"condition", "reason", "relative"})
_HELPERS = frozenset({"auxiliary", "modal"})
_BEFORE_NOUNS = frozenset({"determiner", "possessive", "preposition", "owner"})
_BE = frozenset({"am", "is", "are", "was", "were", "be", "been", "being"})
_FORMS_OF_BE = {"is": "third", "was": "past", "were": "past"}
_MOODS = lexicon.by_entry(GRAMMAR["moods"])
_CHAINS = lexicon.by_entry(GRAMMAR["chains"])
_PHASES = lexicon.by_entry(GRAMMAR["phases"])
_STATES = frozenset({"married", "divorced", "widowed", "engaged", "scared", "frightened", "terrified"})


@dataclass(slots=True)
class VerbGroup:
    """A main verb with its helpers and adverbs. `form` is that of the first verb."""

    lemma: str = "be"
    form: str = ""
    tense: Tense = "present"
    mood: str = ""
    negated: bool = False
    hedged: bool = False
    passive: bool = False
    has_helper: bool = False
    adverbs: list[Token] = field(default_factory=list)

    def copy(self) -> VerbGroup:
        marks = self.negated, self.hedged, self.passive, self.has_helper
        return VerbGroup(self.lemma, self.form, self.tense, self.mood, *marks, list(self.adverbs))

    def absorb(self, adverb: Token) -> None:
        if adverb.tag == "negator":
            self.negated = not self.negated
        elif adverb.tag == "hedge":
            self.hedged = True
        elif adverb.tag == "limiter":
            self.mood += adverb.key
        elif adverb.tag == "former":
            # "Does not ... anymore" is "no longer".
            self.negated = self.negated and not adverb.word.startswith("any")
            self.tense = "former"
        elif adverb.tag != "filler":
            self.adverbs.append(adverb)


def is_adverb(token: Token) -> bool:
    if token.tag:
        return token.tag in ADVERB_TAGS
    return token.word.endswith(_ADVERB_ENDINGS) and not token.is_name and token.word not in _NOT_ADVERBS


_ADVERB_ENDINGS = tuple(GRAMMAR["adverb_endings"].split())
_NOT_ADVERBS = frozenset(lexicon.entries(GRAMMAR["not_adverbs"]))


def skip_adverbs(tokens: Sequence[Token], position: int) -> int:
    while position < len(tokens) and is_adverb(tokens[position]):
        position += 1
    return position


def is_plain_word(token: Token) -> bool:
    return not token.tag and not token.is_name and token.value is None and token.word.isalpha()


def find_verb(tokens: Sequence[Token], *, has_several: bool = False, guess: bool = True) -> int | None:
    """Where the verb group of a clause starts, after a subject of one token or more."""
    fallback = None
    in_relative = False
    for position in range(1, len(tokens)):
        before, verb_at = tokens[position - 1], skip_adverbs(tokens, position)
        if verb_at == len(tokens) or tokens[position].tag in ("condition", "reason"):
            break
        verb = tokens[verb_at]
        if verb.tag == "colon":
            return position
        in_relative = in_relative or (before.tag == "relative" and position > 1)
        if before.tag in _BEFORE_NOUNS or (position > 1 and is_adverb(before)):
            continue
        if verb.tag in _HELPERS or _is_finite(tokens, verb_at, before, has_several):
            if not in_relative:
                return position
            in_relative = False
        elif guess and fallback is None and is_plain_word(verb) and _looks_finite(tokens, verb_at):
            fallback = position
    return fallback


def _is_finite(tokens: Sequence[Token], position: int, before: Token, has_several: bool) -> bool:
    token = tokens[position]
    if not is_plain_word(token):
        return False
    verb = VERBS.get(token.word)
    if before.tag == "pronoun" and before.word != USER and position < 4 and before is tokens[0]:
        return True
    if verb is None or verb.form in ("ing", "participle"):
        return False
    has_several = has_several or _is_plural(before) or _has_plural_head(tokens[:position])
    if verb.form == "plain" and token.word not in UNCHANGING and not has_several:
        return False
    following = tokens[position + 1 :]
    if verb.lemma in NOUN_LIKE and following and _could_follow_noun(following[0], token):
        return False
    for later in following:
        if later.tag in _HELPERS or later.tag == "colon":
            return False
        if later.tag in SUBORDINATE_TAGS or later.tag == "pronoun" or later.word in _STARTS_CLAUSE:
            break
        if later.tag in ("determiner", "possessive") and later is following[0]:
            break
        if later.is_name and later is following[0] and verb.lemma not in NOUN_LIKE:
            break
    return True


_STARTS_CLAUSE = frozenset({"to", "before", "after", "until", "since", "what", "how", "why"})


def _is_plural(noun: Token) -> bool:
    return is_plural(noun.word) or noun.word in ("staff", "police", "data")


def _has_plural_head(subject: Sequence[Token]) -> bool:
    """As in "orders over $50" and "flights to Rome"."""
    if not (subject[-1].value or subject[-1].is_name):
        return False
    return any(
        _is_plural(noun) and (after.tag == "preposition" or after.value) for noun, after in pairwise(subject)
    )


def _could_follow_noun(token: Token, noun: Token) -> bool:
    """Whether `token` reads better as the verb, with `noun` ending the subject: "the test results show"."""
    verb = VERBS.get(token.word) if is_plain_word(token) else None
    if verb is None or VERBS[noun.word].form == "past":
        return False
    return verb.form == "past" or verb.form == ("plain" if _is_plural(noun) else "third")


def _looks_finite(tokens: Sequence[Token], position: int) -> bool:
    """For a clause with no known verb, by the word's ending."""
    word = tokens[position].word
    if word.endswith("ed"):
        return is_participle(word)
    if position + 1 == len(tokens) or tokens[position + 1].word == "of":
        return False
    if position == 1 and word in VERBS and VERBS[word].form == "plain":
        return word not in NOUN_LIKE or tokens[2].is_name or tokens[2].tag == "determiner"
    return _is_plural(tokens[position])


def read_verb_group(tokens: Sequence[Token], position: int) -> tuple[VerbGroup, int]:
    """The verb group at `position`, and where it ends."""
    group = VerbGroup()
    helper = ""
    said_never = False
    while position < len(tokens):
        token = tokens[position]
        verb_at = skip_adverbs(tokens, position + 1)
        following = tokens[verb_at] if verb_at < len(tokens) else None
        if is_adverb(token) and (token.tag or following is not None):
            group.absorb(token)
            said_never = said_never or token.word == "never"
        elif token.tag == "colon":
            return group, position + 1
        elif token.tag == "modal":
            _read_modal(group, token.word)
            helper = "modal"
        elif (chain := _chain_at(tokens, position, helper)) is not None:
            _read_tense(group, token, helper)
            _read_chain(group, chain)
            helper, position = "modal", position + (tokens[position + 1].word == "to")
        elif helper == "be" and token.word not in _BE and not _continues_be(token, following):
            break
        else:
            _read_tense(group, token, helper)
            helper = _helper_of(token, following)
            if not helper:
                group.lemma = as_verb(token.word).lemma
                position += 1
                break
            group.has_helper = True
        position += 1
    if said_never and group.tense in ("past", "perfect"):
        group.tense = "ever"
    return group, position


def _helper_of(token: Token, following: Token | None) -> str:
    """Which helping verb `token` is, or nothing if it is the main verb."""
    if token.word in _BE:
        return "be"
    if following is None or token.is_name or following.is_name:
        return ""
    if token.word in ("has", "have", "had"):
        return "have" if following.word == "been" or is_participle(following.word) else ""
    if token.word in ("do", "does", "did"):
        is_verb = following.tag == "auxiliary" or (is_plain_word(following) and following.word in VERBS)
        return "do" if is_verb or following.start > token.end + 1 else ""
    is_passive = is_plain_word(following) and is_participle(following.word)
    return "be" if is_passive and token.word in ("get", "gets", "got", "gotten") else ""


def _continues_be(token: Token, following: Token | None) -> bool:
    """Whether a word after "be" is a verb: "is running", "was shipped", but not "is a skilled nurse"."""
    if token.word in ("named", "called"):
        return True
    if not is_plain_word(token) or token.word in _STATES:
        return False
    verb = VERBS.get(token.word)
    return is_participle(token.word) or (verb is not None and verb.form == "ing")


def _read_modal(group: VerbGroup, word: str) -> None:
    group.has_helper = True
    if word == "will":
        group.tense = "future"
    elif word in _MOODS:
        group.mood += _MOODS[word]
    else:
        group.hedged = True


def _read_tense(group: VerbGroup, token: Token, helper: str) -> None:
    form = _FORMS_OF_BE.get(token.word) or as_verb(token.word).form
    group.form = group.form or form
    if helper == "be":
        group.passive = form != "ing" and token.word not in _BE
        if form == "ing" and group.tense == "perfect":
            group.tense = "present"
    elif group.tense == "present" and helper == "have":
        group.tense = "perfect"
    elif group.tense == "present" and not helper and form == "past":
        group.tense = "past"


def _chain_at(tokens: Sequence[Token], position: int, helper: str) -> str | None:
    """What a verb does to the verb after it: "used to work", "stopped smoking"."""
    token, rest = tokens[position], tokens[position + 1 : position + 3]
    if not rest or token.is_name:
        return None
    lemma = "have" if token.tag == "auxiliary" and token.word[0] == "h" else token.stem
    if rest[0].word.endswith("ing") and is_plain_word(rest[0]) and lemma in _PHASES and helper != "be":
        return _PHASES[lemma] if token.word != lemma or lemma == "quit" or helper else None
    if len(rest) < 2 or rest[0].word != "to" or not (rest[1].tag == "auxiliary" or rest[1].word in VERBS):
        return None
    if token.word == "like" and helper == "modal":
        return "want"
    if (lemma == "go" and token.word != "going") or (lemma == "use" and helper == "be"):
        return None
    return _CHAINS.get(lemma)


def _read_chain(group: VerbGroup, chain: str) -> None:
    group.passive, group.has_helper = False, True
    if chain in ("fail", "unable"):
        group.negated, chain = not group.negated, "can" if chain == "unable" else "plain"
    if chain in ("former", "present") and (group.negated or group.mood or group.tense == "future"):
        # "Did not stop smoking" and "should stop smoking" say nothing of the past.
        group.mood += chain
    elif chain in ("former", "present"):
        group.tense = "former" if chain == "former" else "present"
    elif chain == "future":
        # What "was going to" happen may not.
        group.hedged = group.hedged or group.tense == "past"
        group.tense = "future"
    elif chain == "hedge":
        group.hedged = True
    elif chain != "plain":
        # "Does not have to" is not "must not".
        mood = "need" if chain == "must" and group.negated else chain
        group.mood = group.mood.removesuffix("would") + mood
