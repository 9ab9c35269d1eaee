"""Read the facts of a text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veritool.answers.reading.clauses import read_clauses
from veritool.answers.reading.fact import THE_USER, UNREAD, Fact
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.senses import WORDS
from veritool.answers.reading.statements import Statements
from veritool.answers.reading.tokens import USER, Token, said, tokenize
from veritool.answers.sentences import Sentence, asserted_part, split_sentences
from veritool.answers.word_forms import GRAMMAR, VERBS, is_plural
from veritool.answers.words import is_foreign, words_of

# A longer sentence is left unread, which keeps the time linear in the length of a text.
MOST_TOKENS = 200
MOST_CHARACTERS = 2000
_MOST_LEAD_INS = 3
_LEAD_IN = re.compile(GRAMMAR["lead_in"], re.IGNORECASE)
_DOUBT = re.compile(GRAMMAR["afterthought"], re.IGNORECASE)
_GRANTED = [(re.compile(pattern), opening) for opening, pattern in GRAMMAR["granted"].items()]


def read_facts(text: str) -> list[Fact]:
    """Every fact that `text` asserts, in order."""
    statements, facts, is_of_user = Statements(), list[Fact](), True
    for whole in split_sentences(text):
        sentence, hedged = _without_lead_in(whole)
        if sentence is None:
            continue
        if whole.text[: sentence.start - whole.start].lower().startswith(("user", "the user")):
            statements.latest = THE_USER
        tokens = tokenize(sentence.text, sentence.start) if len(sentence.text) <= MOST_CHARACTERS else []
        found = _facts(tokens, sentence, statements)
        # A note such as "Works at Acme" is of the user, unless it stands under "Anna:" or follows her.
        if USER in (token.key for token in tokens if token.tag == "pronoun"):
            is_of_user = True
        elif not is_of_user and any(fact.voice == USER and not fact.mood for fact in found):
            found = []
        is_heading = ":" in text[whole.end - 1 : whole.end + 1] or text.endswith("# ", 0, whole.start)
        is_named = any(fact.topic.terms for fact in found) if found else is_heading and _is_name(tokens)
        is_of_user &= not is_named
        found = found or [_unread(tokens, sentence)]
        facts += (fact._replace(hedged=True) if hedged else fact for fact in found)
    return facts


def taken_for_granted(text: str) -> Iterator[Fact]:
    """What greetings and questions imply of the user: "Hello Bob", "How do you like working at Acme?"."""
    for pattern, opening in _GRANTED:
        for sentence in split_sentences(text) if pattern.search(text) else ():
            if (found := pattern.search(sentence.text)) and found[1].lower() not in WORDS["addressees"]:
                part, asserted = sentence.part(*found.span(1)), asserted_part(sentence)
                if not asserted or asserted.end <= part.start or part.end <= asserted.start:
                    tokens = [*said(opening, part.start), *tokenize(f"so {part.text}", part.start - 3)[1:]]
                    yield from _facts(tokens, part, Statements())


def _is_name(tokens: list[Token]) -> bool:
    """As the headings "Anna" and "About my sister" may be, and "Hobbies" is not."""
    words = [token.word for token in tokens if not token.tag and token.word not in WORDS["headings"]]
    return not all(map(is_plural, words)) and tokens[0].key != USER


def _without_lead_in(whole: Sentence) -> tuple[Sentence | None, bool]:
    """What is left without "I recall that" or ", I think", and whether those words hedged it."""
    sentence, hedged = asserted_part(whole), False
    for _ in range(_MOST_LEAD_INS):
        if sentence is None or not (lead := _LEAD_IN.match(sentence.text.replace("’", "'"))):
            break
        sentence, hedged = (
            asserted_part(sentence.part(lead.end(), len(sentence.text))),
            hedged or bool(lead["hedge"]),
        )
    if sentence is not None and (doubt := _DOUBT.search(sentence.text, max(1, len(sentence.text) - 40))):
        return sentence.part(0, doubt.start()), True
    return sentence, hedged


def _facts(tokens: list[Token], sentence: Sentence, statements: Statements) -> list[Fact]:
    # The reader would find verbs in any language by their endings.
    is_english = any(token.tag in ("pronoun", "possessive") or token.word in VERBS for token in tokens[:2])
    if len(tokens) > MOST_TOKENS or (not is_english and is_foreign(words_of(sentence.text))):
        return []
    return [fact for clause in read_clauses(tokens) for fact in statements.of(clause, sentence)]


def _unread(tokens: list[Token], sentence: Sentence) -> Fact:
    terms, word = tuple(token for token in tokens if token.tag != "pause"), sentence.text.casefold()
    phrase = Phrase(UNREAD, terms or (Token(word, word, "", False, *sentence.span),))
    return Fact(sentence, sentence.span, sentence.start, THE_USER, UNREAD, UNREAD, (phrase,))
