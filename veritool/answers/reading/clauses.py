"""Split a sentence into simple clauses, each with one subject, one verb and no list.

The sentence is cut at its commas and conjunctions. Each chunk is then a condition, a relative clause, a
clause, a verb for the last subject, one more item of the last clause, or words that wait for their verb.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from veritool.answers.reading.phrases import TIME_WORDS, TIMES
from veritool.answers.reading.senses import RIVALS
from veritool.answers.reading.tokens import USER, Token, said_at
from veritool.answers.reading.verbs import (
    SUBORDINATE_TAGS,
    VerbGroup,
    find_verb,
    is_plain_word,
    read_verb_group,
    skip_adverbs,
)
from veritool.answers.word_forms import (
    GRAMMAR,
    NOUN_LIKE,
    VERB_LISTS,
    VERBS,
    is_participle,
    is_plural,
    listed,
)

REPORTING = listed(VERB_LISTS["reporting"])
_BARE_STATES = listed(GRAMMAR["bare_states"])
_ACTIVITIES = ("hobby", "pastime", "interest", "passion", "job")
_NOUN_STARTS = ("determiner", "possessive", "pronoun")
_MOST_SUBJECTS = 8


@dataclass(slots=True)
class Clause:
    """`span` covers the clause's own words, and `joint` is where the "and" before them starts."""

    subject: list[Token]
    verb: VerbGroup
    rest: list[Token]
    span: tuple[int, int]
    joint: int
    fronted: tuple[Token, ...] = ()
    condition: tuple[Token, ...] = ()


class _Chunk(NamedTuple):
    joints: list[Token]
    tokens: list[Token]

    def follows(self, *words: str) -> bool:
        return any(joint.word in words or joint.tag in words for joint in self.joints)

    @property
    def place(self) -> tuple[tuple[int, int], int]:
        return (self.tokens[0].start, self.tokens[-1].end), (self.joints or self.tokens)[0].start


def read_clauses(tokens: list[Token]) -> list[Clause]:
    """There are none if some of the words belong to no clause."""
    reader = _Reader()
    for chunk in _chunks(tokens):
        reader.read(chunk)
    return [] if reader.waiting or not all(clause.subject for clause in reader.clauses) else reader.clauses


def _chunks(tokens: list[Token]) -> list[_Chunk]:
    """A condition or a report governs all that "and" joins to it."""
    chunks, is_governed = [_Chunk([], [])], False
    for token, following in zip(tokens, [*tokens[1:], *tokens[-1:]], strict=True):
        current = chunks[-1].tokens
        is_break = token.tag in ("joint", "pause", "stop", "contrast")
        is_break |= token.word == "so" and following.tag in _NOUN_STARTS
        # "Between Rome and Oslo" is one phrase, and so is a favourite "War and Peace".
        is_title = following.is_name and any(earlier.key == "favorite" for earlier in current)
        is_bound = is_governed or is_title or any(earlier.word == "between" for earlier in current[-4:])
        if is_break and not (is_bound and token.word in ("and", "or")):
            chunks += [_Chunk([], [])] * bool(current)
            chunks[-1].joints.append(token)
            is_governed = False
            continue
        if token.word == "who" and _introduces_someone(current):
            chunks.append(_Chunk([], []))
        chunks[-1].tokens.append(token)
        is_report = token.stem in REPORTING and bool(current) and following.tag in (*_NOUN_STARTS, "relative")
        is_governed |= is_report or token.tag == "condition"
    return [chunk for chunk in chunks if chunk.tokens]


def _introduces_someone(tokens: list[Token]) -> bool:
    """As "you have a sister" does, and "you have no sister" does not."""
    words = {token.word for token in tokens}
    has_verb = any(token.tag == "auxiliary" for token in tokens)
    return has_verb and bool(words & {"a", "an"}) and not words & {"no", "not", "never"}


class _Reader:
    def __init__(self) -> None:
        self.clauses: list[Clause] = []
        self.waiting: list[_Chunk] = []
        self._last: list[Clause] = []  # the latest predicate, once for each of its subjects
        self._list: list[Clause] = []  # every clause that shares the latest verb
        self._fronted: tuple[Token, ...] = ()
        self._condition: tuple[Token, ...] = ()

    def read(self, chunk: _Chunk) -> None:
        if chunk.follows("stop", "but"):
            self._fronted = self._condition = ()
        first, is_item = chunk.tokens[0], bool(self._last) and not (self.waiting or chunk.follows("stop"))
        if first.tag == "condition" or first.word in ("except", "until"):
            self._condition += () if self._last else (*chunk.tokens,)
            for clause in self.clauses:
                clause.condition += (*chunk.tokens,)
        elif first.word in ("who", "which") and chunk.tokens[1:] and (self._last or self.waiting):
            self._read_relative(chunk)
        elif self._starts_with_verb(chunk.tokens[skip_adverbs(chunk.tokens, 0) :]):
            self._read_predicate(chunk)
        elif not self._read_clause(chunk, is_item):
            (self._read_item if is_item else self.waiting.append)(chunk)

    def _starts_with_verb(self, tokens: list[Token]) -> bool:
        if not tokens or tokens[0].tag or not is_plain_word(tokens[0]):
            return bool(tokens) and tokens[0].tag in ("auxiliary", "modal")
        if tokens[0].word in ("last", "next") and any(token.stem in TIMES for token in tokens[1:2]):
            return False
        word, following, verb = tokens[0].word, tokens[1:2], VERBS.get(tokens[0].word)
        earlier = self._last[0] if self._last and not self.waiting else None
        has_object = any(token.tag in ("determiner", "possessive") for token in following)
        # A word that may be a noun is the subject if a verb follows: "refunds for gifts take a week".
        later, may_be_noun = find_verb(tokens, guess=False), verb is None or verb.lemma in NOUN_LIKE
        if later and not has_object and tokens[later].key not in RIVALS:
            is_last = later + 1 == len(tokens) and tokens[later].stem in NOUN_LIKE
            if tokens[later].tag or may_be_noun or not (tokens[1].tag or is_last):
                return False
        if word in _BARE_STATES:
            return bool(following) or not earlier
        if verb is None or verb.form == "ing":
            # As in "and knits scarves" and "and renovated in 1998".
            is_alike = earlier and (is_participle(word) or (is_plural(word) and earlier.verb.form == "third"))
            if earlier and any(is_participle(token.word) for token in earlier.rest):
                return False
            return bool(following and is_alike) and (is_participle(word) or following[0].tag != "preposition")
        if earlier is None:
            return bool(following or self.waiting)
        if not following and earlier.rest:
            # A lone word is more often the next item of a list.
            return verb.form == "past" or (not may_be_noun and verb.form == earlier.verb.form)
        # After "hopes to move", a plain verb is hoped for too.
        has_infinitive = any(a.word == "to" and b.word in VERBS for a, b in pairwise(earlier.rest[:2]))
        has_infinitive &= verb.form == "plain"
        is_third = earlier.verb.form == "third" and earlier.verb.lemma != "be"
        return not has_infinitive and verb.form != (
            "plain" if is_third else "third" * (earlier.verb.form == "plain")
        )

    def _read_predicate(self, chunk: _Chunk) -> None:
        """A verb whose subject came earlier, or is the user: "Works at Acme", "Never deploy on Fridays"."""
        first = chunk.tokens[skip_adverbs(chunk.tokens, 0)]
        is_state = first.word in _BARE_STATES
        verb, rest = read_verb_group(said_at("is", first.start) * is_state + chunk.tokens)
        subjects = self._waiting_subjects([])
        if not subjects and self._last:
            subjects = [clause.subject for clause in self._last]
            _inherit(verb, rest, self._last[0].verb, chunk)
        elif not subjects:
            subjects = [said_at(USER, first.start)]
            is_order = not is_state and (verb.form, verb.tense, verb.mood) == ("plain", "present", "")
            verb.mood = "should" if is_order else verb.mood
        self._add(subjects, verb, rest, chunk)

    def _read_clause(self, chunk: _Chunk, is_item: bool) -> bool:
        opening = _opening_length(chunk.tokens)
        opener, tokens = chunk.tokens[:opening], chunk.tokens[opening:]
        guess = not is_item or any(token.is_name or token.word in ("the", USER) for token in tokens[:1])
        start = find_verb(tokens, guess=guess, has_several=bool(self.waiting) and chunk.follows("joint"))
        if start is None or (is_item and tokens[0].word in ("a", "an") and tokens[start].tag != "auxiliary"):
            return False
        verb, rest = read_verb_group(tokens[start:])
        if tokens[start].stem == "is" and tokens[start - 1].key in _ACTIVITIES and not verb.negated:
            # In "her hobby is hiking", the hobby does not hike.
            verb, rest = VerbGroup(), tokens[start + 1 :]
        verb.hedged |= chunk.follows("or")
        is_reason = (
            bool(opener) and opener[0].word in ("because", "since") and not any(t.value for t in opener)
        )
        self._fronted += (*opener[is_reason:],)
        self._add(self._waiting_subjects(tokens[:start]), verb, rest, chunk)
        return True

    def _waiting_subjects(self, last: list[Token]) -> list[list[Token]]:
        """Sort what came before the verb into openers, subjects, and words set beside a subject."""
        subjects: list[list[Token]] = []
        for chunk in self.waiting:
            tokens = chunk.tokens
            if tokens[0].word == "as" and last and tokens[1:]:
                self.clauses.append(Clause(last, VerbGroup(), tokens[1:], *chunk.place))
            elif not subjects and _opening_length(tokens) == len(tokens):
                self._fronted += (*tokens,)
            elif subjects and not last and len(self.waiting) == 2 and not chunk.follows("joint"):
                self.clauses.append(Clause(subjects[0], VerbGroup(), tokens, *chunk.place))
            else:
                subjects.append(tokens)
        return [[]] if len(subjects) >= _MOST_SUBJECTS else subjects + [last] * bool(last)

    def _add(self, subjects: list[list[Token]], verb: VerbGroup, rest: list[Token], chunk: _Chunk) -> None:
        (start, _), joint = (self.waiting[0] if self.waiting else chunk).place
        if len(subjects) > 1 and subjects[0][0].word == "neither":
            subjects[0], verb.negated = subjects[0][1:], not verb.negated
        if subjects[1:] and any(
            token.value and token.value.kind in ("money", "number") for token in rest[:1]
        ):
            # "The flight and the hotel cost $900" may be so only of both.
            subjects = [[token for subject in subjects for token in subject]]
        span, self.waiting = (start, chunk.tokens[-1].end), []
        self._last = [
            Clause(one, verb, rest, span, joint, self._fronted, self._condition) for one in subjects
        ]
        self._list = list(self._last)
        self.clauses += self._last

    def _read_relative(self, chunk: _Chunk) -> None:
        """Who and which speak of the noun before them."""
        noun = self.waiting[-1].tokens if self.waiting else _last_noun(self._last[0])
        has_subject = chunk.tokens[1].tag in _NOUN_STARTS
        clause = Clause([] if has_subject else noun, *read_verb_group(chunk.tokens[1:]), *chunk.place)
        self.clauses.append(clause)
        if not self.waiting:
            self._last, self._list = [clause], [clause]

    def _read_item(self, chunk: _Chunk) -> None:
        """More of a list, a contrast ("not Amazon"), or a phrase that a comma set apart."""
        tokens, earlier, opening = chunk.tokens, self._last[0], skip_adverbs(chunk.tokens, 0)
        said = {token.word for token in earlier.rest}
        is_new = tokens[0].tag in ("preposition", *SUBORDINATE_TAGS) and tokens[0].word not in said
        is_addition = (is_new or tokens[-1].key in TIME_WORDS) and not chunk.follows("joint", "contrast")
        if is_addition or opening == len(tokens):
            for clause in self._last if is_addition else self._list:
                clause.rest, clause.span = clause.rest + tokens, (clause.span[0], tokens[-1].end)
            return
        if tokens[0].tag == "possessive" and any(t.word == earlier.rest[0].word for t in tokens[2:] if said):
            # In "you live in Rome, and your sister in Oslo", it has a subject of its own and no verb.
            self.waiting.append(chunk)
            return
        is_fresh = chunk.follows("but") or tokens[0].tag == "negator"
        verb = replace(
            earlier.verb, negated=(earlier.verb.negated and not is_fresh) != chunk.follows("contrast")
        )
        for adverb in tokens[:opening]:
            verb.absorb(adverb)
        rest, ending = _with_item(earlier.rest, tokens[opening:])
        has_no = any(token.word in ("no", "neither") for token in earlier.rest[:1])
        verb.negated |= has_no and chunk.follows("or", "nor") and rest[0] is not earlier.rest[0]
        is_choice = chunk.follows("or") and not (verb.negated or "no" in said) and verb.mood != "can"
        for clause in self._list:
            clause.verb = replace(clause.verb, hedged=clause.verb.hedged or is_choice)
            # "No tea or coffee after noon", "tea or coffee if tired": the end limits the whole list.
            if verb.negated or has_no or any(token.tag == "condition" for token in ending):
                clause.rest = clause.rest + ending
        verb.hedged |= is_choice
        span, joint = chunk.place
        self._last = [replace(clause, verb=verb, rest=rest, span=span, joint=joint) for clause in self._last]
        self._list += self._last
        self.clauses += self._last


def _inherit(verb: VerbGroup, rest: list[Token], earlier: VerbGroup, chunk: _Chunk) -> None:
    """In "must not smoke or drink", the helpers of the first verb reach the second."""
    earlier.hedged |= chunk.follows("or") and not earlier.negated
    verb.hedged |= earlier.hedged
    has_helper = chunk.tokens[skip_adverbs(chunk.tokens, 0)].tag
    if has_helper or chunk.follows("but", "stop") or verb.tense == "former":
        return
    verb.negated |= earlier.negated and not chunk.follows("and")
    if verb.form == "plain" and earlier.form == "plain" and earlier.tense in ("present", "future"):
        verb.mood, verb.tense = verb.mood or earlier.mood, earlier.tense
    elif (
        earlier.passive
        and verb.form in ("past", "participle")
        and all(t.tag == "preposition" for t in rest[:1])
    ):
        verb.passive, verb.tense, verb.mood = True, earlier.tense, earlier.mood


def _with_item(rest: list[Token], item: list[Token]) -> tuple[list[Token], list[Token]]:
    """Put a list's next item in the place of the one before. Also give what the item adds at its end."""
    marks = [at for at, token in enumerate(rest) if token.tag == "preposition"]
    inner = next((at for at, t in enumerate(item) if t.tag in ("preposition", *SUBORDINATE_TAGS)), len(item))
    twins = [at for at in marks if item[inner:] and rest[at].word == item[inner].word]
    if inner == 0:
        return rest[: (twins or marks or [0])[-1]] + item, []
    starts = [0, *(at + 1 for at in marks if at + 1 < (twins or [len(rest)])[-1])]
    # Like goes with like: "a dog named Rex and a cat".
    alike = [at for at in starts if rest[at:] and _shape(rest[at]) == _shape(item[0])]
    ending = [] if twins or any(token.word == "of" for token in item[inner:][:1]) else item[inner:]
    return rest[: (alike or starts)[-1]] + item, ending


def _shape(token: Token) -> str:
    if token.value is not None:
        return "counted" if token.value.kind == "number" and not token.value.calendar else token.value.kind
    return "counted" if token.word in ("a", "an") else "name" if token.is_name else ""


def _opening_length(tokens: list[Token]) -> int:
    """How many tokens stand before the subject: "In 2019 you", "Yesterday the build"."""
    position = skip_adverbs(tokens, 0)
    if position == len(tokens) or tokens[position].word == "because":
        return min(position + 1, len(tokens))
    if any(token.tag in ("negator", "limiter") or token.word == "only" for token in tokens[:position]):
        # "Not all users" and "only users" are subjects.
        return 0
    if tokens[position].tag != "preposition" and tokens[position].key not in TIME_WORDS | {"last", "next"}:
        return position if position and (tokens[position - 1].tag or tokens[position].tag) else 0
    for later in range(position + 1, len(tokens)):
        before, token = tokens[later - 1], tokens[later]
        is_noun = token.tag in _NOUN_STARTS and before.tag not in ("preposition", "determiner")
        if (
            is_noun
            or token.tag == "pronoun"
            or (token.is_name and (before.value or before.key in TIME_WORDS))
        ):
            return later
    return len(tokens) if tokens[position].tag or find_verb(tokens, guess=False) is None else position


def _last_noun(clause: Clause) -> list[Token]:
    cut = max((at for at, token in enumerate(clause.rest) if token.tag == "preposition"), default=-1)
    noun = clause.rest[cut + 1 :]
    if cut < 0 and noun and clause.verb.lemma == "have":
        return [*clause.subject, replace(noun[0], word="'s", tag="owner"), *noun]
    return clause.subject if cut < 0 and clause.verb.lemma == "be" else noun
