"""Who or what a clause is about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.senses import JOBS, KIN
from veritool.answers.reading.tokens import USER, Token, tokenize
from veritool.answers.word_forms import is_plural

_THIRD_PERSON = {"he": "he", "his": "he", "she": "he", "her": "he", "they": "they", "their": "they"}
_THIRD_PERSON |= {"it": "it", "its": "it"}


class Subject(NamedTuple):
    """A path from owner to thing: "the capital of France" and "France's capital" are both (France, capital).

    The user has no terms, and owns whatever has no other owner. `owner` counts the terms that name a stated
    owner: 0 in "your sister", 1 in "Ann's sister", None in "the sister". What is owned has the article "the".
    """

    terms: tuple[Token, ...] = ()
    owner: int | None = None
    first_person: bool = False
    article: str = ""

    @property
    def key(self) -> str:
        """A last word that is plural stays apart from its singular, since "Adams" is not "Adam"."""
        keys = [f"#{term.key}#" if term.value else term.key for term in self.terms]
        return "".join(keys) + "s" * self.is_plural if keys else USER

    @property
    def text(self) -> str:
        return " ".join(term.word for term in self.terms) or USER

    @property
    def is_plural(self) -> bool:
        return any(is_plural(term.word) and term.key == term.stem != term.word for term in self.terms[-1:])

    @property
    def is_definite(self) -> bool:
        return self.article == "the"

    @property
    def is_person(self) -> bool:
        """The user or one of theirs. "Dogs" are no one's."""
        is_kin = bool(self.terms) and self.terms[-1].key in KIN and (self.is_definite or not self.is_plural)
        return not self.terms or is_kin or self.is_we

    @property
    def is_we(self) -> bool:
        return len(self.terms) == 1 and self.terms[0].word == "we"

    def part(self, terms: Sequence[Token]) -> Subject:
        """What this subject has or owns."""
        base = () if self.is_we else self.terms
        return Subject((*base, *terms), len(base), self.first_person, "the") if terms else self

    def cut(self, size: int) -> Subject:
        """The owner that the first `size` terms name."""
        if not size:
            return Subject(first_person=self.first_person)
        is_owned = self.owner is not None and self.owner < size
        return self._replace(terms=self.terms[:size], owner=self.owner if is_owned else None)


class Antecedents:
    """What a text has spoken of so far, for its pronouns. One with two candidates is left unresolved."""

    def __init__(self, only: Subject | None = None) -> None:
        self._latest: dict[str, Subject | None] = dict.fromkeys(("he", "they"), only)

    def subject(self, tokens: Sequence[Token]) -> Subject:
        first, owner = tokens[0], None
        if first.tag == "determiner" and first.word == "the" and tokens[1:] and tokens[1].key == USER:
            first, *tokens = tokens[1], *tokens[1:]
        is_alone = not tokens[1:] or tokens[1].tag == "owner"
        if first.tag == "possessive" or (first.tag == "pronoun" and is_alone):
            owner, tokens = self._referent(first), tokens[1:]
        groups: list[list[Token]] = [[]]
        marked = None
        for token in tokens:
            if token.word in ("of", "for") and groups[-1] and token is not tokens[-1]:
                groups.append([])
            elif token.tag == "owner":
                marked = len(groups[-1])
            elif "_" in token.word.strip("_") and token.word.isidentifier():
                groups[-1] += [
                    replace(t, tag="") for t in tokenize(token.word.replace("_", " "), token.start)
                ]
            elif token.tag == "possessive" and token.key == USER:
                owner = owner or self._referent(token)
            elif token.tag not in ("determiner", "filler") or (token is first and tokens[-1].word == USER):
                groups[-1].append(token)
        terms = tuple(term for group in reversed(groups) for term in group)
        if owner is not None:
            return owner.part(terms)
        is_definite = marked is not None or first.word in ("the", "these", "those") or "_" in first.word
        article = "the" if is_definite else "a" * (first.word in ("a", "an"))
        return Subject(terms, len(groups[-1]) if groups[1:] else marked, article=article)

    def _referent(self, pronoun: Token) -> Subject:
        if pronoun.key == USER:
            return Subject(first_person=pronoun.word in ("i", "my", "me"))
        word = "we" if pronoun.word in ("our", "us") else pronoun.word
        known = self._latest.get(_THIRD_PERSON.get(word, ""))
        return known if known is not None else Subject((replace(pronoun, word=word, stem=word, key=word),))

    def note(self, tokens: Sequence[Token], subject: Subject, verb: str, phrases: Sequence[Phrase]) -> None:
        """Take in a clause with the subject `tokens`."""
        if len(tokens) == 1 and tokens[0].word in _THIRD_PERSON:
            return
        is_addressed = not subject.terms and tokens[-1].word != USER
        self._latest["they"] = None if is_addressed else subject
        if not is_addressed and (subject.is_person or not subject.is_definite or subject.terms[-1].is_name):
            self._latest["he"] = subject
        self._latest["it"] = None if subject.is_person else subject
        for first in phrases[:1] if verb != "be" else ():
            if first.head.key in KIN and verb == "have":
                self._latest = dict.fromkeys(("he", "it", "they"), subject.part([first.head]))
                continue
            # The object may be meant as well.
            is_party = first.head.key in KIN | JOBS or (first.is_name and first.role in ("", "with", "to"))
            rivals = {"he": is_party, "it": is_party or (first.opener and not first.role)}
            rivals["they"] = is_plural(first.head.word)
            self._latest |= {pronoun: None for pronoun, is_rival in rivals.items() if is_rival}
