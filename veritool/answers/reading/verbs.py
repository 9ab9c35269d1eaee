"""Find the verb of a clause, and read its tense, mood and negation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from veritool.answers import lexicon
from veritool.answers.reading.tokens import USER, Token
from veritool.answers.word_forms import (
    GRAMMAR,
    NOUN_LIKE,
    UNCHANGING,
    VERBS,
    as_verb,
    is_participle,
    is_plural,
    listed,
)

# "former" held once and holds no longer. "ever" is the tense of "never did".
Tense = Literal["present", "past", "perfect", "future", "former", "ever"]

SUBORDINATE_TAGS = ("condition", "reason", "relative")
_ADVERB_TAGS = ("negator", "former", "hedge", "limiter", "adverb", "filler")
_ADVERB_ENDINGS = tuple(GRAMMAR["adverb_endings"].split())
_NOT_ADVERBS = listed(GRAMMAR["not_adverbs"])
_ADJECTIVES = listed(GRAMMAR["adjectives"])
_STARTS_CLAUSE = ("to", "before", "after", "until", "since", "what", "how", "why")
_BE = ("am", "is", "are", "was", "were", "be", "been", "being")
_FORMS_OF_BE = {"is": "third", "was": "past", "were": "past"}
_MOODS, _CHAINS, _PHASES = (lexicon.by_entry(GRAMMAR[table]) for table in ("moods", "chains", "phases"))
_NO_VERB, _GUESSED, _KNOWN, _SURE = range(4)


@dataclass(slots=True)
class VerbGroup:
    """A main verb with its helpers and adverbs. `form` is that of the first verb, unless a modal leads."""

    lemma: str = "be"
    form: str = ""
    tense: Tense = "present"
    mood: str = ""
    negated: bool = False
    hedged: bool = False
    passive: bool = False
    adverbs: tuple[Token, ...] = ()

    def absorb(self, adverb: Token) -> None:
        if adverb.tag == "negator":
            self.negated = not self.negated
        elif adverb.tag == "hedge":
            self.hedged = True
        elif adverb.tag == "limiter":
            self.mood += adverb.key
        elif adverb.tag == "former":
            # "Does not ... anymore" is "no longer".
            self.negated, self.tense = self.negated and not adverb.word.startswith("any"), "former"
        elif adverb.tag != "filler":
            self.adverbs += (adverb,)


def is_adverb(token: Token) -> bool:
    if token.tag:
        return token.tag in _ADVERB_TAGS
    return token.word.endswith(_ADVERB_ENDINGS) and not token.is_name and token.word not in _NOT_ADVERBS


def skip_adverbs(tokens: Sequence[Token], position: int) -> int:
    return next((at for at in range(position, len(tokens)) if not is_adverb(tokens[at])), len(tokens))


def is_plain_word(token: Token) -> bool:
    return not token.tag and not token.is_name and token.value is None and token.word.isalpha()


def find_verb(tokens: Sequence[Token], *, guess: bool = True, has_several: bool = False) -> int | None:
    """Where the verb group starts: at the first of the likeliest verbs that stand after a subject."""
    best, best_rank, in_relative = None, _NO_VERB if guess else _GUESSED, False
    for position in range(1, len(tokens)):
        before, token, at = tokens[position - 1], tokens[position], skip_adverbs(tokens, position)
        opens_clause = token.tag in ("relative", "pronoun") or token.word in _STARTS_CLAUSE
        if (
            at == len(tokens)
            or token.tag in ("condition", "reason")
            or (opens_clause and best_rank > _GUESSED)
        ):
            break
        in_relative |= position > 1 and before.tag in ("relative", "pronoun") and before.word != USER
        follows_noun = before.tag not in ("determiner", "possessive", "preposition", "owner")
        if (follows_noun or token.tag == "auxiliary") and not (position > 1 and is_adverb(before)):
            rank = _rank(tokens[:position], tokens[at:], has_several)
            if in_relative and rank > _GUESSED and token.tag != "colon":
                in_relative = False
            elif rank > best_rank:
                best, best_rank = position, rank
    return best


def _rank(subject: Sequence[Token], rest: Sequence[Token], has_several: bool) -> int:
    """How likely the first of `rest` is to be the verb of `subject`."""
    word, following = rest[0].word, rest[1] if rest[1:] else None
    if rest[0].tag in ("auxiliary", "modal", "colon"):
        return _SURE
    if not is_plain_word(rest[0]):
        return _NO_VERB
    if len(subject) == 1 and subject[0].tag == "pronoun" and subject[0].word != USER:
        return _SURE
    # The noun that the verb agrees with comes first in "orders over $50".
    nouns = subject if subject[-1].value or subject[-1].is_name else subject[-1:]
    is_many = has_several or any((is_plural(n.word) and not n.is_name) or n.word == "you" for n in nouns)
    verb = VERBS.get(word)
    if verb and (
        verb.form in ("third", "past") or (verb.form == "plain" and (is_many or word in UNCHANGING))
    ):
        is_noun_like, rival = verb.lemma in NOUN_LIKE, VERBS.get(following.word) if following else None
        has_object = following and (
            following.tag in ("determiner", "possessive") or following.is_name > is_noun_like
        )
        if has_object or (verb.form == "third" and not is_noun_like and not (following and following.tag)):
            return _SURE
        # In "the test results show", the first of two verbs is a noun.
        agreeing = ("past", "plain" if is_plural(word) else "third")
        return (
            _GUESSED if is_noun_like and verb.form != "past" and rival and rival.form in agreeing else _KNOWN
        )
    if word.endswith("ed"):
        return _GUESSED * is_participle(word)
    if following is None or following.word == "of":
        return _NO_VERB
    is_plain = verb is not None and verb.form == "plain" and (word not in NOUN_LIKE or following.is_name)
    return _GUESSED * (is_plural(word) or is_plain)


def read_verb_group(tokens: Sequence[Token]) -> tuple[VerbGroup, list[Token]]:
    """The verb group that `tokens` start with, and the tokens after it."""
    group, helper, position = VerbGroup(), "", 0
    while position < len(tokens) and helper != "none":
        token, following = tokens[position], tokens[skip_adverbs(tokens, position + 1) :][:1]
        if is_adverb(token) and (token.tag or following):
            group.absorb(token)
        elif token.tag == "colon":
            helper = "none"
        elif token.tag == "modal":
            _read_mood(group, _MOODS[token.word])
            helper, group.form = "modal", group.form or "plain"
        elif chain := _chain_at(tokens[position : position + 3], helper):
            _read_form(group, token, helper)
            _read_mood(group, chain)
            helper, position = "modal", position + (tokens[position + 1].word == "to")
        elif helper == "be" and not _continues_be(token):
            break
        else:
            _read_form(group, token, helper)
            helper = _helper_of(token, following[0] if following else None)
            group.lemma = as_verb(token.word).lemma if helper == "none" else "be"
        position += 1
    if group.tense in ("past", "perfect") and any(token.word == "never" for token in tokens[:position]):
        group.tense = "ever"
    return group, list(tokens[position:])


def _helper_of(token: Token, following: Token | None) -> str:
    """Which helping verb `token` is: "none" for the main verb."""
    if token.word in _BE:
        return "be"
    if following is None or token.is_name or not (is_plain_word(following) or following.tag == "auxiliary"):
        return "none"
    if token.word in ("has", "have", "had") and (following.word == "been" or is_participle(following.word)):
        return "have"
    if token.word in ("do", "does", "did") and (following.word in VERBS or following.start > token.end + 1):
        return "do"
    return "be" if token.word in ("get", "gets", "got") and is_participle(following.word) else "none"


def _continues_be(token: Token) -> bool:
    """Whether a word after "be" is a verb: "is running", "was shipped", but not "is married"."""
    is_verb = is_participle(token.word) or (token.word in VERBS and VERBS[token.word].form == "ing")
    return token.word in (*_BE, "named", "called") or (
        is_verb and is_plain_word(token) and token.word not in _ADJECTIVES
    )


def _read_form(group: VerbGroup, token: Token, helper: str) -> None:
    form = _FORMS_OF_BE.get(token.word) or as_verb(token.word).form
    group.form = group.form or ("plain" if token.stem in ("does", "did") else form)
    if helper == "be":
        group.passive = form != "ing" and token.word not in _BE
        # What "is being shipped" has not been.
        group.mood += "being" * (token.word == "being")
        group.tense = "present" if (form, group.tense) == ("ing", "perfect") else group.tense
    elif group.tense == "present":
        group.tense = (
            "perfect" if helper == "have" else "past" if (helper, form) == ("", "past") else "present"
        )


def _chain_at(tokens: Sequence[Token], helper: str) -> str | None:
    """What a verb does to the verb after it: "used to work", "stopped smoking"."""
    token, *rest = tokens
    if not rest or token.is_name:
        return None
    if rest[0].word.endswith("ing") and is_plain_word(rest[0]) and helper != "be":
        # The bare "stop smoking" is advice.
        return _PHASES.get(token.stem) if token.word != token.stem or token.word == "quit" or helper else None
    if len(rest) < 2 or rest[0].word != "to" or not (rest[1].tag == "auxiliary" or rest[1].word in VERBS):
        return None
    if token.word == "like" and helper == "modal":
        return "want"
    return (
        None if (token.word, helper) == ("used", "be") else _CHAINS.get(token.word) or _CHAINS.get(token.stem)
    )


def _read_mood(group: VerbGroup, mood: str) -> None:
    group.passive = False
    if mood in ("fail", "unable"):
        group.negated, group.mood = not group.negated, group.mood + "can" * (mood == "unable")
    elif mood in ("former", "present") and not (group.negated or group.mood or group.tense == "future"):
        # "Did not stop smoking" and "should stop smoking" say nothing of the past, and count as moods.
        group.tense = "former" if mood == "former" else "present"
    elif mood == "future":
        # What "was going to" happen may not.
        group.hedged, group.tense = group.hedged or group.tense == "past", "future"
    elif mood == "hedge":
        group.hedged = True
    elif mood != "plain":
        # "Does not have to" is not "must not".
        group.mood = group.mood.removesuffix("would") + ("need" if mood == "must" and group.negated else mood)
