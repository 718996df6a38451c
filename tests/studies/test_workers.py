import os
import time
from concurrent.futures import BrokenExecutor

import pytest

from twin_runtime.studies.workers import worker_pool


def test_an_interruption_ends_a_worker_in_the_middle_of_its_task():
    try:
        with worker_pool(1) as pool:
            assert pool.submit(os.getpid).result() != os.getpid()
            endless = pool.submit(time.sleep, 600)
            while not endless.running():
                time.sleep(0.01)
            raise KeyboardInterrupt
    except KeyboardInterrupt:
        pass
    with pytest.raises(BrokenExecutor):
        endless.result(timeout=120)
