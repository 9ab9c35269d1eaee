"""Make facts of a clause: settle who it is about, and take out what it says in passing, such as a name."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from veritool.answers.reading.clauses import Clause
from veritool.answers.reading.fact import Fact
from veritool.answers.reading.phrases import Phrase
from veritool.answers.reading.senses import JOBS, KIN, RIVALS, WORDS, verb_key
from veritool.answers.reading.slots import named_slots, own_slot
from veritool.answers.reading.tokens import USER, said
from veritool.answers.sentences import Sentence

# Without a limit, each "his dog" would be longer than the last.
_LONGEST_ANTECEDENT = 6


class Statements:
    """Reads the clauses of one text in turn. "She" stands for the last subject, or the last relative."""

    def __init__(self) -> None:
        self.latest: Phrase | None = None

    def of(self, clause: Clause, sentence: Sentence) -> Iterator[Fact]:
        verb = clause.verb
        marks = verb.negated, verb.tense, verb.mood, verb.hedged
        for written in clause.subjects:
            key, (noun, *others), phrases = _in_plain_order(verb.key, written, clause.phrases)
            first, latest = noun.terms[0], self.latest
            if latest and first.word in WORDS["third_person"] and (latest.terms or first.word[0] != "i"):
                noun = latest._replace(terms=latest.terms + noun.terms[1:])
            fact = Fact(sentence, clause.span, clause.joint, as_topic([noun, *others]), key, key, (), *marks)
            fact = fact._replace(phrases=tuple(phrases), voice=first.word)
            for part in _with_asides(_with_marks(_without_prefix(fact))):
                self.latest = _antecedent(part)
                is_passive = verb.participle and part.phrases[0].head is verb.participle
                yield from named_slots(part) or [own_slot(_as_active(part) if is_passive else part)]


def as_topic(subject: list[Phrase]) -> Phrase:
    """ "The capital of France" is "France's capital", and "you" and "we" have no words."""
    terms, opener = subject[0].terms, subject[0].opener
    if terms and terms[0].key in (USER, "we") and terms[0].tag and not opener:
        terms, opener = terms[1:], terms[0]
    for role, words, _ in subject[1:]:
        is_owner = role in ("of", "for") and len(subject) == 2
        terms = words + terms if is_owner else (*terms, *said(role, words[0].start), *words)
    terms = tuple(term for term in terms if term.tag != "owner")
    return Phrase("", terms, opener if terms else None)


def _in_plain_order(
    verb: str, subject: list[Phrase], rest: list[Phrase]
) -> tuple[str, list[Phrase], list[Phrase]]:
    """Turn round "Acme is your employer", "there is X in Y" and "sent Ann $5"."""
    if not rest or rest[0].role:
        return verb, subject, rest
    (first, *words), (value, *others) = subject[0].terms, rest
    if verb in WORDS["giving"] and others and not others[0].role:
        return verb, subject, [others[0], value._replace(role="to"), *others[1:]]
    if verb == "be" and first.word == "there" and [p.role for p in others] in (["in"], ["on"], ["at"]):
        return "have", others, [value]
    is_role = any(
        t.tag in ("possessive", "owner") or t.word == "the" for t in (value.opener, *value.terms) if t
    )
    is_bare = not (subject[0].opener or subject[1:] or any(term.tag for term in subject[0].terms))
    if verb == "be" and is_role and is_bare and all(p.role in ("of", "for", "on") for p in others):
        is_common = first.value or first.key in RIVALS or first.word in ("there", "this")
        return verb, rest, [Phrase("", (replace(first, is_name=not is_common), *words))]
    return verb, subject, rest


def _without_prefix(fact: Fact) -> Fact:
    """ "Is unavailable" is "is not available", if the two are listed as rivals."""
    word = fact.normalized if fact.relation == "be" else ""
    for plain in (rival for rival in RIVALS.get(word, ()) if word.removesuffix(rival) in ("un", "in", "non")):
        term = fact.phrases[0].head
        value = Phrase("", (replace(term, word=plain, key=plain, start=term.end - len(plain)),))
        return fact._replace(phrases=(value, *fact.phrases[1:]), negated=not fact.negated)
    return fact


def _with_marks(fact: Fact) -> Fact:
    """Put on the verb what other words say of it: "no car", "a former teacher", "since 2018", "dislikes"."""
    topic, phrases, negated, tense = fact.topic, fact.phrases, fact.negated, fact.tense
    if topic.terms[1:] and topic.terms[0].word == "no" and topic.terms[1].word != "one":
        topic, negated = topic._replace(terms=(*said("all", fact.span[0]), *topic.terms[1:])), not negated
    word = phrases[0].terms[0] if phrases and phrases[0].terms[1:] and not phrases[0].role else None
    if word and (
        word.word in ("no", "neither", "zero", "0") or (word.key, fact.relation) == ("former", "be")
    ):
        phrases = (phrases[0]._replace(terms=phrases[0].terms[1:]), *phrases[1:])
        negated, tense = (negated, "former") if word.key == "former" else (not negated, tense)
    if fact.relation == "dislike" and not negated and tense != "former":
        fact, negated = fact._replace(relation="like"), True
    has_lasted = any(p.role == "since" or (p.role == "for" and p.head.value) for p in phrases)
    tense = "present" if tense == "perfect" and has_lasted and fact.relation in WORDS["lasting"] else tense
    # "Did not stop" is not "did not".
    mood = "former" if negated and tense == "former" else fact.mood
    return fact._replace(topic=topic, phrases=phrases, negated=negated, tense=tense, mood=mood)


def _with_asides(fact: Fact) -> Iterator[Fact]:
    """ "Your son Leo", "a dog named Rex" and "a 45-year-old nurse" give a name or an age in passing."""
    terms, plain = fact.topic.terms, fact._replace(relation="be", negated=False, tense="present", mood="")
    cut = next((at for at, term in enumerate(terms) if term.is_name), 0)
    if cut and terms[cut - 1].key in KIN and all(term.is_name for term in terms[cut:]):
        yield plain._replace(
            topic=fact.topic._replace(terms=terms[:cut]), phrases=(Phrase("named", terms[cut:]),)
        )
        fact = fact._replace(topic=Phrase("", terms[cut:]))
    if (
        fact.relation in ("be", "have")
        and fact.phrases
        and not (fact.is_denial or fact.mood or fact.phrases[0].role)
    ):
        noun, *others = fact.phrases
        age = noun.terms[:2] if noun.terms[2:] and noun.terms[0].value and noun.terms[1].word == "old" else ()
        noun, role = noun._replace(terms=noun.terms[len(age) :]), others[0].role if others else ""
        whom = fact.topic if fact.relation == "be" else noun._replace(terms=fact.topic.terms + noun.terms)
        if noun.is_indefinite and role == "named":
            yield fact._replace(topic=whom, relation="be", phrases=(others[0],))
            whom = others.pop(0)._replace(role="")
        if age:
            yield fact._replace(topic=whom, relation="be", phrases=(Phrase("", age),))
        fact = _as_measure(fact._replace(phrases=(noun, *others)))
        if (
            fact.relation == "be"
            and noun.head.key in JOBS
            and role in ("at", "for")
            and others[0].head.is_name
        ):
            fact = fact._replace(relation="work", phrases=(noun._replace(role="as"), *others))
    yield fact


def _as_measure(fact: Fact) -> Fact:
    """ "It has a timeout of 30 s" and "it has a 30 s timeout" are "its timeout is 30 s"."""
    noun, *others = fact.phrases
    is_apart = bool(others) and others[0].role == "of"
    figure, name = (others.pop(0).terms, noun.terms) if is_apart else (noun.terms[:1], noun.terms[1:])
    if fact.relation != "have" or not (noun.is_indefinite and figure[0].value and name):
        return fact
    topic = Phrase("", fact.topic.terms + name, said("the", fact.span[0])[0])
    return fact._replace(topic=topic, relation="be", phrases=(Phrase("", figure), *others))


def _antecedent(fact: Fact) -> Phrase | None:
    """After "the firm bought a startup" or "Ann works with Tom", a pronoun could be either."""
    said = fact.phrases[fact.relation == "be" and not any(p.role for p in fact.phrases[:1]) :]
    settings = {"when", "how", "at", "in", "as", "named"}
    if fact.relation == "work":
        settings.add("for")
    others = (phrase for phrase in said if phrase.role not in settings and not phrase.head.value)
    noun = next((p for p in others if p.opener or p.terms[1:] or p.head.is_name or p.head.key in KIN), None)
    if noun is None:
        return fact.topic if len(fact.topic.terms) <= _LONGEST_ANTECEDENT else None
    is_kin = fact.relation == "have" and noun.head.key in KIN and not (fact.is_denial or fact.topic.terms[1:])
    return noun._replace(terms=(*fact.topic.terms, noun.head)) if is_kin else None


def _as_active(fact: Fact) -> Fact:
    """If it names its doer ("by Ann", not "by phone"), or its verb means the same in both voices."""
    (participle, *others), relation = fact.phrases, verb_key(fact.phrases[0].head.word)
    doers = [p for p in others if p.role == "by" and (p.opener or p.head.is_name or p.terms[1:] or p.is_kind)]
    if doers and not doers[0].terms[0].value and all(phrase.role not in ("", "of") for phrase in others):
        done_to = fact.topic if fact.topic.terms else Phrase("", (*said(USER, fact.span[0]),))
        phrases = (done_to, *(phrase for phrase in others if phrase is not doers[0]))
        return fact._replace(topic=as_topic(doers[:1]), relation=relation, phrases=phrases, voice="")
    is_either = relation in WORDS["either_voice"] and fact.tense != "present" and participle.key not in RIVALS
    return fact._replace(relation=relation, phrases=(*others,)) if is_either else fact
