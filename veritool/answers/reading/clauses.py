"""Split a sentence into simple clauses, each with one subject, one verb and no list.

The sentence is cut at its commas and conjunctions. Each chunk is then a condition, a verb for the last
subject, a clause, one more item of the last clause, or words that wait for their verb.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from veritool.answers.reading.phrases import NOUN_STARTS, Phrase, as_clause, split_phrases
from veritool.answers.reading.senses import WORDS, verb_key
from veritool.answers.reading.tokens import USER, Token, said
from veritool.answers.reading.verbs import (
    ADVERBS,
    HELPERS,
    SUBORDINATORS,
    VerbGroup,
    find_verb,
    form_of,
    is_sure_verb,
    may_be_verb,
    read_verb,
)
from veritool.answers.word_forms import VERBS

_MOST_SUBJECTS = 8


@dataclass(slots=True)
class Clause:
    """`span` covers the clause's own words, and `joint` is where the "and" before them starts."""

    subjects: list[list[Phrase]]
    verb: VerbGroup
    phrases: list[Phrase]
    span: tuple[int, int]
    joint: int


class _Chunk(NamedTuple):
    joints: list[Token]
    tokens: list[Token]

    def follows(self, *words: str) -> bool:
        return any(joint.word in words or joint.tag in words for joint in self.joints)


def read_clauses(tokens: list[Token]) -> list[Clause]:
    """There are none if some words belong to no clause, or if it is unclear what a condition governs."""
    reader, limits = _Reader(), []
    for chunk in _chunks(tokens):
        if chunk.tokens[0].tag == "condition":
            limits.append(as_clause(chunk.tokens[0].key, chunk.tokens[1:] or chunk.tokens))
        else:
            reader.read(chunk)
    is_whole = not (reader.waiting or limits[1:]) and all(clause.subjects for clause in reader.clauses)
    return [replace(clause, phrases=clause.phrases + limits) for clause in reader.clauses if is_whole]


def _chunks(tokens: list[Token]) -> list[_Chunk]:
    """A clause within a clause governs all that "and" joins to it, as do "between" and a favourite title."""
    chunks, is_governed = [_Chunk([], [])], False
    for token, following in zip(tokens, [*tokens[1:], *tokens[-1:]], strict=True):
        is_title = following.is_name and any(word.key == "favorite" for word in chunks[-1].tokens)
        is_bound = (is_governed or is_title) and token.word in ("and", "or")
        is_break = token.tag in ("joint", "pause", "stop", "contrast") and not is_bound
        if (is_break or token.tag == "condition") and chunks[-1].tokens:
            chunks, is_governed = [*chunks, _Chunk([], [])], False
        (chunks[-1].joints if is_break else chunks[-1].tokens).append(token)
        is_report = token.word in VERBS and verb_key(token.word) in WORDS["reporting"]
        is_governed |= is_report and following.tag not in ("preposition", *HELPERS)
        is_governed |= token.word == "between" or token.tag in SUBORDINATORS
    return [chunk for chunk in chunks if chunk.tokens]


class _Reader:
    def __init__(self) -> None:
        self.clauses: list[Clause] = []
        self.waiting: list[_Chunk] = []
        self._list_start = 0  # the clauses from here on share a verb
        self._fronted: list[Phrase] = []

    def read(self, chunk: _Chunk) -> None:
        tokens, earlier = chunk.tokens, self.clauses[-1] if self.clauses and not self.waiting else None
        is_item = earlier is not None and not chunk.follows("stop")
        guess = not is_item or tokens[0].is_name or tokens[0].word in ("the", "it")
        start = find_verb(tokens, guess=guess, is_several=bool(self.waiting) and chunk.follows("joint"))
        if _starts_with_verb(tokens, None if start is None else tokens[start], earlier):
            self._read_predicate(chunk, earlier)
        elif start is not None:
            # In "her hobby is hiking", the hobby does not hike.
            is_pastime = tokens[start - 1].key == "hobby" and tokens[start].key == "is"
            verb, phrases = _predicate(said(":", 0) * is_pastime + tokens[start + is_pastime :])
            verb.hedged |= chunk.follows("or")
            self._add(chunk, self._subjects(chunk, tokens[:start], verb), verb, phrases)
        elif earlier and is_item and {token.tag for token in tokens} - {"filler"} != {"negator"}:
            self._read_item(chunk, earlier)
        else:
            self.waiting.append(chunk)

    def _read_predicate(self, chunk: _Chunk, earlier: Clause | None) -> None:
        """A verb whose subject came earlier, or is the user: "Works at Acme", "Never deploy on Fridays"."""
        first = chunk.tokens[0]
        copula = said("is", first.start) if first.key in WORDS["states"] else []
        verb, phrases = _predicate(copula + chunk.tokens)
        if len(self.waiting) == 2 and (subjects := self._read_aside(*self.waiting)):
            return self._add(chunk, subjects, verb, phrases)
        if earlier is None:
            verb.mark("should" * (verb.form == "plain" and not verb.mood))
            return self._add(chunk, self._subjects(chunk, said(USER, first.start), verb), verb, phrases)
        earlier.verb.hedged |= chunk.follows("or") and not earlier.verb.negated
        verb.hedged |= earlier.verb.hedged
        if not (first.tag or chunk.follows("but", "stop")):
            # In "must not smoke or drink", the helpers of the first verb reach the second.
            verb.negated |= earlier.verb.negated and bool(earlier.verb.mood or not chunk.follows("and"))
            if verb.form == "plain" and (earlier.verb.mood or earlier.verb.tense == "future"):
                verb.mood, verb.tense = verb.mood or earlier.verb.mood, earlier.verb.tense
            # "Used to smoke and drink" may or may not still drink.
            verb.hedged |= verb.form == "plain" and earlier.verb.tense == "former"
        return self._add(chunk, earlier.subjects, verb, phrases)

    def _read_aside(self, noun: _Chunk, aside: _Chunk) -> list[list[Phrase]]:
        """The subject in "Dana, the team lead, ..." or "the API, which runs on AWS, ..."."""
        subject, (first, *rest) = split_phrases(noun.tokens, VerbGroup()), aside.tokens
        is_relative = first.word in ("who", "which") and any(map(may_be_verb, rest[:1]))
        verb, phrases = _predicate(rest if is_relative else said(":", first.start) + aside.tokens)
        roles = [phrase.role for phrase in (*subject[:1], *(() if is_relative else phrases[:1]))]
        if aside.follows("joint", "contrast") or verb.negated or not (subject and phrases) or any(roles):
            return []
        self.clauses.append(
            Clause([subject], verb, phrases, (first.start, aside.tokens[-1].end), first.start)
        )
        return [subject]

    def _subjects(self, chunk: _Chunk, last: list[Token], verb: VerbGroup) -> list[list[Phrase]]:
        """Sort what came before the verb into subjects and phrases that were put in front of them."""
        subjects: list[list[Phrase]] = []
        for tokens in [*(waiting.tokens for waiting in self.waiting), last]:
            is_neither = tokens[0].word == "neither"
            verb.negated ^= is_neither
            phrases = split_phrases(tokens[is_neither:], verb)
            while phrases and phrases[0].role:
                self._fronted.append(phrases.pop(0))
            if phrases:
                subjects.append(phrases)
        is_list = chunk.follows("joint") and len(subjects) <= _MOST_SUBJECTS
        return subjects if phrases and (is_list or not subjects[1:]) else []

    def _add(self, chunk: _Chunk, who: list[list[Phrase]], verb: VerbGroup, phrases: list[Phrase]) -> None:
        first = (self.waiting or [chunk])[0]
        span, joint = (first.tokens[0].start, chunk.tokens[-1].end), (first.joints or first.tokens)[0].start
        # "The flight and the hotel cost $900" may be so only of both.
        who = [] if who[1:] and any(not p.role and p.terms[0].value for p in phrases) else who
        self._list_start, self.waiting = len(self.clauses), []
        self.clauses.append(Clause(who, verb, phrases + self._fronted, span, joint))

    def _read_item(self, chunk: _Chunk, earlier: Clause) -> None:
        """More of a list, a contrast ("not Amazon"), or a phrase that a comma set apart."""
        tokens, start, old = chunk.tokens, self._list_start, earlier.phrases
        is_denied = tokens[0].tag == "negator"
        is_shared = not (is_denied or chunk.follows("but", "contrast"))
        has_no = any(p.terms[0].word in ("no", "neither") for p in old[:1]) and not chunk.follows("and")
        is_negated = (earlier.verb.negated or (has_no and tokens[0].word != "no")) and is_shared
        verb = replace(earlier.verb, negated=is_negated or is_denied or chunk.follows("contrast"))
        item = split_phrases(tokens[is_denied:], verb)
        if sum(not phrase.role for phrase in item) > max(1, sum(not phrase.role for phrase in old)):
            self.waiting.append(chunk)  # In "Ann paid $50 and Bob $70", it has a subject of its own.
            return
        is_new = item and item[0].role and item[0].role not in [phrase.role for phrase in old]
        is_addition = not (item and old) or (is_new and is_shared and not chunk.follows("and", "or"))
        at = 0 if is_addition else _place_of(item, old)
        verb.hedged |= chunk.follows("or") and not verb.negated and verb.mood != "can"
        for clause in self.clauses[start:]:
            clause.verb = replace(clause.verb, hedged=verb.hedged)
            if is_addition:
                clause.verb.tense, clause.span = verb.tense, (clause.span[0], tokens[-1].end)
                clause.phrases = clause.phrases + item
            elif is_negated or verb.mood:
                # In "no tea or coffee after noon", the end limits the whole list.
                clause.phrases = clause.phrases + item[len(clause.phrases) - at :]
        if not is_addition:
            adverbs = [phrase for phrase in old[at + 1 :] if phrase.role in ("how", "limit")]
            first = item[0]._replace(role=item[0].role or old[at].role)
            self._add(chunk, earlier.subjects, verb, [*old[:at], first, *item[1:], *adverbs])
            self._list_start = start


def _starts_with_verb(tokens: list[Token], later: Token | None, earlier: Clause | None) -> bool:
    """ "Refunds take a week" does not, nor "(likes tea) and fish", nor "(was built) and sold in 1998"."""
    first, *rest = [token for token in tokens if token.tag not in ADVERBS] or tokens[:1]
    if first.tag in HELPERS or (first.key in WORDS["states"] and rest and not later):
        return True
    form, has_object = form_of(first), any(token.tag in NOUN_STARTS for token in rest[:1])
    is_noun = later and not has_object and (later.tag or form == "past" or not is_sure_verb(first))
    if is_noun or form == "ing" or first.word not in VERBS or not may_be_verb(first):
        return False
    if earlier is None:
        return bool(rest)
    is_passive = earlier.verb.participle and form in ("past", "participle") and not has_object
    agrees = form != "plain" or earlier.verb.form != "third" or earlier.verb.mood or earlier.verb.negated
    return bool(agrees and not is_passive and (rest or not earlier.phrases or is_sure_verb(first)))


def _predicate(tokens: list[Token]) -> tuple[VerbGroup, list[Phrase]]:
    """What follows "says" or "thinks" is someone's word, and is kept whole."""
    verb, rest = read_verb(tokens)
    if verb.key in WORDS["reporting"] and rest[1:] and rest[0].tag != "preposition":
        return verb, [as_clause("that", rest[rest[0].word == "that" :])]
    return verb, [*([Phrase("", (verb.participle,))] if verb.participle else ()), *split_phrases(rest, verb)]


def _place_of(item: list[Phrase], phrases: list[Phrase]) -> int:
    """Which phrase the item stands in for: the last that is most like it."""

    def likeness(at: int) -> tuple[bool, ...]:
        mine, theirs = item[0], phrases[at]
        has_role = mine.role == theirs.role if mine.role else theirs.role not in ("when", "how", "named")
        is_followed_alike = [p.role for p in item[1:2]] == [p.role for p in phrases[at + 1 : at + 2]] != []
        is_alike = mine.head.is_name == theirs.head.is_name, mine.is_indefinite and theirs.is_indefinite
        return has_role, is_followed_alike, *is_alike

    return max(reversed(range(len(phrases))), key=likeness)
