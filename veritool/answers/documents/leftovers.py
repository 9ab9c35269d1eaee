"""The words of a clause that give no value and no state.

One is *known* if the records have it, if it says nothing, or if it only leads to a value: "costs". Of the
others, one is *light* if it frames a value whose label is said: a verb that has the value as its object, or a
noun for the subject or for what is counted. No word of state, outcome, degree, doubt or direction is light.
"""

from __future__ import annotations

from veritool.answers.documents.clauses import GLUE, Clause
from veritool.answers.documents.figures import is_moment
from veritool.answers.documents.index import Piece
from veritool.answers.documents.keys import is_name, is_state_word, key_name, usual_words
from veritool.answers.documents.records import Records
from veritool.answers.word_forms import VERBS, singular
from veritool.answers.words import ANY_NEGATIONS, NEGATIONS, listed, stems_of

_PLAIN, _HOLDERS = listed("plain_words") | listed("measures"), listed("holders")
_OF_FIGURES = listed("of_figures")
_WEIGHTY = ANY_NEGATIONS.union(
    *map(listed, ["weighty", "reservations", "every", "some", "rising", "falling"])
)
_DETERMINERS = ("the", "your", "a", "an")
_SKIPPED = (*_DETERMINERS, "you")


def unknown(clause: Clause, places: set[int], fields: list[Piece], records: Records) -> list[int]:
    """A word of state is known only as a key spells it: `refund: 40` has nothing that "was refunded"."""
    around = [other for field in fields for other in records.around(field)]
    nouns = frozenset().union(*map(records.nouns, {*fields, *around[-1:]}))
    keys = " ".join(key for field in fields for key in field.leaf.keys)
    usual = (phrase[0] for noun in nouns for phrase in usual_words(frozenset([noun])) if len(phrase) == 1)
    words = _PLAIN.union(keys.split(), usual)
    # The "rain" of `light rain`, and a first name.
    names = (f.text for f in around if is_name(f) and len(f.words) <= 3 and NEGATIONS.isdisjoint(f.stems))
    stems = nouns | stems_of(" ".join([keys, *names]))
    # The last value, name or state.
    last = max(set(clause.places) - places, default=-1)

    def is_known(place: int) -> bool:
        word, previous = clause.words[place], clause.words[place - 1].folded
        is_verbal = is_state_word(word.folded) and not word.folded.endswith("s")
        is_now = (word.folded, clause.following(range(place, place + 1))) == ("right", "now")
        if word.folded in words or is_now or (word.is_content and word.stem in stems and not is_verbal):
            return True
        if word.folded == "total":
            return not all(map(is_moment, clause.values))
        if word.folded in _OF_FIGURES:
            return previous != "on" and place < max(clause.figured - clause.named, default=-1)
        if word.folded in GLUE or (word.folded == "to" and previous in ("come", "comes", "came", "set")):
            return place < last
        # The subject of a bare state is what the record is, and not just anything that may hold it.
        is_subject = place == clause.places.start + 1 and clause.figured <= clause.named
        is_noun = place - 1 in clause.named or (previous in _DETERMINERS and not is_subject)
        return word.folded in _HOLDERS and is_noun

    return [place for place in places if not is_known(place)]


def is_light(clause: Clause, place: int, labelled: set[int], records: Records) -> bool:
    """`labelled` has the places of the states, and of the values whose labels are said, with those labels."""
    word = clause.words[place]
    is_past = word.folded in VERBS and VERBS[word.folded].form in ("past", "participle")
    is_proper = not word.text.isascii() or (place > 0 and not word.text.islower())
    keys = " ".join(map(key_name, records.labelled([word.stem], clause.scope))).split()
    if not word.is_content or word.folded in _WEIGHTY or word.folded.endswith(("est", "ly")):
        return False
    if is_past or is_state_word(word.folded) or is_proper or singular(word.folded) in keys:
        return False
    rest = [p for p in range(place + 1, clause.places.stop) if clause.words[p].folded not in _SKIPPED]
    figures = clause.figured & labelled
    is_counted = place - 1 in figures and singular(word.folded) != word.folded
    # "The refund for order 12" is not the order.
    has_article = place > 0 and clause.words[place - 1].folded in ("the", "your")
    is_subject = has_article and clause.named.isdisjoint(rest) and not labelled.isdisjoint(rest)
    # Any other word in front of a figure may be the "not" of another language.
    is_verb = word.folded in VERBS or word.folded.endswith(("s", "ing"))
    return is_counted or is_subject or (is_verb and not figures.isdisjoint(rest[:1]))
