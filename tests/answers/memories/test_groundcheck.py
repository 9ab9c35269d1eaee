import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veritool import GroundCheck, InputError, Memory, extract_claims, extract_fact_slots, find_support

KNOWN = [Memory("m1", "User works at Microsoft", trust=0.9), Memory("m2", "User lives in Seattle", trust=0.8)]


def verify(text, memories=KNOWN, **options):
    return GroundCheck().verify(text, memories, **options)


def test_case(case):
    memories, answer, mark = case
    report = verify(answer, memories)
    assert not report.faults if mark == "+?" else report.passed is (mark == "+"), report.claims
    if mark == "!":
        assert any(claim.status == "contradicted" for claim in report.claims), report.claims
    for claim in report.claims:
        assert answer[slice(*claim.span)] == claim.text
    if report.corrected is not None:
        assert verify(report.corrected, memories).passed, report.corrected


def test_the_report_of_a_half_true_answer():
    report = verify("You work at Amazon and live in Seattle")
    assert [(c.text, c.status, c.slot, c.evidence[0].id) for c in report.claims] == [
        ("You work at Amazon", "contradicted", "employer", "m1"),
        ("live in Seattle", "supported", "location", "m2"),
    ]
    assert report.hallucinations == ["Amazon"]
    assert report.grounding_map == {"Seattle": "m2"}
    assert report.confidence == pytest.approx(0.4)
    assert report.score == 0.5
    assert json.loads(json.dumps(report.to_dict()))["passed"] is False


def test_what_cannot_be_read_is_unchecked_and_what_asserts_nothing_passes():
    assert [claim.status for claim in verify("Sie arbeiten bei Amazon").claims] == ["unchecked"]
    assert verify("Order 123 shipped yesterday", []).claims[0].status == "unsupported"
    assert verify("Hello! Where do you live? I don't know.", []).passed


def test_nothing_is_cut_off():
    report = verify("You work at Microsoft. " * 500 + "You live in Rome.")
    assert len(report.claims) == 501
    assert report.hallucinations == ["Rome"]
    assert verify("You work at Microsoft" + " and Microsoft" * 500).claims[0].status == "unchecked"


@pytest.mark.parametrize(
    ("answer", "memory", "level"),
    [
        ("The sky is blue", "The sky is blue.", "exact"),
        ("The route is 5000 m long", "The route is 5 km long", "normalised"),
        ("You drive a minivan", "User drives a mini van", "fuzzy"),
        ("You like recieving letters", "User likes recieving letters", "normalised"),
        ("You study accomodation", "User studies accommodation", "fuzzy"),
        ("You are a physician", "User is a doctor", "synonym"),
    ],
)
def test_the_reason_names_the_level(answer, memory, level):
    assert verify(answer, [memory]).claims[0].reason == f"m1 says: {memory} ({level} match)"


@pytest.mark.parametrize(
    ("answer", "corrected"),
    [
        ("You work at Amazon and live in Seattle", "You work at Microsoft and live in Seattle"),
        ("Hi!  You're based in Rome. Anything else?", "Hi!  You're based in Seattle. Anything else?"),
        ("Amazon is your employer.", "Microsoft is your employer."),
        ("You work at Microsoft and own a Tesla.", "You work at Microsoft."),
        ("You own a Tesla and work at Amazon.", "You work at Microsoft."),
        ("You work at Microsoft and Amazon.", "You work at Microsoft."),
        ("You own a Tesla. You live in Seattle.", "You live in Seattle."),
        ("You don't live in Seattle.", "You live in Seattle."),
        ("You work at Microsoft and don't live in Seattle.", "You work at Microsoft. You live in Seattle."),
        ("- You own a Tesla\n- You work at Amazon\n", "- You work at Microsoft\n"),
        ("You are a nurse.", "You are an engineer."),
        ("You live in Seattle and drive a **Tesla**.", "You live in Seattle."),
        ('You live in Seattle and drive a "Tesla".', "You live in Seattle."),
        ("Yes, you own a Tesla and you live in Seattle.", "Yes, you live in Seattle."),
        ("You live in Seattle, own a Tesla and love it.", "You live in Seattle."),
        ("You are a **nurse**.", "You are an **engineer**."),
        ("**You live in Seattle and drive a Tesla.**", "**You live in Seattle.**"),
        ("You are 30 years old.", "You are 41 years old."),
        ("You run three times a week.", "You run twice a week."),
        ("I recall that you own a Tesla, right? You live in Seattle.", "You live in Seattle."),
        ("I recall that you live in Rome.", "I recall that you live in Seattle."),
        ("You own a Tesla.", ""),
        ("You work at Microsoft.", None),
        ("You draw your wage from Microsoft.", None),
        ("You own a yacht and work at Amazon.", "You own a yacht and work at Microsoft."),
        ("You own a Tesla and enjoy sailing.", "You enjoy sailing."),
        ("You own a Tesla and a yacht.", "You own a yacht."),
        ("You own a Tesla, and your sister paints.", "Your sister paints."),
        ("You own a Tesla, and Rome is your home.", "Seattle is your home."),
    ],
)
def test_only_the_wrong_spans_are_rewritten(answer, corrected):
    memories = [*KNOWN, "User is an engineer", "User is 41", "User runs twice a week"]
    assert verify(answer, memories).corrected == corrected
    assert verify(answer, memories, mode="permissive").corrected is None


def test_a_figure_is_corrected_without_its_noun():
    report = verify("You have a budget of $900", ["User has a budget of $500"])
    assert report.corrected == "You have a budget of $500"


def rivals(alice, bob):
    return [Memory("a", "User is named Alice", *alice), Memory("b", "User is named Bob", *bob), *KNOWN]


@pytest.mark.parametrize(
    ("alice", "bob", "discloses", "alice_stands", "bob_stands"),
    [
        ((0.9,), (0.3,), True, True, False),
        ((0.9, 1), (0.3, 2), True, True, False),
        ((0.9,), (0.9,), True, True, True),
        ((0.9, 1), (0.8, 2), True, True, True),
        ((0.9, 1), (0.9, 2), False, False, True),
        ((0.9, 2), (0.6, 1), False, True, False),
    ],
)
def test_disclosure_needs_a_trust_gap_or_no_clear_winner(alice, bob, discloses, alice_stands, bob_stands):
    for name, stands in (("Alice", alice_stands), ("Bob", bob_stands)):
        report = verify(f"Your name is {name}", rivals(alice, bob))
        assert report.requires_disclosure is discloses
        assert report.claims[0].supported is stands
        assert report.passed is (stands and not discloses)


def test_the_details_of_a_conflict():
    memories = rivals((0.9, datetime(2024, 1, 1, tzinfo=UTC)), (0.3, datetime(2025, 1, 1, tzinfo=UTC)))
    for answer in ("Your name is Bob", "Your name is Carol"):
        report = verify(answer, memories)
        (detail,) = report.contradiction_details
        assert (detail.slot, sorted(detail.values)) == ("name", ["Alice", "Bob"])
        assert (detail.most_trusted_value, detail.most_recent_value) == ("Alice", "Bob")
        assert report.corrected == "Your name is Alice"
    assert verify("You live in Seattle", memories).passed


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        ("You work at Amazon.", False),
        ("You work at Amazon. You work at Microsoft.", False),
        ("You work at Amazon, but I have conflicting records.", False),
        ("You work at Amazon (previously Microsoft).", True),
        ("You work at Amazon (changed from Microsoft).", True),
        ("You work at Amazon, and you used to work at Microsoft.", True),
        ("I have conflicting records: you work at either Amazon or Microsoft.", True),
        ("You work at Amazon or Google.", False),
    ],
)
def test_an_answer_can_disclose_the_conflict(answer, passes):
    assert verify(answer, ["User works at Microsoft", "User works at Amazon"]).passed is passes


@pytest.mark.parametrize(
    ("memories", "values"),
    [
        ("User likes tea | User does not like tea", ["tea", "not tea"]),
        ("The fee is $5 | The fee is 6 dollars | The fee is $5.00", ["$5", "6 dollars"]),
        ("User has 2 cats | User has three cats", ["2", "three"]),
        ("User lives in Oslo | User moved to Rome", ["Oslo", "Rome"]),
        ("User likes tea | User likes coffee", []),
        ("User lives in Oslo | User lives in Norway | User lives in a flat", []),
        ("User works at Acme | User works at home | User worked at Initech", []),
        ("User uses tool 12 | User uses tool 13", []),
        ("The app runs Node 18 | The app runs Node 20", ["18", "20"]),
        ("User has order 12 | User has order 13", []),
        ("User plays golf on Monday | User plays golf on Friday", []),
        ("The fee is $5 for children | The fee is $9 for adults", []),
        ("User has a sister named Ann | User has a sister named Bea", []),
        ("The account was opened in 2019 | The account was closed", []),
        ("User wants to live in Rome | User wants to live in Oslo", []),
    ],
)
def test_which_memories_conflict(memories, values):
    found = GroundCheck().conflicts(memories.split(" | "))
    assert (found[0].values if found else []) == values


def test_slots_are_extracted_and_new_ones_tracked():
    slots = extract_fact_slots(
        "My name is Ann, I work at Acme and I like chess and golf. My son lives in Rome."
    )
    assert {name: fact.value for name, fact in slots.items()} == {
        "name": "Ann",
        "employer": "Acme",
        "hobby": "chess",
        "hobby_2": "golf",
        "son.location": "Rome",
    }
    checker = GroundCheck()
    assert len(checker.slots) >= 35
    assert (checker.slots["employer"], checker.slots["hobby"]) == (True, False)
    assert checker.extract_claims("The refund window is 30 days")["refund_window"].value == "30 days"
    assert checker.slots["refund_window"] is True


def test_find_support():
    checker = GroundCheck()
    assert checker.find_support(checker.extract_claims("I live in Seattle")["location"], KNOWN) is KNOWN[1]
    assert checker.find_support("You work for Microsoft", KNOWN) is KNOWN[0]
    assert checker.find_support("You work for Microsoft and live in Rome", KNOWN) is None


def test_a_list_that_changes_is_indexed_again():
    checker, memories = GroundCheck(), [f"Item {n} costs ${n}" for n in range(50)]
    assert not checker.verify("You like tea", memories).passed
    memories.append("User likes tea")
    assert checker.verify("You like tea", memories).passed
    memories[-1] = "User likes coffee"
    assert not checker.verify("You like tea", memories).passed


def test_threads_keep_their_own_memories():
    checker = GroundCheck()
    with ThreadPoolExecutor(4) as pool:
        passed = pool.map(lambda n: checker.verify("You are 7", [f"User is {n % 8}"]).passed, range(200))
    assert list(passed) == [n % 8 == 7 for n in range(200)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Memory("m", "x", trust=1.5), "trust of memory 'm' is 1.5"),
        (lambda: Memory("m", "x", trust=float("nan")), "trust"),
        (lambda: Memory("m", "x", timestamp="May"), "timestamp"),
        (lambda: Memory("m", None), "expected a string"),
        (lambda: verify(None), "the answer"),
        (lambda: verify("x" * 4_000_001), "the limit is 4,000,000"),
        (lambda: verify("Hi", "User likes tea"), "expected a list"),
        (lambda: verify("Hi", [{"text": "x"}]), r"memories\[0\]"),
        (lambda: verify("Hi", mode="stirct"), "did you mean 'strict'"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


WORDS = [
    "you",
    "user",
    "user's",
    "your",
    "the",
    "a",
    "my",
    "she",
    "it",
    "is",
    "are",
    "was",
    "has",
    "have",
    "not",
    "never",
    "no",
    "longer",
    "will",
    "might",
    "and",
    "or",
    "but",
    ",",
    "(",
    ")",
    ";",
    ":\nif",
    "that",
    "who",
    "because",
    "at",
    "in",
    "of",
    "to",
    "for",
    "by",
    "named",
    "works",
    "work",
    "likes",
    "used",
    "moved",
    "sister",
    "dog",
    "name",
    "favorite",
    "Acme",
    "Ann",
    "5",
    "$5",
    "km\n3.1",
    "March",
    "2020",
    "twice",
    "old",
    "than",
    "there",
    "where",
    "neither",
    "only",
    "'s",
    "-",
    "/",
    ".",
    "?",
    "\n",
    "é",
]
TEXTS = st.lists(st.sampled_from([word.strip() or "\n" for word in WORDS]), max_size=12).map(" ".join)


@given(TEXTS | st.text(max_size=30), TEXTS)
def test_any_text_gets_a_report_and_nothing_passes_without_evidence(answer, memory):
    for claim in verify(answer, [memory, answer]).claims:
        assert claim.text
        assert answer[slice(*claim.span)] == claim.text
    assert not any(claim.supported for claim in verify(answer, []).claims)


def test_claims_and_support_need_no_checker():
    assert find_support(extract_claims("You live in Seattle")["location"], KNOWN).id == "m2"
    assert find_support("You live in Rome", KNOWN) is None


def test_a_greeting_by_the_wrong_name_is_corrected():
    report = verify("Hello Bob! You live in Oslo.", ["User's name is Priya", "User lives in Oslo"])
    assert report.hallucinations == ["Bob"]
    assert report.corrected == "Hello Priya! You live in Oslo."


def test_what_may_be_a_paraphrase_is_unchecked_and_an_unknown_name_is_unsupported():
    report = verify("You commute by bike. You commute to Ghent.", ["User cycles to work"])
    assert [claim.status for claim in report.claims] == ["unchecked", "unsupported"]
    assert "neural=True" in report.claims[0].reason and not report.passed


@pytest.mark.parametrize(
    ("memory", "answer"),
    [("Lena is a nurse", "You have met Lena."), ("User has eight hens", "You feed 8 hens.")],
)
def test_a_name_that_opens_a_memory_and_a_figure_in_words_are_not_invented(memory, answer):
    assert [claim.status for claim in verify(answer, [memory]).claims] == ["unchecked"]


@pytest.mark.parametrize(
    ("answer", "status"),
    [("Together they come to $1,750.", "unchecked"), ("Together they come to $1,850.", "unsupported")],
)
def test_a_figure_that_is_worked_out_is_not_invented(answer, status):
    report = verify(answer, ["User's rent is $1,450", "User saves $300"])
    assert [claim.status for claim in report.claims] == [status]


def test_not_yet_is_a_denial():
    assert not verify("Tom has signed the lease.", ["Tom has not yet signed the lease"]).passed


@pytest.mark.parametrize(
    "change", ["The project migrated from Redis to Valkey.", "The project replaced Redis with Valkey."]
)
@pytest.mark.parametrize(("time", "passes"), [(3, False), (1, True)])
def test_a_later_memory_that_gives_a_thing_up_replaces_it(change, time, passes):
    memories = [Memory("a", "The project cache is Redis.", timestamp=2), Memory("b", change, timestamp=time)]
    assert verify("The project cache is Redis.", memories).passed is passes


def test_the_agents_plan_asserts_nothing_unless_it_invents_a_name():
    assert verify("You live in Seattle. I'll look for parks in Seattle.", KNOWN).passed
    assert not verify("I'll look for parks in Ghent.", KNOWN).passed


@pytest.mark.parametrize(
    ("memories", "answer"),
    [
        (
            ["User was born in Cardiff", "User's aunt was born in Riga"],
            "You were born in Cardiff, and your aunt in Riga.",
        ),
        (["User eats fish but not meat"], "You eat fish but skip meat."),
        (["User runs a bakery with three employees"], "You employ three people."),
        (["User's thesis is due in April"], "Your thesis has an April deadline."),
    ],
)
def test_a_true_answer_that_is_not_understood_is_no_fault(memories, answer):
    assert not verify(answer, memories).faults


@pytest.mark.parametrize(
    ("heading", "is_of_user"),
    [
        ("Anna (sister):", False),
        ("## Dana", False),
        ("Hobbies:", True),
        ("Profile:", True),
        ("User profile:", True),
    ],
)
def test_a_note_is_of_whom_its_heading_names(heading, is_of_user):
    assert verify("You like sailing.", [f"{heading}\n- Likes sailing"]).passed is is_of_user
