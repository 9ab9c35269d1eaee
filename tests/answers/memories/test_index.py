from veritool.answers.memories.index import MemoryIndex, queries_for
from veritool.answers.memories.memory import Memory, entries_of
from veritool.answers.reading.clashes import clash, rules_out
from veritool.answers.reading.facts import read_facts
from veritool.answers.reading.logic import entails


def test_the_index_finds_all_that_a_scan_would(cases):
    for texts, answer, _ in cases:
        memories = [Memory(str(place), text) for place, text in enumerate(texts)]
        index = MemoryIndex(memories)
        for claim in read_facts(answer):
            found = index.find(queries_for(claim))
            for entry in (entry for memory in memories for entry in entries_of(memory)):
                is_opposed = clash(claim, entry.fact, as_claim=True) is not None
                if is_opposed or entails(entry.fact, claim) or rules_out(entry.fact, claim):
                    assert entry in found, answer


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
    (claim,) = read_facts("Bo shipped 7 boxes to depot 7.")
    assert len(index.find(queries_for(claim))) < 5
    (claim,) = read_facts("Ann uses a data base.")
    assert "joined" in [found.memory.id for found in index.find(queries_for(claim))]
