"""Runs that may be long: they stop on Ctrl-C, show their progress, and borrow engines."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from ._native import Handle, c, made_by, new
from ._settings import Options, make_options

T = TypeVar("T")
Monitor: TypeAlias = Any  # A pointer to a stochsim_monitor, through which a run is followed and cancelled.


class ProgressBar:
    """A bar that appears once the work has taken a second. Of nested bars, only the outermost is shown."""

    _open: "ProgressBar | None" = None

    def __init__(self, is_wanted: bool = True) -> None:
        is_live = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._start, self._pause, self._width = time.monotonic(), 0.1 if is_live else 5.0, 0
        self._next, self._is_wanted = self._start + 1, is_wanted

    def __enter__(self) -> "ProgressBar":
        ProgressBar._open = ProgressBar._open or self
        return self

    def show(self, share: float) -> None:
        now = time.monotonic()
        if ProgressBar._open is self and self._is_wanted and now >= self._next and share > 0:
            minutes, seconds = divmod(round((now - self._start) * (1 - share) / share), 60)
            line = f"[{'#' * int(30 * share):30}] {share:4.0%}  {minutes}:{seconds:02} left"
            print("\r" + line.ljust(self._width), end="", file=sys.stderr, flush=True)
            self._next, self._width = now + self._pause, max(self._width, len(line))

    def __exit__(self, *_: object) -> None:
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)
        if ProgressBar._open is self:
            ProgressBar._open = None


def interruptibly(
    work: Callable[[Monitor], T],
    shows_progress: bool = True,
    share_done: Callable[[float], float] = float,
    keeps_partial: bool = False,
) -> T:
    """Does the work on another thread, so that the main thread can show its progress and cancel it on Ctrl-C.

    Python handles a signal only between its own instructions, and so never during a call of the library.
    `share_done` turns the monitor's share into the share of the whole work. With `keeps_partial`, Ctrl-C waits for
    the cancelled work, and gives its result if it has one.
    """
    monitor = new("monitor")
    if threading.current_thread() is not threading.main_thread():
        return work(monitor)
    results: list[T] = []
    failures: list[BaseException] = []
    is_done = threading.Event()

    def serve() -> None:
        try:
            results.append(work(monitor))
        except BaseException as failure:
            failures.append(failure)
        is_done.set()

    try:
        threading.Thread(target=serve, name="stochsim", daemon=True).start()
        with ProgressBar(shows_progress) as bar:
            while not is_done.wait(0.05):
                bar.show(share_done(monitor.share_done))
    except BaseException as cause:
        monitor.is_cancelled = True
        may_keep = keeps_partial and isinstance(cause, KeyboardInterrupt)
        is_done.wait(None if may_keep else 0.5)
        if not (may_keep and results):
            raise
    if failures:
        raise failures.pop()
    return results[0]


def awaited(call: Callable[..., T], *arguments: object) -> T:
    """Makes a call that cannot be cancelled. On Ctrl-C this returns to the user, and the call finishes by itself."""
    return interruptibly(lambda _: call(*arguments))


def stop_if_cancelled(monitor: Monitor) -> None:
    if monitor.is_cancelled:
        raise KeyboardInterrupt


def new_engine(options: Options) -> Handle:
    return made_by(c.engine_new, c.engine_free, make_options((("between_runs", "work"), *options)))


# Runs make their engines on other threads, but only one that is made on the main thread lets an exit wait for a device.
new_engine(())
_idle_engines: dict[Options, list[Handle]] = {}
os.register_at_fork(after_in_child=_idle_engines.clear)


@contextmanager
def borrowed_engine(options: Options) -> Iterator[Handle]:
    """Lends an engine for one run. Engines are kept, with their threads and kernels, for later runs."""
    idle = _idle_engines.setdefault(options, [])
    try:
        engine = idle.pop()
    except IndexError:
        engine = new_engine(options)
    try:
        yield engine
    finally:
        idle.append(engine)
