"""Split a sentence into simple clauses, each with one subject, one verb and no list."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import pairwise

from veritool.answers import lexicon
from veritool.answers.reading.chunks import ATTACHED, NOUN_STARTS, Chunk, split_chunks, substitute
from veritool.answers.reading.phrases import RATES
from veritool.answers.reading.rewording import without_cleft
from veritool.answers.reading.tokens import USER, Token, implied
from veritool.answers.reading.verbs import (
    SUBORDINATE_TAGS,
    VerbGroup,
    find_verb,
    is_adverb,
    is_plain_word,
    read_verb_group,
    skip_adverbs,
)
from veritool.answers.reading.words import GRAMMAR, NOUN_LIKE, RIVALS, VERBS, is_participle, is_plural, listed

_TIME_OPENERS = listed(GRAMMAR["time_adverbs"]) | listed(GRAMMAR["time_pointers"]) - {"this", "each", "every"}
_BARE_STATES = frozenset(lexicon.entries(GRAMMAR["bare_states"]))
_ACTIVITIES = listed(GRAMMAR["activity_nouns"])
_NO = ("no", "neither")
_MOST_SUBJECTS = 8


@dataclass(slots=True)
class Clause:
    """`span` covers the clause's own words, and `joint` is where the "and" before them starts."""

    subject: list[Token]
    verb: VerbGroup
    rest: list[Token]
    span: tuple[int, int]
    joint: int
    fronted: list[Token] = field(default_factory=list)
    condition: list[Token] = field(default_factory=list)


def read_clauses(tokens: list[Token]) -> list[Clause] | None:
    """The clauses of a sentence, or None if some of its words belong to none."""
    reader = _Reader()
    for chunk in split_chunks(tokens):
        reader.read(chunk)
    if reader.waiting or not reader.clauses or reader.failed:
        return None
    return reader.clauses


class _Reader:
    """Takes a sentence's chunks in order. Those that come before their verb wait for it."""

    def __init__(self) -> None:
        self.clauses: list[Clause] = []
        self.waiting: list[Chunk] = []
        self.failed = False
        self._last: list[Clause] = []  # the latest predicate, once for each of its subjects
        self._list: list[Clause] = []  # every clause that shares the latest verb
        self._fronted: list[Token] = []
        self._condition: list[Token] = []

    def read(self, chunk: Chunk) -> None:
        if chunk.follows("stop", "but"):
            self._fronted, self._condition = [], []
        tokens = chunk.tokens
        if tokens[0].tag == "condition" or tokens[0].word in ("except", "until"):
            self._read_condition(chunk)
        elif tokens[0].word in ("who", "which", "where") and (self._last or self.waiting):
            self._read_relative(chunk)
        elif self._starts_with_verb(chunk):
            self._read_predicate(chunk)
        elif not self._read_clause(chunk):
            if self._last and not self.waiting and not chunk.follows("stop"):
                self._read_item(chunk)
            else:
                self.waiting.append(chunk)

    def _read_condition(self, chunk: Chunk) -> None:
        if self._last:
            for clause in self.clauses:
                clause.condition = clause.condition + chunk.tokens
            return
        # Without a comma, the main clause starts at the last subject pronoun.
        cut = max((i for i, token in enumerate(chunk.tokens) if token.word in ("i", "you", "we")), default=0)
        cut = cut if cut > 2 and find_verb(chunk.tokens[1:cut]) else len(chunk.tokens)
        self._condition = self._condition + chunk.tokens[:cut]
        if chunk.tokens[cut:]:
            self.read(Chunk([], chunk.tokens[cut:]))

    def _starts_with_verb(self, chunk: Chunk) -> bool:
        tokens = chunk.tokens
        position = skip_adverbs(tokens, 0)
        if position == len(tokens):
            return False
        token, following = tokens[position], tokens[position + 1 : position + 2]
        is_subject = bool(following) and following[0].tag in ("colon", "auxiliary", "modal")
        if is_subject and not token.tag and not following[0].word.endswith("ing"):
            return False
        if token.tag in ("auxiliary", "modal"):
            return True
        if token.word in _BARE_STATES or token.word in ATTACHED:
            return find_verb(tokens, guess=False) is None and (bool(following) or not self._last)
        verb = VERBS.get(token.word) if is_plain_word(token) else None
        if verb is None or verb.form == "ing":
            return self._is_unknown_verb(token, following) and find_verb(tokens, guess=False) is None
        if self._is_subject(tokens[position:]):
            return False
        if not self._last or self.waiting:
            is_label = bool(following) and following[0].value is not None and verb.lemma in NOUN_LIKE
            return bool(following or self.waiting) and not (is_label and find_verb(tokens[position:]))
        earlier = self._last[0]
        if verb.form == "plain" and any(
            a.word == "to" and b.word in VERBS for a, b in pairwise(earlier.rest[:2])
        ):
            return False
        if not following and not position and earlier.rest:
            # A lone word is more often the next item of a list.
            return verb.form == "past" or (verb.lemma not in NOUN_LIKE and verb.form == earlier.verb.form)
        is_third = earlier.verb.form == "third" and not earlier.verb.has_helper
        return verb.form != ("plain" if is_third else "third" if earlier.verb.form == "plain" else "")

    def _is_subject(self, tokens: list[Token]) -> bool:
        """Whether a word that may be a verb has one after it: "refunds for gifts take a week"."""
        later = find_verb(tokens, guess=False)
        if later is None:
            return False
        if later + 1 == len(tokens) and tokens[later].stem in NOUN_LIKE and tokens[0].stem not in NOUN_LIKE:
            # "Prefers email over phone calls" ends in a noun.
            return False
        if tokens[1].tag != "preposition" or self._last:
            # In "is heated and stays open", the subject is the one before.
            return not tokens[1].tag and not (self._last and later == 1 and tokens[1].key in RIVALS)
        verb = VERBS.get(tokens[later].word)
        return (
            tokens[0].stem in NOUN_LIKE and later + 1 < len(tokens) and (verb is None or verb.form == "plain")
        )

    def _is_unknown_verb(self, token: Token, following: list[Token]) -> bool:
        """As in "and relieves the pain", "and renovated in 1998"."""
        if not (self._last and following and is_plain_word(token)) or token.key in _TIME_OPENERS:
            return False
        if following[0].tag == "preposition":
            # After "was filled with chairs bought in Rome", it may tell of the chairs.
            verb, has_rival = self._last[0].verb, any(is_participle(t.word) for t in self._last[0].rest)
            return is_participle(token.word) and verb.passive and not (verb.negated or has_rival)
        if following[0].tag:
            return following[0].tag in ("determiner", "possessive") and not token.word.endswith("ing")
        # "And relieves pain": a plural seldom stands in front of another noun.
        is_third = following[0].value is not None or self._last[0].verb.form == "third"
        return is_third and is_plural(token.word) and not is_adverb(following[0])

    def _read_predicate(self, chunk: Chunk) -> None:
        """A verb whose subject came earlier, or is the user: "Works at Acme", "Never deploy on Fridays"."""
        tokens = chunk.tokens
        first = tokens[skip_adverbs(tokens, 0)]
        is_state = first.word in _BARE_STATES or first.word in ATTACHED
        if is_state:
            tokens = [implied("is", "auxiliary", first.start), *tokens]
        verb, end = read_verb_group(tokens, 0)
        if self.waiting:
            self._add(self._waiting_subjects([]), verb, tokens[end:], chunk)
        elif self._last and not chunk.joints and self._last[0].verb.lemma != "be":
            self._add([_last_noun(self._last[0])], verb, tokens[end:], chunk)
        elif self._last:
            _inherit(verb, self._last[0].verb, chunk, is_bare=first.tag not in ("auxiliary", "modal"))
            self._add([clause.subject for clause in self._last], verb, tokens[end:], chunk)
        else:
            if not is_state and verb.form == "plain" and not verb.mood and verb.tense == "present":
                verb.mood = "should"
            self._add([[implied(USER, "pronoun", first.start)]], verb, tokens[end:], chunk)

    def _read_clause(self, chunk: Chunk) -> bool:
        opening = _opening_length(chunk.tokens)
        tokens = without_cleft(chunk.tokens[opening:])
        has_several = bool(self.waiting) and chunk.follows("and", "or", "nor")
        is_item = bool(self._last) and not self.waiting and not chunk.follows("stop")
        guess = not is_item or (bool(tokens) and (tokens[0].is_name or tokens[0].word in ("the", USER)))
        start = find_verb(tokens, has_several=has_several, guess=guess)
        if start is None or (is_item and tokens[0].word in ("a", "an") and tokens[start].tag != "auxiliary"):
            return False
        # In "her hobby is hiking", the hobby does not hike.
        names_activity = tokens[start].stem == "is" and any(
            token.key in _ACTIVITIES for token in tokens[:start]
        )
        verb, end = read_verb_group(
            tokens[: skip_adverbs(tokens, start + 1)] if names_activity else tokens, start
        )
        opener = chunk.tokens[:opening]
        if opener and opener[0].word in ("because", "since") and not any(token.value for token in opener):
            opener = opener[1:]
        self._fronted = self._fronted + opener
        subjects = self._waiting_subjects(tokens[:start])
        verb.hedged = verb.hedged or chunk.follows("or")
        self._add(subjects, verb, tokens[end:], chunk)
        return True

    def _waiting_subjects(self, last: list[Token]) -> list[list[Token]]:
        """Sort what came before the verb into openers, subjects, and words set beside a subject."""
        subjects: list[list[Token]] = []
        for chunk in self.waiting:
            tokens = chunk.tokens
            if tokens[0].word == "as" and last and not subjects and len(tokens) > 1:
                self.clauses.append(Clause(last, VerbGroup(), tokens[1:], chunk.span, chunk.joint))
            elif not subjects and _opening_length(tokens) == len(tokens):
                self._fronted = self._fronted + tokens
            elif subjects and not last and len(self.waiting) == 2 and not chunk.follows("joint"):
                self.clauses.append(Clause(subjects[0], VerbGroup(), tokens, chunk.span, chunk.joint))
            else:
                subjects.append(tokens)
        subjects += [last] if last else []
        self.failed = self.failed or not 0 < len(subjects) <= _MOST_SUBJECTS
        return subjects[:_MOST_SUBJECTS]

    def _add(self, subjects: list[list[Token]], verb: VerbGroup, rest: list[Token], chunk: Chunk) -> None:
        if not all(subjects):
            self.failed = True
            return
        first = self.waiting[0] if self.waiting else chunk
        span = first.span[0], chunk.span[1]
        if subjects and subjects[0][0].word == "neither" and len(subjects[0]) > 1:
            subjects[0], verb.negated = subjects[0][1:], not verb.negated
        self.waiting = []
        self._last = [
            Clause(subject, verb, rest, span, first.joint, self._fronted, self._condition)
            for subject in subjects
        ]
        self._list = list(self._last)
        self.clauses += self._last

    def _read_relative(self, chunk: Chunk) -> None:
        """Who and which speak of the noun before them."""
        noun = self.waiting[-1].tokens if self.waiting else _last_noun(self._last[0])
        if chunk.tokens[0].word == "who" and not self.waiting and self._last[0].verb.lemma == "be":
            noun = self._last[0].subject
        tokens = chunk.tokens[1:]
        if chunk.tokens[0].word == "where" and (start := find_verb(tokens)) and noun:
            verb, end = read_verb_group(tokens, start)
            rest = [*tokens[end:], implied("at", "preposition", noun[0].start), *noun]
            clause = Clause(tokens[:start], verb, rest, chunk.span, chunk.joint)
        elif tokens and noun and tokens[0].tag not in NOUN_STARTS:
            verb, end = read_verb_group(tokens, 0)
            clause = Clause(noun, verb, tokens[end:], chunk.span, chunk.joint)
        else:
            self.failed = True
            return
        self.clauses.append(clause)
        if not self.waiting:
            self._last, self._list = [clause], [clause]

    def _read_item(self, chunk: Chunk) -> None:
        """More of a list, a contrast ("not Amazon"), or a phrase that a comma set apart."""
        tokens, earlier = chunk.tokens, self._last[0]
        opening = skip_adverbs(tokens, 0)
        roles = {token.word for token in earlier.rest if token.tag == "preposition"}
        is_addition = tokens[0].tag in ("preposition", *SUBORDINATE_TAGS) and tokens[0].word not in roles
        if opening == len(tokens) or (
            (is_addition or _is_time(tokens)) and not chunk.follows("joint", "contrast")
        ):
            for clause in self._list if opening == len(tokens) else self._last:
                clause.rest, clause.span = clause.rest + tokens, (clause.span[0], chunk.span[1])
            return
        verb = earlier.verb.copy()
        if chunk.follows("but") or tokens[0].tag == "negator":
            verb.negated = False
        for adverb in tokens[:opening]:
            verb.absorb(adverb)
        verb.negated = verb.negated != chunk.follows("contrast")
        has_no = any(token.word in _NO for token in earlier.rest)
        is_denial = verb.negated or has_no
        rest, added = substitute(earlier.rest, tokens[opening:])
        if chunk.follows("or", "nor") and not verb.negated and has_no and earlier.rest[0].word in _NO:
            verb.negated = rest[0] is not earlier.rest[0]
        if chunk.follows("or") and not is_denial and verb.mood != "can":
            verb.hedged = True
            for clause in self._list:
                clause.verb = replace(clause.verb, hedged=True)
        for clause in self._list:
            # "No tea or coffee after noon", "tea or coffee if tired": the end limits the whole list.
            if added and (is_denial or any(token.tag == "condition" for token in added)):
                clause.rest = clause.rest + added
        self._last = [
            replace(c, verb=verb, rest=rest, span=chunk.span, joint=chunk.joint) for c in self._last
        ]
        self._list += self._last
        self.clauses += self._last


def _inherit(verb: VerbGroup, earlier: VerbGroup, chunk: Chunk, *, is_bare: bool) -> None:
    """In "must not smoke or drink", the helpers of the first verb reach the second."""
    verb.hedged = verb.hedged or earlier.hedged
    if chunk.follows("or") and not earlier.negated:
        verb.hedged = earlier.hedged = True
    if not is_bare or chunk.follows("but", "stop") or verb.tense == "former":
        return
    if chunk.follows("or", "nor") or (earlier.negated and chunk.follows(",") and not chunk.follows("and")):
        verb.negated = verb.negated or earlier.negated
    is_chained = earlier.mood or (earlier.tense in ("future", "former") and earlier.has_helper)
    if verb.form == "plain" and (is_chained or verb.negated) and not chunk.tokens[0].tag:
        verb.mood, verb.tense = verb.mood or earlier.mood, earlier.tense
    elif verb.form in ("past", "participle") and earlier.passive and _has_no_object(chunk.tokens):
        verb.passive, verb.tense, verb.mood = True, earlier.tense, earlier.mood


def _has_no_object(predicate: list[Token]) -> bool:
    return len(predicate) == 1 or predicate[1].tag == "preposition"


def _is_time(tokens: list[Token]) -> bool:
    return tokens[0].key in _TIME_OPENERS or tokens[-1].key in RATES


def _opening_length(tokens: list[Token]) -> int:
    """How many tokens stand before the subject: "In 2019 you", "Yesterday the build"."""
    position = skip_adverbs(tokens, 0)
    if position == len(tokens):
        return position
    is_limited = tokens[position - 1].tag in ("negator", "limiter") or tokens[position - 1].word == "only"
    if position and is_limited and tokens[0].word != "neither":
        # "Not all users" and "only users" are subjects.
        return 0
    first = tokens[position]
    if first.word == "because":
        return position + 1
    if first.tag != "preposition" and first.key not in _TIME_OPENERS:
        return position if position and (tokens[position - 1].tag or tokens[position].tag) else 0
    for later in range(position + 1, len(tokens)):
        before = tokens[later - 1]
        is_subject = tokens[later].tag == "pronoun" or (
            before.tag not in ("preposition", "determiner") and tokens[later].tag in NOUN_STARTS
        )
        if is_subject or (tokens[later].is_name and (before.value or before.key in _TIME_OPENERS)):
            return later
    return len(tokens) if first.tag or find_verb(tokens, guess=False) is None else position


def _last_noun(clause: Clause) -> list[Token]:
    rest = clause.rest
    cut = max((i for i, token in enumerate(rest) if token.tag == "preposition"), default=-1)
    noun = rest[cut + 1 :]
    if clause.verb.lemma == "have" and cut < 0 and noun:
        return [*clause.subject, implied("'s", "owner", noun[0].start), *noun]
    return noun
