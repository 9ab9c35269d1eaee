"""Find the verb of a clause, and read what its helpers say: negation, tense, mood and doubt."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from veritool.answers import lexicon
from veritool.answers.reading.senses import verb_key
from veritool.answers.reading.tokens import Token
from veritool.answers.word_forms import GRAMMAR, NOUN_LIKE, VERBS, is_participle, is_plural, stem

# "former" is what was and no longer is, and "ever" goes with "has never".
Tense = Literal["present", "past", "perfect", "future", "former", "ever"]

MARKS = ("hedge", "former", "filler")
ADVERBS = (*MARKS, "negator", "adverb", "limiter")
HELPERS = ("auxiliary", "modal")
SUBORDINATORS = ("condition", "reason", "relative")
_BE = lexicon.by_entry(GRAMMAR["be"])
_MEANINGS = {form: lexicon.by_entry(table) for form, table in GRAMMAR["helpers"].items()}


@dataclass(slots=True)
class VerbGroup:
    """`form` is that of its first verb. A passive has the verb "be" and a `participle`."""

    key: str = "be"
    form: str = "third"
    negated: bool = False
    tense: Tense = "present"
    mood: str = ""
    hedged: bool = False
    participle: Token | None = None

    def mark(self, meaning: str) -> None:
        """Take in a tense, a doubt or a mood. After a mood, a tense is part of it: "wants to stop"."""
        if meaning in ("future", "former", "perfect") and not self.mood and self.tense != "future":
            self.tense = meaning  # type: ignore[assignment]
        elif meaning == "hedge":
            self.hedged = True
        elif meaning != "filler":
            self.mood = f"{self.mood} {meaning}".strip()


def form_of(token: Token) -> str:
    """The form that a word would have as a verb. An unknown one goes by its ending."""
    word = token.word
    guess = "past" if is_participle(word) else "third" if is_plural(word) else "plain"
    return _BE.get(word) or (VERBS[word].form if word in VERBS else guess)


def may_be_verb(token: Token) -> bool:
    is_word = token.word.isalpha() and not (token.is_name or token.value)
    return is_word and (token.tag in ("", *HELPERS) or token.word in VERBS)


def is_sure_verb(token: Token) -> bool:
    return token.tag in HELPERS or (token.word in VERBS and VERBS[token.word].lemma not in NOUN_LIKE)


def find_verb(tokens: list[Token], *, guess: bool, is_several: bool = False) -> int | None:
    """Where the subject ends: before a word that agrees with it. A possible noun yields to a surer verb."""
    words = [(at, token) for at, token in enumerate(tokens) if token.tag not in ADVERBS]
    found: dict[int, bool] = {}
    for (at, noun), (_, token) in pairwise(words):
        if noun.tag in SUBORDINATORS or (found and noun.tag in ("determiner", "pronoun")):
            break
        forms = ("past", "plain" if is_plural(noun.word) else "third", "plain" * is_several)
        agrees = may_be_verb(token) and not noun.tag and form_of(token) in forms
        is_first = noun.tag == "pronoun" and may_be_verb(token) and (not at or token.word in VERBS)
        if token.tag in HELPERS or is_first or (agrees and is_sure_verb(token) and at not in found):
            return at + 1
        if agrees and ((token.word in VERBS and not token.tag) or (guess and form_of(token) != "plain")):
            found[at + 1] = token.word in VERBS
    # "Employer: Acme" and "it's late".
    signs = [
        at for at, t in enumerate(tokens[:-1]) if at and t.tag in ("colon", "owner" if guess else "colon")
    ]
    return max(found, key=found.__getitem__, default=signs[-1] if signs else None)


def read_verb(tokens: list[Token]) -> tuple[VerbGroup, list[Token]]:
    """The verb group that `tokens` start with, and the other tokens."""
    words = [token for token in tokens if token.tag not in ADVERBS]
    verb, at = VerbGroup(form=form_of(words[0])), 0
    verb.tense = "past" if verb.form in ("past", "participle") else "present"
    while helper := _helper(words[at : at + 4]):
        verb.mark(helper[0])
        at += helper[1]
    verb.key = "be" if words[at].word in _BE or not words[at].word.isalpha() else verb_key(words[at].word)
    following = words[at + 1 : at + 2]
    if verb.key == "be" and any(not (t.tag or t.is_name) and is_participle(t.word) for t in following):
        verb.participle = following[0]
        verb.mark("being" * (words[at].word == "being"))
    lead = tokens[: tokens.index(following[0])] if following else tokens
    negators = [token for token in lead if token.tag == "negator"]
    verb.negated = len(negators) % 2 == 1
    # Who does not have to is free to.
    verb.mood = verb.mood if verb.negated else verb.mood.replace("need", "must")
    if verb.tense in ("past", "perfect") and any(token.word == "never" for token in negators):
        verb.tense = "ever"
    return verb, [token for token in tokens if token not in (*words[: at + 1], *negators, verb.participle)]


def _helper(words: list[Token]) -> tuple[str, int] | None:
    """What the first words mean if they only help the next verb ("is able to"), and how many they are."""
    lemmas = ["be" if word.word in _BE else stem(word.word) for word in words]
    for length, then in reversed(list(enumerate(words))):
        forms = (form_of(then), "participle" * is_participle(then.word)) if may_be_verb(then) else ()
        for form in forms:
            if meaning := _MEANINGS.get(form, {}).get(" ".join(lemmas[:length])):
                return meaning, length
    return None
