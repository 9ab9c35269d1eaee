from veritool import GroundCheck
from veritool.answers.memories.index import MemoryIndex, queries_for
from veritool.answers.memories.memory import Memory, entries_of
from veritool.answers.reading.facts import read_facts

FILLER = [f"Parcel {number} weighs {number} kg" for number in range(7300, 7340)]


def test_the_index_gives_the_verdicts_of_a_scan(cases):
    checker = GroundCheck()
    for memories, answer, _ in cases:
        indexed = checker.verify(answer, memories + FILLER, "permissive")
        assert indexed.claims == GroundCheck().verify(answer, memories, "permissive").claims, answer


def test_a_claim_meets_few_of_many_memories():
    index = MemoryIndex()
    texts = ["User likes item {}", "Ann{} works at Acme", "User does not like food{}", "User bought book{}"]
    index.extend(Memory(f"{n}{text}", text.format(n)) for n in range(200) for text in texts)
    for claim in read_facts("You like item 7. Ann7 works at Acme. You like food7. You bought book7."):
        assert 1 <= len(index.find(queries_for(claim))) <= 2


def test_two_words_in_common_do_not_fetch_a_memory():
    memories = [Memory(id=str(n), text=f"Ann shipped {n + 2} boxes to depot {n + 2}.") for n in range(100)]
    index = MemoryIndex()
    index.extend([*memories, Memory(id="joined", text="Ann uses a database.")])
    (entry,) = entries_of(Memory(id="claim", text="Bo shipped 7 boxes to depot 7."))
    assert len(index.find(queries_for(entry.fact))) < 5
    (entry,) = entries_of(Memory(id="claim", text="Ann uses a data base."))
    assert "joined" in [found.memory.id for found in index.find(queries_for(entry.fact))]
