from concurrent.futures import ThreadPoolExecutor

import pytest

from stages.cache import cached_by_text, cached_folder

pytestmark = pytest.mark.usefixtures("empty_cache")


def test_only_unseen_texts_are_computed_and_a_failure_resumes():
    seen = []

    def shout(texts):
        if "fail" in texts:
            raise RuntimeError
        seen.extend(texts)
        return [text.upper().encode() for text in texts]

    with pytest.raises(RuntimeError):
        cached_by_text("stage", "key", ["a", "b", "fail"], shout, shard_size=2)
    assert cached_by_text("stage", "key", ["b", "c", "a", "c"], shout) == [b"B", b"C", b"A", b"C"]
    assert sorted(seen) == ["a", "b", "c"]


def test_a_failed_fit_leaves_nothing(empty_cache):
    def fail(folder):
        (folder / "half").touch()
        raise OSError

    with pytest.raises(OSError):
        cached_folder("stage", "key", fail)
    assert list((empty_cache / "stage").iterdir()) == []


def test_commands_that_share_a_cache_compute_once():
    calls = []
    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda _: cached_folder("stage", "key", calls.append), range(4)))
    assert len(calls) == len(folders) == 1
