"""Turns the templated English of ProofWriter and ProntoQA into rule text. It is no reader of free text."""

import re

from veritool.claims.syntax import Atom, Rule, Var

X = Var("X")
PRONOUNS = {"something", "someone", "it", "they", "them"}

COPULA = re.compile(r"(.+?) (?:is|are) (not )?(?:an? )?(.+)")
DENIAL = re.compile(r"(.+?) do(?:es)? not (\w+)((?: \w+)*?) (the .+|\w+)")
ACTION = re.compile(r"(they|.+?(?= \w+s )) (\w+)((?: \w+)*?) (the .+|\w+)")
CONDITIONAL = re.compile(r"If (.+?),? then (.+)")
CLASS_OF_THINGS = re.compile(r"(?:All )?(.+) (?:things|people) are (not )?(.+)")
EACH = re.compile(r"(?:Each|Every) (.+?) is (not )?(?:an? )?(.+)")
PLURAL = re.compile(r"(?:All )?(\w+) are (not )?(.+)")


class Unreadable(ValueError):
    pass


def stem(word):
    """One form for singular and plural, or for a verb with its -s and without. It need not be a word."""
    word = word.lower()
    return "hav" if word == "has" else re.sub(r"i$", "y", re.sub(r"(?<=..)(e?s|e)+$", "", word))


def term(phrase):
    phrase = phrase.lower()
    return X if phrase in PRONOUNS else phrase.removeprefix("the ")


def quality(word, subject, denial):
    return Atom(stem(word.strip()), (subject,), bool(denial))


def clause(text, subject=None):
    """One statement. A bare adjective, as in "is red and not big", is about `subject`."""
    if found := COPULA.fullmatch(text):
        return quality(found[3], term(found[1]), found[2])
    if found := DENIAL.fullmatch(text) or ACTION.fullmatch(text):
        return Atom(stem(found[2]) + found[3], (term(found[1]), term(found[4])), found.re is DENIAL)
    if subject is not None and (found := re.fullmatch(r"(not )?(?:an? )?(\w+)", text)):
        return quality(found[2], subject, found[1])
    raise Unreadable(text)


def sentence(text):
    if found := CONDITIONAL.fullmatch(text):
        body = []
        for part in found[1].split(" and "):
            body.append(clause(part, body[-1].args[0] if body else None))
        return Rule(clause(found[2]), tuple(body))
    if found := CLASS_OF_THINGS.fullmatch(text) or EACH.fullmatch(text) or PLURAL.fullmatch(text):
        return Rule(
            quality(found[3], X, found[2]), tuple(quality(word, X, None) for word in found[1].split(","))
        )
    return Rule(clause(text))


def theory(text):
    return "\n".join(str(sentence(part.strip())) for part in text.split(".") if part.strip())


def question(text):
    """The statement that follows the question mark, if there is one."""
    return clause(text.rpartition("?")[2].strip().removesuffix("."))
