import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from veritool import GroundCheck, InputError, Memory, PersistentMemory, Predictions
from veritool.errors import StoreError


@pytest.fixture(scope="module")
def server():
    from tools.postgres import running_server

    with running_server() as running:
        yield running


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def location(request, tmp_path):
    return (
        tmp_path / "memory.db" if request.param == "sqlite" else request.getfixturevalue("server").new_store()
    )


def test_conflicts_are_reported_on_write_and_both_sides_last(location):
    with PersistentMemory(location) as store:
        first = store.add("User works at Microsoft", trust=0.9, timestamp=1)
        assert first.conflicts == store.add("User likes chess").conflicts == []
        (conflict,) = store.add("User works at Amazon", trust=0.5, timestamp=2).conflicts
        assert conflict.slot == "employer"
        assert (conflict.most_trusted_value, conflict.most_recent_value) == ("Microsoft", "Amazon")
    with PersistentMemory(location) as store:
        assert len(store) == 3
        assert store.get(first.memory.id) == first.memory
        assert store.verify("You work at Amazon").requires_disclosure
        assert len(store.conflicts()) == 1
        assert store.forget(first.memory.id)
        assert not store.forget(first.memory.id)
        assert GroundCheck().verify("You work at Amazon", store).passed
        assert [memory.text for memory in store] == ["User likes chess", "User works at Amazon"]


def test_namespaces_are_apart_and_text_stays_text(location):
    text = "User likes '); DROP TABLE x; -- \0 \ud800 {serial} %s?"
    with PersistentMemory(location, namespace=text) as ours, PersistentMemory(location) as theirs:
        ours.add(text, id=text)
        ours.add("User likes tea")
        assert ours.get(text).text == text
        assert theirs.get(text) is None
        assert not theirs.verify("You like tea").passed
        assert theirs.search("tea") == []


def test_search_ranks_rare_words_and_knows_slots(location):
    with PersistentMemory(location) as store:
        for text in ("User works at Acme", "User likes green tea", "User likes golf", "Bob likes green cars"):
            store.add(text)
        assert store.search("Which teas does the user like?", limit=1)[0].text == "User likes green tea"
        assert [memory.text for memory in store.search("employer")] == ["User works at Acme"]
        with pytest.raises(InputError, match="limit"):
            store.search("tea", limit=0)


def test_of_two_writers_at_once_the_second_sees_the_conflict(location):
    def write(city):
        with PersistentMemory(location) as store:
            return store.add(f"User lives in {city}").conflicts

    PersistentMemory(location).close()
    with ThreadPoolExecutor(2) as pool:
        assert sorted(map(len, pool.map(write, ["Rome", "Oslo"]))) == [0, 1]


def test_predictions_share_the_database(location):
    with PersistentMemory(location), Predictions(location) as predictions:
        predictions.record("The build will pass", source="ci")
    with Predictions(location) as predictions:
        assert [prediction.outcome for prediction in predictions.observe("The build failed")] == ["wrong"]
        assert predictions.trust("ci") == 0.5


def test_a_batch_is_kept_whole_or_not_at_all():
    with PersistentMemory() as store:
        store.extend([Memory("a", "User likes tea")] * 2)
        with pytest.raises(InputError, match="another memory has the id 'a'"):
            store.extend([Memory("b", "User likes golf"), Memory("a", "User likes coffee")])
        assert list(store) == [Memory("a", "User likes tea")]


def test_the_store_gives_the_verdicts_of_a_list(cases):
    with PersistentMemory() as store:
        for texts, answer, _ in cases:
            memories = [Memory(f"m{place}", text) for place, text in enumerate(texts)]
            if list(store) != memories:
                for memory in store:
                    store.forget(memory.id)
                store.extend(memories)
            assert store.verify(answer) == GroundCheck().verify(answer, memories), answer


def edit(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_an_index_from_another_release_is_made_again(tmp_path):
    with PersistentMemory(tmp_path / "m.db") as store:
        store.add("User likes tea")
        edit(
            tmp_path / "m.db",
            "UPDATE veritool_memory_spaces SET reader = 0; DELETE FROM veritool_memory_keys",
        )
        assert store.verify("You like tea").passed
        assert len(store) == 1


def test_a_newer_format_is_refused(tmp_path):
    PersistentMemory(tmp_path / "m.db").close()
    edit(tmp_path / "m.db", "UPDATE veritool_formats SET version = 99")
    with pytest.raises(StoreError, match="format version 99"):
        PersistentMemory(tmp_path / "m.db")
