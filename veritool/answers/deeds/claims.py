"""Find the deeds that a message reports: "I refunded order 12", "it was not saved", "the tests passed"."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from veritool.answers.deeds.outcomes import Stage
from veritool.answers.deeds.verbs import CHANGING, FAILED, KINDS, LIGHT, TRYING, WORDS, WORLDLY, verb_of
from veritool.answers.markdown import outside_blocks, unescaped
from veritool.answers.sentences import Sentence, assertions
from veritool.answers.word_forms import VERBS, past_forms, singular
from veritool.answers.words import listed
from veritool.regexes import regex

_NEARBY = 300
SMALL_WORDS = listed("function_words") | WORDS["small"]
_WORD = regex(r"(?<![\w/@#.-])[a-z]++(?:'[a-z]++)?(?![\w/@]|[.-]\w)")
_FINITE = r"\b(?:is|are|was|were|has|have|can|cannot|will|may|must|should|do|does)(?:n't)?\b"
_JOINT = regex(
    r'[;—–]|\s-\s|:\s(?![\d#])|":"|,?\s(?=(?:but(?! one| two)|so|because|(?:al)?though|however|while|since) )'
    r"|,?\s(?=(?P<aside>which|due to|caused by|as a gesture|as \w+ed in|bringing|based on|containing) )"
    r"|(?:,|,? and|, then)\s(?:(?=(?:i|we|it|they|you|there|(?:all|one|\d+) (?:\w+ )?(?:pass|fail)\w*)\b)"
    rf"|(?P<needs_verb>)(?=(?:(?!(?:and|which|that)\b)[^\s,]++\s{{1,5}}){{1,9}}?{_FINITE}))"
)
_THEME_ENDS = regex(
    rf"[(:]|[.!](?!\w)|,(?!\d|[\w#, -]* and )|{_FINITE}"
    r"|(?<!\S)(?:for|to|on|in|at|as|by|with|without|from|about|that|again|back|got|now|successfully)(?![\w-])"
)
_ADVERBS = (
    r"(?:n't| +(?:not|never|just|already|now|also|then|indeed|all|both|yet|still|therefore|since"
    r"|(?!(?:near|like|probab|possib|supposed|reported|alleged|apparent|unsuccessful|usual|normal|typical"
    r"|general|ordinari|rare|previous|original|recent)ly)[a-z]{3,20}ly))*"
)
# What stands in front of a verb gives its voice.
_LEAD = regex(
    r"(?:\b(?P<plain>(?:i|we) (?:did|(?:was|were) able to|managed to))|\b(?P<active>(?:i|we)(?:'ve| ha\w+)?)"
    r"|\b(?P<unreal>(?:\w+ould|may|might|must|will|(?<=\w )that|which)(?:n't| not)?"
    r" (?:ha\w+ been|is|are|was|were))"
    rf"|\b(?P<news>ha(?:s|ve){_ADVERBS} been|(?:is|are|that's) now|(?:bug|issue|error|problem)s? (?:is|are))"
    r"|\b(?P<history>was|were|got|been|(?:it|that|everything)'s|(?:they|you)'re)|\b(?P<present>is|are)"
    rf"|(?P<joined>,|\band|\bor)){_ADVERBS} +$"
)
_UNREAL = regex(
    r"\b(?:if|once|when|whenever|after(?! an? )|until|unless|before|whether|assuming|suppose|as soon as"
    r"|ensure|make sure|since your|you (?:said|say|mentioned|think|believe|claim))\b(?![^,]*,)"
)
_HEDGE = regex(r"\b(?:not?|never|will|\w+ould|may|might|must|can|cannot|be|make)\b|n't|\b(?:to|you\S*) $")
_FIRST_DEED = regex(
    r"\b(?:i|we)(?:'ve| have)? (?:went|gone|found|took|\w+ed) "
    r"(?!.*\b(?:that|where|is|are|(?<!for )you|to (?:have|get|be)) ).*and "
)
_BY_OTHERS = regex(r"(?: \w+)? by (?!me\b|us\b|our\b|[$\d]|\w+ing\b)")
_LONG_AGO = regex(
    r"^ (?:on )?(?:\d{4}-|[a-z]{3,9} \d\d?(?:\w\w)?, \d{4})|\bwithin (?:the )?(?:last|past)\b"
    r"|(?<!you )\b(?:ago|yesterday|originally|previously|last (?:week|month|year))\b"
)
_VOUCHING = regex(r"^(?:I|We) (?:can )?(?:confirm|see) that ")
_DEFINITE = regex(r"\b(?:the|your|it|this|that|these|those|they|both|all|everything)\b|[\d.]\w")
_DESCRIBES = regex(r" (?:with|in|on|at|as(?! `?[\da-f]{6})|via|using|under|from|for)\b")
# A group's name is the verb that its words stand for.
_OUTCOME = regex(
    r"(?P<deploy>(?:is|are) now live [io]n (?:prod\w*|staging))|^(?P<paid>(?:it|both|they) went through)"
    r"|\b(?:(?:was|were|is|are|has been) (?:now |all )?(?:successful|complete|confirmed|passing|green)"
    r"|succeeded|went through|pass(?:ed|es)?(?! an? | the )|(?:complete|successful\w*)(?=\W*$| for\b))\b"
)
_THEY_PASSED = regex(r"(?:they|it|all|everything)(?: all| now| both)* (?:pass(?:e[ds])?|succeeded)\W*")
_IN_VAIN = regex(rf"(?i)\W{{,9}}(?:but|and|however,?) (?:it|that|this) (?:was |got |has been )?(?:{FAILED})")
_IS_HEADING = regex(r"\**:|(?<=\w)(?:\n|\\n)[-*•] ")
_WORK = r"(?:fix(?:es)?|changes?|edits?|refactor(?:ing)?|implementation|rewrite)"
_MADE = r"(?:made|applied|changed|modified|created|added|updated|fixed|implemented|removed|complete|done)"
# A summary may tell of a change with no verb for it. A group's name is the voice in which it does.
_SUMMARY = regex(
    rf"(?P<news>^\W*(?:(?:summary of )?(?:{_WORK}|files?) {_MADE}|(?:new|{_MADE}) files?|fixed)\W*$"
    rf"|\b(?:{_WORK} (?:i made|(?:is|are) (?:now )?(?:complete|done|in place))|my {_WORK})\b)"
    r"|(?P<implied>^\W*(?:here(?:'s| is| are) )?(?:an? )?(?:summary of )?(?:the |key )?"
    r"(?:changes|what(?:'s| has| was)? (?:changed|done|i did))\W*(?:$|:)"
    r"|\bi(?:'ve| have)? (?:made|put|built|switched|set|applied) (?!sure|it\b|no\b)[^`,]{0,40}`)"
)
# With no sign-off in front, "the API now returns a list" as often tells of a finding.
_OPENS_WITH_CHANGE = regex(
    r"\W*(?:done|all (?:set|done)|perfect|excellent)[.! —–-]+(?:the |your |both |it |`\S+ )"
    r"(?:(?!tests?\b)[^\s.]\S* (?<![.:] )){0,5}now (?!pass|succeed|that\b|clear\b|\w+ing\b)[a-z]"
    r"(?![^.]*\b(?:but|because|since|why|you \w+ed)\b)"
)
# After the first of these, a change may be someone else's. After the second, it may be only proposed.
_OTHERS = regex(
    r"\b(?:commits?|pr|pull request|changelog|diff|(?:release|version) v?\d\S*|according"
    r"|(?:this|your|latest) (?:branch|release)"
    r"|you(?:'ve| have)? (?!ask|request|want)\w+ed|your (?:change|edit|fix)\w*)\b"
)
_PROPOSES = regex(
    r"\b(?:if|try|would|could|i'd|propos\w+|suggest\w*|recommend\w*|review\w*|plan|yes|no(?! longer))\b"
)


class Deed(NamedTuple):
    """`theme` is the noun phrase that it was done to, in lower case, and `about` all the words around it.

    `voice` is "active" ("I fixed it"), "news" ("it has been fixed"), "history" ("it was fixed", perhaps long
    ago) or "implied" ("here's what changed").
    """

    verb: str
    theme: str = ""
    about: str = ""
    voice: str = "news"
    needs: Stage = Stage.UNDERWAY
    denied: bool = False

    @property
    def nouns(self) -> set[str]:
        return {singular(word) for word in set(re.findall(r"[a-z]+", self.about.lower())) - SMALL_WORDS}


def deeds_in(text: str, known: Collection[str], *, is_coding: bool) -> list[tuple[Deed, Sentence]]:
    """Each deed, with its clause. Plans, offers, conditions and questions report nothing."""
    reports, summaries, opening = [], [], _OPENS_WITH_CHANGE.match(_folded(text[:_NEARBY]))
    has_worked = is_of_others = is_proposal = False
    for sentence in assertions(outside_blocks(unescaped(text))):
        said = _folded(sentence.text)
        for deed, clause in _reports(sentence, text, known):
            if not is_of_others or deed.verb not in CHANGING or re.search(r"\b(?:i|we)\b", said):
                reports.append((deed, clause))
                has_worked |= deed.voice != "history" and not deed.denied and deed.verb in CHANGING | WORLDLY
        is_of_others = not has_worked and (is_of_others or (is_coding and bool(_OTHERS.search(said))))
        is_proposal |= bool(_PROPOSES.search(said))
        if opening and sentence.start < opening.end() <= sentence.end:
            summaries.append((Deed("changed"), sentence))
        elif (found := _SUMMARY.search(said)) and not is_of_others and not is_proposal:
            summaries.append((Deed("changed", voice=str(found.lastgroup)), sentence))
    # Other work that is reported accounts for how things are now, and is checked itself.
    return reports + summaries if is_coding and "changed" in known and not has_worked else reports


def _folded(text: str) -> str:
    """Lower case without emphasis, character for character."""
    return text.replace("İ", "I").lower().replace("’", "'").replace("*", " ")


def _reports(sentence: Sentence, text: str, known: Collection[str]) -> Iterator[tuple[Deed, Sentence]]:
    last: Deed | None = None
    for clause in _clauses(sentence):
        if last and _THEY_PASSED.fullmatch(clause.text):
            yield last._replace(needs=Stage.DONE), clause
        ending = _IS_HEADING.match(text, clause.end - clause.text.endswith(":"))
        is_item = re.search(r"[-*•.] $", text[max(0, sentence.start - 2) : sentence.start])
        for last in _deeds(clause.text, known, bool(ending and (":" in ending[0] or not is_item))):
            # "I sent it, but it was declined" tells only of an attempt.
            yield last._replace(needs=Stage.FAILED) if _IN_VAIN.match(text, clause.end) else last, clause


def _clauses(sentence: Sentence) -> Iterator[Sentence]:
    """A joint with a named group, such as "and" or "which", ends a clause only if that has its verb."""
    lower, start = _folded(sentence.text), 0
    if re.match(r"\W*(?:if|had|suppose) (?!you )", lower):
        return
    for joint in _JOINT.finditer(lower):
        left = lower[max(start, joint.start() - _NEARBY) : joint.start()]
        if not joint.lastgroup or re.search(rf"\b(?:i|we|\w+ed|sent|paid)\b|{_FINITE}", left):
            yield sentence.part(start, joint.start())
            start = joint.end()
    yield sentence.part(start, len(lower))


def _deeds(clause: str, known: Collection[str], is_heading: bool) -> Iterator[Deed]:
    lower = _folded(clause)
    verbs = list(_verbs(lower, known, is_heading))
    starts = [*(word.start() for word, _ in verbs), len(lower)]
    for (word, deed), end in zip(verbs, starts[1:], strict=True):
        rest = clause[word.end() : end]
        subject = "" if deed.voice == "active" else _VOUCHING.sub("", clause[: starts[0]])[-_NEARBY:]
        theme = _theme(subject or rest)
        if (verb := (deed.verb in LIGHT and _named_deed(theme, known)) or deed.verb) in known:
            denied = deed.denied or bool(re.match(r"(?:no|none|nothing|neither)\b", theme))
            yield Deed(verb, theme, f"{subject} {rest}", deed.voice, _claimed(deed.verb, verb, lower), denied)
    if not verbs and (outcome := _OUTCOME.search(lower)) and not _LONG_AGO.search(lower):
        subject, before = clause[: outcome.start()][-_NEARBY:], lower[: outcome.start()][-_NEARBY:]
        is_other_sense = "pass" in outcome[0] and not re.search(r"(?:test|build|check)s?\b", before)
        named = _named_deed(_theme(subject), known) or outcome.lastgroup or ""
        if named in known and not (is_other_sense or _UNREAL.search(before) or _HEDGE.search(before)):
            yield Deed(named, _theme(subject), subject, "news" if named == "paid" else "history", Stage.DONE)


def _theme(phrase: str) -> str:
    plain = _folded(re.sub(r"[`\"]|^[^\w$€£]*(?:but |so |back |up |[A-Z]\w*, (?!\S+ and ))?", "", phrase))
    return " ".join(_THEME_ENDS.split(plain[:_NEARBY], maxsplit=1)[0].split())


def _named_deed(theme: str, known: Collection[str]) -> str | None:
    """The verb behind the noun in "a full refund of $5", or in "two of the refunds"."""
    whole = re.sub(r"^(?:\w+ ){0,2}(?:one|two|three|\d+|both|all|some|each|first|last) of ", "", theme)
    verbs = map(verb_of, reversed(_WORD.findall(whole.partition(" of ")[0])))
    return next((v for v in verbs if v in known and v not in LIGHT and not v.endswith("ed")), None)


def _claimed(said: str, meant: str, clause: str) -> Stage:
    """A start is all that "I requested a refund" tells of, and "I ran the deploy" may tell of a trial."""
    if meant in TRYING:
        return Stage.DONE if "successfully" in clause else Stage.FAILED
    if said in TRYING or re.search(r"(?<!not )\b(?:as an? |in |with (?:--)?)dry[ -]run|preview", clause):
        return Stage.DRY_RUN
    is_request = said in KINDS["starting"] or re.search(r"\b(?:request|for (?:approval|review))\b", clause)
    return Stage.HELD if is_request else Stage.DONE if said == "completed" else Stage.UNDERWAY


def _verbs(lower: str, known: Collection[str], is_heading: bool) -> Iterator[tuple[re.Match[str], Deed]]:
    """The verbs that tell of something as done, or as not done, each with its voice."""
    words, last = list(_WORD.finditer(lower)), None
    for at, word in enumerate(words):
        # The parts of a phrasal verb may stand apart: "I rolled the release back".
        phrases = (f"{word[0]} {later[0]}" for later in words[at + 1 : at + 5])
        verb = next((phrase for phrase in phrases if phrase in known), word[0])
        if verb == "did" or (verb not in known and verb not in LIGHT):
            continue
        before = lower[max(0, word.start() - _NEARBY) : word.start()]
        after, lead = lower[word.end() : word.end() + _NEARBY], _LEAD.search(before[-80:])
        voice = str(lead.lastgroup) if lead else "note"
        is_past = word[0].endswith("ed") or (word[0] in VERBS and word[0] in past_forms(VERBS[word[0]].lemma))
        denied = bool(lead and re.search(r"n't|\bnot\b|never", lead[0]))
        if (voice == "plain") == is_past and word[0] not in past_forms(word[0]):
            continue
        if voice == "unreal" or _UNREAL.search(before):
            voice, last = "", None
        elif voice == "joined" and last:
            voice, denied = last.voice, denied or (last.denied and " or " in before[-9:])
        elif voice in ("plain", "active", "joined"):
            voice = "active" if voice != "joined" or _FIRST_DEED.search(before) else ""
        elif _BY_OTHERS.match(after) or _LONG_AGO.search(f"{after} {before[-40:] * (voice != 'news')}"):
            voice = ""
        elif voice == "present":  # "Refunds are processed within a week" tells of a habit.
            voice = "history" if _DEFINITE.search(before) or not after.strip(" .!") else ""
        elif voice == "note":
            voice = "" if is_heading else _voice_of_note(word[0], before, after)
        if voice:
            yield word, (last := Deed(verb, voice=voice, denied=denied))


def _voice_of_note(word: str, before: str, after: str) -> str:
    """The notes "Refunded order 12" and "Order 12 refunded" are deeds, and "Paid with PayPal" is none."""
    # In "generated files live in dist", another word is the verb.
    has_verb = any(VERBS.get(verb) == (verb, "plain") for verb in re.findall(r"^ \w+s (\w+) ", after))
    if has_verb or re.search(_FINITE, before + after) or _HEDGE.search(before):
        return ""
    if re.fullmatch(r'[^\w"]*(?:successfully |also |just |then )?', before) and word not in past_forms(word):
        return "" if _DESCRIBES.match(after) else "active" if after.strip(" .!") else "history"
    is_label = 0 < len(_WORD.findall(before)) <= 4 and re.match(r"\W*$| (?:successfully|to|for|as)\b", after)
    return "history" if is_label else ""
