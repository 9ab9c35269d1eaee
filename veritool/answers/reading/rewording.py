"""Put a clause's words in their plainest order, before its meaning is read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from veritool.answers import lexicon
from veritool.answers.reading.tokens import Token, implied
from veritool.answers.reading.words import GRAMMAR, RIVALS, VERB_LISTS, VERBS, listed

Words = list[Token]

_LIGHT_VERBS = listed(GRAMMAR["light_verbs"])
_GIVING = listed(VERB_LISTS["giving"])
_PLAIN_NOUNS = listed(GRAMMAR["plain_nouns"])
_SAME = lexicon.by_entry(VERB_LISTS["same"])
_LIKING = frozenset({"like", "dislike", "prefer"})
_OWNING = frozenset({"possessive", "owner"})


def reworded(subject: Words, label: str, rest: Words) -> tuple[Words, str, Words]:
    """The subject, verb and remainder of a plainer clause that says the same."""
    if rest:
        label, rest = _in_one_word(label, rest)
    if not rest:
        return subject, label, rest
    if rest[0].value is not None and rest[0].value.kind == "percent":
        # "Grew 12%" is "grew by 12%".
        label = _SAME.get(f"{label} by", label)
    if label in _LIKING:
        rest = _without_light_verb(rest)
        if label == "prefer":
            rest = [replace(t, word="over") if t.word == "to" and i else t for i, t in enumerate(rest)]
    elif label in _GIVING:
        rest = _receiver_last(rest)
    elif label == "be" and subject[0].word == "there":
        # "There are three nodes in the cluster": the cluster has them.
        cut = next((i for i, token in enumerate(rest[:-1]) if token.word in ("in", "on", "at") and i), None)
        if cut is not None and rest[cut + 1].value is None:
            return rest[cut + 1 :], "have", rest[:cut]
    elif label == "be" and _is_inverted(subject, rest := _without_one_of(rest)):
        return rest, label, _as_name(subject)
    return subject, label, rest


def without_cleft(tokens: Words) -> Words:
    """Turn "the company you work for is Acme" and "Acme is where you work" into "you work for Acme"."""
    if len(tokens) < 5:
        return tokens
    words = [token.word for token in tokens]
    if words[-4:-2] == ["is", "where"] and tokens[-2].tag == "pronoun":
        return [*tokens[-2:], _place_word(tokens[-1]), *_as_name(tokens[:-4])]
    if len(words) < 6 or words[0] != "the" or words[1] not in _PLAIN_NOUNS or "is" not in words[4:-1]:
        return tokens
    cut = words.index("is")
    inner = tokens[2 + (tokens[2].tag == "relative") : cut]
    if len(inner) not in (2, 3) or inner[0].tag != "pronoun":
        return tokens
    return [*inner, *([_place_word(inner[1])] if words[2] == "where" else []), *tokens[cut + 1 :]]


def _place_word(verb: Token) -> Token:
    return implied("in" if verb.stem == "live" else "at", "preposition", verb.end)


def _in_one_word(label: str, rest: Words) -> tuple[str, Words]:
    """With "postponed" for "put off", in either voice."""
    for voice, verb in (("", label), ("be ", label.removeprefix("be "))):
        plainer = _SAME.get(f"{verb} {rest[0].word}")
        # A bare "takes place" says more than "is".
        if plainer and (rest[1:] or plainer != "be"):
            return voice + plainer, rest[1:]
    return _SAME.get(label, label), rest


def _is_inverted(subject: Words, rest: Words) -> bool:
    """Whether the role comes last, as in "Acme is your employer" and "Paris is the capital"."""
    if any(token.tag in _OWNING or token.tag == "pronoun" for token in subject):
        return False
    if any(token.tag == "preposition" and token.word not in ("of", "for", "in", "on") for token in rest):
        return False
    if subject[0].word == "the":
        return rest[0].tag == "possessive" or (subject[-1].is_name and rest[0].word == "the")
    is_owned = rest[0].tag == "possessive" or any(token.tag == "owner" for token in rest[:4])
    return is_owned or (rest[0].word == "the" and subject[0].tag != "determiner")


def _without_one_of(rest: Words) -> Words:
    is_one_of = len(rest) > 3 and (rest[0].word, rest[1].word, rest[2].tag) == ("one", "of", "possessive")
    return rest[2:] if is_one_of else rest


def _as_name(subject: Words) -> Words:
    """Any first word has a capital. As a value, an unknown one is taken for a name."""
    first = subject[0]
    is_common = first.tag or first.value or first.key in RIVALS or (first.word in VERBS and not subject[1:])
    return subject if is_common else [replace(first, is_name=True), *subject[1:]]


def _without_light_verb(rest: Words) -> Words:
    """After "likes": "to hike" is "hiking", and "listening to jazz" is "jazz"."""
    rest = rest[1:] if len(rest) > 1 and rest[0].word == "to" else rest
    if len(rest) > 1 and rest[0].stem in _LIGHT_VERBS and not rest[0].is_name:
        after = rest[2:] if rest[0].stem == "listen" and rest[1].word == "to" else rest[1:]
        if after and after[0].tag in ("", "determiner") and not after[0].word.endswith("ly"):
            return after
    return rest


def _receiver_last(rest: Words) -> Words:
    """Turn "sent Ann $5" into "sent $5 to Ann"."""
    if rest[0].tag == "preposition" or rest[0].value is not None:
        return rest
    cut = next((i for i in range(1, len(rest)) if rest[i].tag == "preposition" or _starts_gift(rest, i)), 0)
    if not cut or rest[cut].tag == "preposition":
        return rest
    end = next(
        (i for i in range(cut, len(rest)) if rest[i].tag and rest[i].word != "of" and i > cut), len(rest)
    )
    return [*rest[cut:end], implied("to", "preposition", rest[0].start), *rest[:cut], *rest[end:]]


def _starts_gift(rest: Sequence[Token], position: int) -> bool:
    token = rest[position]
    return token.tag in ("determiner", "possessive") or (
        token.value is not None and token.value.kind == "money"
    )
