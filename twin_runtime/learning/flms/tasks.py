"""Running a study's tasks: side by side, and only those that have not been run before."""

from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Executor, as_completed
from functools import cache
from typing import Protocol, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from twin_runtime.domain.history import Floats

Task = Callable[[], Floats]
"""Picklable and stateless: its result depends on its own fields alone, its seed among them."""
Progress = Callable[[int, int], None]
_Name = TypeVar("_Name", bound=Hashable)


class Cache(Protocol):
    """Finished results, by a digest of the task. A dict will do."""

    def get(self, digest: str, /) -> Floats | None: ...

    def __setitem__(self, digest: str, result: Floats, /) -> None: ...


def run_tasks(
    tasks: Mapping[_Name, Task],
    executor: Executor | None = None,
    finished: Cache | None = None,
    progress: Progress | None = None,
) -> dict[_Name, Floats]:
    """Each task's result. With no executor they run here, one after another."""
    store: Cache = {} if finished is None else finished
    digests = {name: str(joblib.hash(task, "sha1")) for name, task in tasks.items()}
    distinct = {digests[name]: task for name, task in tasks.items()}
    results = {digest: found for digest in distinct if (found := store.get(digest)) is not None}
    waiting = {digest: task for digest, task in distinct.items() if digest not in results}
    report = progress or (lambda done, total: None)
    report(len(results), len(distinct))

    def finish(digest: str, result: Floats) -> None:
        store[digest] = results[digest] = result
        report(len(results), len(distinct))

    if executor is None:
        for digest, task in waiting.items():
            finish(digest, _run(task))
    else:
        futures = {executor.submit(_run, task): digest for digest, task in waiting.items()}
        try:
            for future in as_completed(futures):
                finish(futures[future], future.result())
        finally:
            for future in futures:
                future.cancel()
    return {name: results[digest] for name, digest in digests.items()}


def _run(task: Task) -> Floats:
    # One thread a task: the executor fills the cores, and sums keep their order.
    with _thread_pools().limit(limits=1):
        return task()


_thread_pools = cache(ThreadpoolController)
