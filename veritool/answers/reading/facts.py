"""Read the facts of a text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from veritool.answers.reading.clauses import read_clauses
from veritool.answers.reading.fact import UNREAD, Fact
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.rewording import reworded
from veritool.answers.reading.statements import as_worded
from veritool.answers.reading.subjects import Antecedents, Subject
from veritool.answers.reading.tokens import Token, tokenize
from veritool.answers.reading.verbs import find_verb
from veritool.answers.sentences import Sentence, asserted_part, split_sentences
from veritool.answers.word_forms import GRAMMAR, VERBS
from veritool.answers.words import is_foreign, words_of

# A longer sentence is left unread, which keeps the time linear in the length of a text.
MOST_TOKENS = 200
MOST_CHARACTERS = 2000
_LEAD_IN = re.compile(GRAMMAR["lead_in"], re.IGNORECASE)
_DOUBT = re.compile(GRAMMAR["afterthought"], re.IGNORECASE)
_MOST_LEAD_INS = 3
_USER_SAID = re.compile(r"\buser(?: \w+){1,4} $", re.IGNORECASE)


def read_facts(text: str) -> list[Fact]:
    """Every fact that `text` asserts, in order."""
    mentions, facts = Antecedents(), list[Fact]()
    for sentence, tokens, hedged in _with_lists(text):
        if _USER_SAID.search(text, max(0, sentence.start - 40), sentence.start):
            mentions = Antecedents(Subject())
        facts += facts_of(tokens, sentence, mentions, hedged=hedged) or [_unread(tokens, sentence, hedged)]
    return facts


def facts_of(
    tokens: list[Token], sentence: Sentence, mentions: Antecedents, *, hedged: bool = False
) -> list[Fact]:
    # The reader would find verbs in any language by their endings.
    is_english = any(token.tag in ("pronoun", "possessive") or token.word in VERBS for token in tokens[:2])
    if len(tokens) > MOST_TOKENS or (not is_english and is_foreign(words_of(sentence.text))):
        return []
    clauses = read_clauses(tokens)
    if not clauses and (owners := [token for token in tokens if token.tag == "owner"]):
        # "Your name's Sam".
        verb = replace(owners[-1], word="is", stem="is", key="is", tag="auxiliary")
        clauses = read_clauses([verb if token is owners[-1] else token for token in tokens])
    worded = [as_worded(clause, sentence, mentions) for clause in clauses]
    return [fact for one in worded for fact in reworded(one._replace(hedged=one.hedged or hedged))]


def _unread(tokens: list[Token], sentence: Sentence, hedged: bool) -> Fact:
    terms, word = tuple(token for token in tokens if token.tag != "pause"), sentence.text.casefold()
    phrase = Phrase("", terms or (Token(word, word, word, "", False, *sentence.span),), whole=True)
    return Fact(sentence, sentence.span, sentence.start, Subject(), UNREAD, UNREAD, (phrase,), hedged=hedged)


def _assertions(text: str) -> Iterator[tuple[Sentence, list[Token], bool]]:
    """Each asserting sentence without its lead-in, with its tokens and whether the lead-in hedged it."""
    for whole in split_sentences(text):
        sentence, hedged = asserted_part(whole), False
        for _ in range(_MOST_LEAD_INS):
            if sentence is None or not (lead := _LEAD_IN.match(sentence.text.replace("’", "'"))):
                break
            sentence = asserted_part(sentence.part(lead.end(), len(sentence.text)))
            hedged = hedged or bool(lead["hedge"])
        if sentence is not None and (doubt := _DOUBT.search(sentence.text, max(1, len(sentence.text) - 40))):
            sentence, hedged = sentence.part(0, doubt.start()), True
        if sentence is not None:
            is_short = len(sentence.text) <= MOST_CHARACTERS
            yield sentence, tokenize(sentence.text, sentence.start) if is_short else [], hedged


def _with_lists(text: str) -> Iterator[tuple[Sentence, list[Token], bool]]:
    """Join "You like:" to the lines under it, as far as they have no verbs of their own."""
    heading: Sentence | None = None
    joined: list[Token] = []
    is_hedged = False
    for sentence, tokens, hedged in _assertions(text):
        is_item = bool(tokens) and "\n" in text[max(0, sentence.start - 12) : sentence.start]
        if heading and is_item and len(joined) < MOST_TOKENS and find_verb(tokens, guess=False) is None:
            comma = Token(",", ",", ",", "pause", False, heading.end, heading.end)
            joined = [*joined[:-1], *tokens] if joined[-1].tag == "colon" else [*joined, comma, *tokens]
            heading = Sentence(text[heading.start : sentence.end], heading.start, sentence.end)
            continue
        if heading:
            yield heading, joined, is_hedged
            heading = None
        if tokens and tokens[-1].tag == "colon":
            has_verb = find_verb(tokens[:-1], guess=False) is not None
            heading, joined, is_hedged = sentence, tokens if has_verb else [*tokens, tokens[-1]], hedged
        else:
            yield sentence, tokens, hedged
    if heading:
        yield heading, joined, is_hedged
