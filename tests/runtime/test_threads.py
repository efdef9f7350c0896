import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from skimage import data

import huecut
from huecut.runtime.threads import parallel_map

IMAGE = np.tile(data.coffee(), (2, 2, 1))


def test_order_nesting_and_errors():
    with huecut.limit_threads(2):
        sums = parallel_map(lambda n: sum(parallel_map(abs, range(-n, 0))), range(50))
        assert sums == [n * (n + 1) // 2 for n in range(50)]
        with pytest.raises(ZeroDivisionError):
            parallel_map(lambda n: 1 / n, range(-20, 20))


@pytest.mark.parametrize("call", ["cluster", "segment"])
def test_concurrent_callers_agree(call):
    expected = getattr(huecut, call)(IMAGE).labels
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(getattr(huecut, call), [IMAGE] * 8):
            assert np.array_equal(result.labels, expected)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("start", multiprocessing.get_all_start_methods()[:2])
def test_workers_agree_after_the_pool_was_used(start):
    calls = huecut.cluster, huecut.segment
    expected = [call(IMAGE).labels for call in calls]
    with multiprocessing.get_context(start).Pool(1) as pool:
        for call, labels in zip(calls, expected, strict=True):
            assert np.array_equal(pool.apply_async(call, [IMAGE]).get(120).labels, labels)
