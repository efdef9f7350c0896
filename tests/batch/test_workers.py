import multiprocessing
import os
import time
from pathlib import Path

from huecut.batch.workers import Failure, NeedsMachine, Workers
from huecut.io.read.inputs import Input


def items(count):
    return [Input(str(index), f"{index}.png") for index in range(count)]


def crash_on_five(item, allowance):
    if item.name == "5":
        os._exit(1)
    return 1 // (int(item.name) - 9)


def test_a_crash_or_a_bug_fails_one_image():
    outcomes = [outcome for _, outcome in Workers(2).map(crash_on_five, items(60))]
    assert len(outcomes) == 60
    assert [outcome.message[:22] for outcome in outcomes if isinstance(outcome, Failure)] == [
        "5.png: its worker died",
        "9.png: ZeroDivisionErr",
    ]


def leave_a_mark(item, allowance):
    Path(item.path).touch()


def test_only_a_few_images_are_under_way():
    for done, _ in enumerate(Workers(2).map(leave_a_mark, items(300))):
        assert len(list(Path().iterdir())) <= done + 50


def heavy_ones_count_their_company(item, allowance):
    if int(item.name) % 5 == 4:
        if allowance.pixels is not None:
            raise NeedsMachine
        return len(list(Path().iterdir()))
    Path(item.path).touch()
    time.sleep(0.005)
    Path(item.path).unlink()
    return None


def test_huge_images_run_alone():
    outcomes = [outcome for _, outcome in Workers(2).map(heavy_ones_count_their_company, items(30))]
    assert outcomes == [None, None, None, None, 0] * 6


def long_answer(item, allowance):
    return bytes(20_000_000)


def test_stopping_while_answers_are_on_their_way_leaves_no_worker():
    for _ in range(3):
        outcomes = Workers(2).map(long_answer, items(9))
        next(outcomes), next(outcomes)
        workers = multiprocessing.active_children()
        outcomes.close()
        assert len(multiprocessing.active_children()) == len(workers) - 2


def never_ends(item, allowance):
    if int(item.name) > 1:
        time.sleep(3600)


def test_stopping_does_not_wait_for_work_under_way():
    before, outcomes = set(multiprocessing.active_children()), Workers(2).map(never_ends, items(5))
    next(outcomes), next(outcomes)
    outcomes.close()
    assert set(multiprocessing.active_children()) == before
