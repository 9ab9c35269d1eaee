"""Split text into sentences, and find the part of each that asserts something."""

from __future__ import annotations

import re
from typing import NamedTuple

from veritool.regexes import regex


class Sentence(NamedTuple):
    """A stretch of a text: `text` is `whole[start:end]`."""

    text: str
    start: int
    end: int

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    def part(self, start: int, end: int) -> Sentence:
        return Sentence(self.text[start:end], self.start + start, self.start + end)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_STOP = regex(r"""(?<![.!?…])[.!?…]++["'”’)\]*_]*+(?>(?:\s?\[\^?[\d, -]{1,20}\])*)(?=\s|$)|[。！？]++|\n""")
_MARKER = regex(r"\s*+(?>(?:(?:[-*+•>]|#{1,6}|\d{1,3}[.)])\s++)*)")
_NEXT = regex(r"[ \t]{0,8}(.?)")
_LAST_WORD = regex(r"(?<![\w.])[\w.]+$")
_TITLES = word_set("mr mrs ms dr prof st mt gen sen rep gov lt col sgt capt rev vs e.g i.e cf")
_BEFORE_NUMBERS = word_set("no nos fig vol approx ca jan feb mar apr jun jul aug sep sept oct nov dec")
_SHORT_FORMS = word_set("inc ltd co corp jr sr etc a.m p.m u.s u.k u.s.a d.c ph.d ave dept")
# German writes a day as an ordinal with a point: "am 15. Februar".
_MONTH = regex(
    r" (?i:januar|februar|märz|april|mai|juni|juli|august|o[ck]tober|[a-z]+ember)\b(?! (?:is|was|has))"
)
_OPENER = regex(r"\s{1,8}(?:You|Your|The|It|He|She|They|We|I|This|That|There|User|But|And|My)\b")


def split_sentences(text: str) -> list[Sentence]:
    """The sentences of `text`. A line break ends one; list markers and surrounding space are left out."""
    sentences: list[Sentence] = []
    start = _after_marker(text, 0)
    for stop in _STOP.finditer(text):
        if stop.start() < start or (stop[0] == "." and _is_abbreviation(text, stop.start())):
            continue
        _append(sentences, text, start, stop.end())
        start = _after_marker(text, stop.end())
    _append(sentences, text, start, len(text))
    return sentences


def _after_marker(text: str, position: int) -> int:
    if position == len(text) or text[position].isalpha():
        return position
    marker = _MARKER.match(text, position)
    return marker.end() if marker else position


def _append(sentences: list[Sentence], text: str, start: int, end: int) -> None:
    if body := text[start:end].rstrip():
        sentences.append(Sentence(body, start, start + len(body)))


def _is_abbreviation(text: str, dot: int) -> bool:
    found = _LAST_WORD.search(text, max(0, dot - 8), dot)
    if found is None:
        return False
    word = found[0].lower()
    if word in _TITLES:
        return True
    if word.isdigit() and len(word) < 3:
        return bool(_MONTH.match(text, dot + 1))
    if word in _BEFORE_NUMBERS:
        following = _NEXT.match(text, dot + 1)
        return following is not None and following[1].isdigit()
    is_initial = len(word) == 1 and found[0].isupper()
    return (is_initial or word in _SHORT_FORMS) and not _OPENER.match(text, dot + 1)


_I_AM = r"(?:i'm|i am|we're|we are)"
_HELP = r"(?:help|assist)(?: you)?(?: out)?(?: with (?:that|this|it|anything(?: else)?))?(?: today| further)?"
_GREETING = regex(
    r"(?i:(?:hello|hi|hey|howdy|greetings|dear|good (?:morning|afternoon|evening|day|night)|welcome(?: back)?"
    r"|thanks|goodbye|bye)(?: there| again| all| everyone)?)(?: [A-Z]\w+){0,2}"
)
# This and the next are matched in lower case, which is several times quicker than ignoring case.
_COURTESY = regex(
    r"(?:(?:thanks|thank you|many thanks)(?: so much| very much| a lot"
    r"| again)?(?: for (?:asking|waiting|sharing"
    r"|checking|reaching out|letting me know|telling me|(?:your|the|that) \w+)(?: that| this)?)?"
    r"|sure(?: thing)?|ok(?:ay)?|alright|all right|of course|certainly"
    r"|absolutely|definitely|exactly|agreed|i agree|i think so(?: too)?|got it|understood|noted|i see"
    r"|yes|yeah|yep|no|nope|well|oh|ah|hmm+|wow|great|perfect|cool|nice|awesome"
    r"|excellent|right|correct|indeed"
    r"|no (?:problem|worries)|you're welcome|you are welcome|my pleasure|cheers|congratulations|please|anyway"
    r"|(?:good|great|bad) news"
    r"|by the way|unfortunately|therefore|however|actually|also|so|honestly|to be honest|though"
    r"|as an ai(?: \w+ model)?"
    r"|(?:my )?apologies|i apologi[sz]e(?: for (?:the|any|that) \w+)?|i understand|i'm afraid|good luck"
    rf"|(?:{_I_AM} )?(?:so |very |really )?sorry(?: about that| to hear that| for (?:the|any|that) \w+)?"
    r"|(?:that's |that is |what )?(?:an? )?(?:great|good|excellent|interesting) (?:question|point|idea)"
    r"|(?:that's|that is|that sounds|sounds) (?:so |very |really )?(?:right|correct|true|great|good|fun|nice"
    r"|interesting|wonderful|amazing|awesome|cool|terrible|awful|frustrating|too bad|a shame)"
    r"|(?:it's |it is |it was )?(?:nice|good|great|glad|pleased) to (?:meet|see"
    r"|hear from|talk to) you(?: again)?"
    rf"|(?:{_I_AM} |i'd be |i would be |i'll be |always )?(?:happy|glad|here) (?:to|i could) {_HELP}"
    rf"|i can {_HELP}|(?:i )?hope (?:this|that|it) helps|(?:i )?hope you(?:'re| are) (?:doing )?well"
    r"|(?:have an?|enjoy your) (?:\w+ )?(?:day|evening|weekend|night|one)|take care|see you(?: soon| later)?"
    r"|(?:best|kind) regards|(?:one|just a) (?:moment|second)(?: please)?"
    r"|let me (?:check|see|think|look)(?: (?:on |into )?(?:that|this|it))?(?: up)?(?: for you)?"
    r"|(?:here's|here is|here are|this is) what i (?:know|found|remember|have)(?: about you| so far)?"
    r"|if you (?:have|need) (?:any|more|further|anything)(?: \w+){0,3}|just ask"
    r"|(?:just |please )?let me know)"
)
# These govern the rest of their clause: "I don't know where you live".
_DISCLAIMER = regex(
    r"(?:(?:sorry |i'm afraid )?(?:i|we) (?:really |still |honestly |currently |just )?"
    r"(?:do not|don't|dont|cannot|can't|can not|could not|couldn't) "
    r"(?:know|recall|remember|say|tell(?! you how (?:\w+ (?:i|we) (?:am|are)\b))"
    r"|confirm|verify|determine|answer|be sure|help with"
    r"|(?:have|find|see) (?:any |enough |that |this |the |an? )?(?:information|info|records?|details?|data"
    r"|memory|memories|idea|answer|anything|access|that|it))"
    r"|(?:i|we) have no (?:idea|information|records?|memory|details|data|way)"
    rf"|(?:{_I_AM} )?(?:not (?:sure|certain|aware)|unsure|uncertain"
    r"|unable to (?:say|tell|confirm|answer|verify))"
    r"|no idea|you (?:haven't|have not|never|didn't|did not) (?:told|tell|mentioned|mention|said|say)"
    r"|(?:just |please )?(?:let me know|tell me|(?:feel free|(?:don't|do not) hesitate) to "
    r"(?:ask|reach|contact|get (?:in|back)|let|tell|share|say|send|give|provide|follow up|come back|clarify"
    r"|correct|message|write|reply)))\b"
)
_ASKING = regex(
    r"(?:who|whom|whose|what|when|where|why|how|which|am|is|are|was|were|do|does|did|have|has|had|can|could"
    r"|will|would|shall|should|may|might|any|anything|want|need)(?:n't)?\b",
    re.IGNORECASE,
)
_RHETORICAL = regex(
    r"(?:did you know|do you (?:know|remember|realize|realise) that|are you aware that)(?: that)? "
    r"(?!(?:who|what|when|where|why|how|which|if|whether|about)\b)",
    re.IGNORECASE,
)
_TAG = regex(r"(?:do|does|did|is|are|was|were|have|has|wo|ca)(?:n't)? (?:you|it|he|she|they|we)", re.I)
_BREAK = regex(
    r"(?:[,;:](?=\s)|[—–]|\s-\s)\s{0,9}(?:(?:but|and|although|though|yet"
    r"|because|since|(?:given|now|except) that)\s)?"
    r"|\s(?:but|although|because|since|given that|now that|except that|even though"
    r"|and(?=\s(?:you|your|i|we|he|she|they|it|the)\s))\s",
    re.IGNORECASE,
)
# A few words of advice, or a plan, that follow from what was said. With one of these, they may claim more.
_CLAIMS = (
    r"(?:your|is|are|was|were|has|have|can|will|as|because|since|which|that|mind|aware|every|all|half|once"
    r"|twice|double|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty|hundred"
    r"|thousand|million|dozen)\b"
)
_PLAN = r"(?:(?:I|we)(?:'ll| will|'d suggest| suggest| recommend)|let me|let's)"
_ADVICE = (
    r"(?:please|it(?:'s| is) best to|you (?:may|might) (?:want|wish|like) to|don't forget|feel free"
    r"|be|take|bring|dress|wear|pack|try|consider|hurry|avoid|stay|grab)"
)
_FEW_WORDS = rf"(?: (?!{_CLAIMS})[^\W\d][^\s\d,;:.!?]{{0,30}}){{1,7}}[.!]*"
_SO_THEN = regex(rf",? so (?:{_PLAN}|{_ADVICE}){_FEW_WORDS}$")
_GROUNDS = regex(rf"(?:Since|Because|As|Given that) ([^,]+), (?:{_PLAN}|please){_FEW_WORDS}")
_RESUMES = regex(r"[;:—]|but|although|though|yet|because|since|that|and", re.IGNORECASE)
_NEW_CLAUSE = regex(r"(?:you|your|i|we|he|she|they|it|the)\b", re.IGNORECASE)
_WORD = regex(r"[^\W_]")
_TRIM = " \t.!?…,;:*_\"'“”()"
_LONGEST_COURTESY = 120


def asserted_part(sentence: Sentence) -> Sentence | None:
    """What is left without the greetings, questions, disclaimers and advice at either end, if anything."""
    text = sentence.text.replace("’", "'")
    if advice := _SO_THEN.search(text):
        sentence, text = sentence.part(0, advice.start()), text[: advice.start()]
    elif grounds := _GROUNDS.fullmatch(text):
        sentence, text = sentence.part(*grounds.span(1)), grounds[1]
    is_question = text.rstrip("\"'”)*_!").endswith(("?", "？"))
    if not is_question and not _BREAK.search(text):
        clause = text.strip(_TRIM)
        is_empty = (
            not _WORD.search(clause) or _is_courtesy(clause, False) or _DISCLAIMER.match(clause.lower())
        )
        return None if is_empty else sentence
    kept: list[tuple[int, int]] = []
    governed = asked = greeted = False
    for joint, start, end in _clauses(text):
        clause = text[start:end].strip(_TRIM)
        if governed and not _RESUMES.search(joint) and not _NEW_CLAUSE.match(clause):
            continue
        governed = False
        is_name = greeted and clause.istitle() and clause.count(" ") < 2
        # In "Insurance: no", the "no" is the point.
        is_value = joint.startswith(":") and bool(kept) and " " not in clause
        if is_name or not _WORD.search(clause) or (_is_courtesy(clause, is_question) and not is_value):
            greeted, asked = not kept, asked or (bool(kept) and end == len(text))
        elif is_question and (lead := _RHETORICAL.match(text, start)):
            kept.append((lead.end(), end))
            asked = True
        elif _DISCLAIMER.match(clause.lower()) or (is_question and _ASKING.match(clause)):
            governed = asked = True
        else:
            kept.append((start, end))
            greeted = False
    if not kept or (is_question and not asked):
        return None
    return sentence.part(kept[0][0], kept[-1][1])


def _is_courtesy(clause: str, is_question: bool) -> bool:
    if len(clause) > _LONGEST_COURTESY:
        return False
    # An emoji may follow the words.
    words = clause if clause.isascii() else re.sub(r"\W+$", "", clause)
    is_tag = is_question and _TAG.fullmatch(words)
    return bool(is_tag or _COURTESY.fullmatch(words.lower()) or _GREETING.fullmatch(words))


def _clauses(text: str) -> list[tuple[str, int, int]]:
    """Each clause's span, with the punctuation or conjunction that stands before it."""
    clauses, joint, start = [], "", 0
    for found in _BREAK.finditer(text):
        clauses.append((joint, start, found.start()))
        joint, start = found[0], found.end()
    return [*clauses, (joint, start, len(text))]


def assertions(text: str) -> list[Sentence]:
    """The parts of `text` that assert something, at most one a sentence."""
    return [part for sentence in split_sentences(text) if (part := asserted_part(sentence))]
