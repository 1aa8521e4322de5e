import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import myotag
from myotag._runtime import threads
from myotag._runtime.threads import in_parallel, one_blas_thread, thread_count
from tests.studies import one_slice, three_slices


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.mark.parametrize("model", ["default", "paper"])
@pytest.mark.parametrize("stack", [one_slice, three_slices])
def test_saved_results_are_the_same_bytes_on_any_number_of_threads(monkeypatch, tmp_path, model, stack):
    for count in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", count)
        myotag.analyze(stack().study, model=model).save(tmp_path / count)
    one, three = ({path.name: path.read_bytes() for path in (tmp_path / count).iterdir()} for count in "13")
    assert "strain.csv" in one
    assert one == three


@pytest.mark.parametrize(("asked", "expected"), [("1", 1), ("3", 3), ("0", 1), ("64", threads.MAX_THREADS)])
def test_a_schedulers_thread_count_is_kept_to(monkeypatch, asked, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert thread_count() == expected


def test_items_overlap_keep_their_order_and_start_no_threads_of_their_own(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    both = threading.Barrier(2, timeout=20)

    def work(item):
        both.wait()
        return item, in_parallel(lambda _: threading.get_ident(), range(3)) == [threading.get_ident()] * 3

    assert in_parallel(work, range(4)) == [(item, True) for item in range(4)]


def test_an_items_error_reaches_the_caller(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda item: 1 / item, [1, 0, 2])


def test_blas_gets_its_threads_back_when_the_last_user_leaves():
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in blas_threads()
        second.__exit__(None, None, None)
        assert blas_threads() == before
