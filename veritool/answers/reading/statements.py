"""Turn a clause into a fact as it is worded, but in the active voice and with its denial on the verb."""

from __future__ import annotations

from dataclasses import replace

from veritool.answers import lexicon
from veritool.answers.reading.clauses import REPORTING, Clause
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.phrases import Phrase, clause_phrase, split_phrases
from veritool.answers.reading.senses import RIVALS, VERB_SYNONYMS
from veritool.answers.reading.subjects import Antecedents, Subject
from veritool.answers.reading.tokens import USER, Token, said_at
from veritool.answers.reading.verbs import VerbGroup, find_verb
from veritool.answers.sentences import Sentence
from veritool.answers.word_forms import VERB_LISTS, VERBS, is_plural, listed

_GIVING = listed(VERB_LISTS["giving"])
_PHRASAL = lexicon.by_entry(VERB_LISTS["phrasal"])


def as_worded(clause: Clause, sentence: Sentence, mentions: Antecedents) -> Fact:
    verb, subject, rest = replace(clause.verb), clause.subject, clause.rest
    lemma = VERB_SYNONYMS.get(verb.lemma, verb.lemma)
    # A bare "takes place" says more than "is".
    if rest and (plainer := _PHRASAL.get(f"{lemma} {rest[0].word}")) and (rest[1:] or plainer != "be"):
        lemma, rest = plainer, rest[1:]
    if lemma in _GIVING:
        rest = _receiver_last(rest)
    elif lemma == "be" and _is_inverted(subject, rest):
        subject, rest = rest, _as_name(subject)
    if subject[0].word == "no" and subject[1:] and subject[1].word != "one":
        subject, verb.negated = [*said_at("all", subject[0].start), *subject[1:]], not verb.negated
    topic = mentions.subject(subject)
    phrases = _phrases(clause, lemma, rest, verb, by_user=not topic.terms or topic.is_we)
    mentions.note(subject, topic, lemma, phrases)
    relation = f"be {lemma}" if verb.passive and lemma != "be" else lemma
    if doer := next((p for p in phrases if verb.passive and _is_doer(p, verb)), None):
        phrases = [as_object(topic, clause.span[0]), *(phrase for phrase in phrases if phrase is not doer)]
        topic, relation = as_subject(doer), lemma
    if verb.mood.startswith("may"):
        # Said of all of a kind, it is "can".
        is_general = topic.is_plural and not (topic.is_definite or verb.negated)
        verb.mood, verb.hedged = "can" * is_general + verb.mood[3:], verb.hedged or not is_general
    return Fact(
        sentence, clause.span, clause.joint, topic, relation, relation, tuple(phrases),
        verb.negated, verb.tense, verb.mood, verb.hedged,
    )  # fmt: skip


def as_object(subject: Subject, position: int) -> Phrase:
    opener = said_at("your" if subject.owner == 0 else subject.article, position) if subject.terms else []
    return Phrase("", subject.terms or (*said_at(USER, position),), opener=opener[0] if opener else None)


def as_subject(phrase: Phrase) -> Subject:
    return Antecedents().subject([*filter(None, [phrase.opener]), *phrase.terms])


def _phrases(
    clause: Clause, lemma: str, rest: list[Token], verb: VerbGroup, *, by_user: bool
) -> list[Phrase]:
    """What the phrases say of the verb, such as "no" or "former", goes into `verb`."""
    if lemma in REPORTING and len(rest) > 2 and rest[0].tag != "preposition" and find_verb(rest):
        phrases = [clause_phrase("that", rest[rest[0].word == "that" :])]
    else:
        phrases = split_phrases(rest, verb, by_user=by_user)
    for first in phrases[:1]:
        word = first.terms[0].word if first.terms[1:] and not first.whole else ""
        if lemma == "be" and word in ("former", "previous", "ex", "prior"):
            phrases[0], verb.tense = first._replace(terms=first.terms[1:]), "former"
        elif word in ("no", "not", "zero", "0"):
            phrases[0], verb.negated = first._replace(terms=first.terms[1:]), not verb.negated
        elif lemma == "be" and first.role == "particle":
            phrases[0] = Phrase("", first.terms)
    phrases += split_phrases(clause.fronted, verb, by_user=by_user)
    if condition := clause.condition:
        phrases.append(clause_phrase(condition[0].word, condition[1:] or condition))
    if verb.tense == "perfect" and any(p.is_background and p.role in ("since", "for") for p in phrases):
        verb.tense = "present"
    if verb.tense == "past" and not verb.mood:
        # Of the past, "when" gives a time and sets no condition.
        phrases = [p._replace(role="while") if p.preposition == "when" else p for p in phrases]
    return phrases + [Phrase("how", (adverb,)) for adverb in verb.adverbs]


def _is_doer(phrase: Phrase, verb: VerbGroup) -> bool:
    """Neither "by phone" nor "by 5%" is."""
    is_means = not (phrase.opener or phrase.is_name or phrase.terms[1:] or is_plural(phrase.head.word))
    is_party = phrase.role == "by" and not (phrase.whole or phrase.terms[0].value)
    return is_party and not (is_means and not phrase.head.tag and verb.tense == "present")


def _is_inverted(subject: list[Token], rest: list[Token]) -> bool:
    """Whether the role comes last, as in "Acme is your employer" and "Paris is the capital"."""
    is_named = not any(token.tag in ("possessive", "owner", "pronoun") for token in subject)
    is_role = all(token.word in ("of", "for", "in", "on") for token in rest if token.tag == "preposition")
    if not (rest[1:] and is_named and is_role) or subject[0].word == "there":
        return False
    is_owned = rest[0].tag == "possessive" or any(token.tag == "owner" for token in rest[:4])
    return is_owned or (rest[0].word == "the" and (subject[0].tag != "determiner" or subject[-1].is_name))


def _as_name(subject: list[Token]) -> list[Token]:
    """Any first word has a capital. As a value, an unknown one is taken for a name."""
    first = subject[0]
    is_common = first.tag or first.value or first.key in RIVALS or (first.word in VERBS and not subject[1:])
    return subject if is_common else [replace(first, is_name=True), *subject[1:]]


def _receiver_last(rest: list[Token]) -> list[Token]:
    """Turn "sent Ann $5" into "sent $5 to Ann"."""
    end = next((at for at, t in enumerate(rest) if t.tag == "preposition" and t.word != "of"), len(rest))
    for cut, token in enumerate(rest[:end]):
        opens_gift = token.tag in ("determiner", "possessive") or (
            token.value and token.value.kind == "money"
        )
        if cut and opens_gift and not (rest[cut - 1].value or rest[cut - 1].tag not in ("", "pronoun")):
            return [*rest[cut:end], *said_at("to", rest[0].start), *rest[:cut], *rest[end:]]
    return rest
