"""A scheduler's request to stop, or a closed terminal, acts as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_TERMINATING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def orderly_termination() -> Iterator[None]:
    """The work inside unwinds as after Ctrl-C, and only then does the signal end the process.

    A signal that the program handles or ignores, as under nohup, is left alone.
    """
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        if not received:  # `timeout` and schedulers signal twice, which must not stop the saving
            received.append(number)
            raise KeyboardInterrupt

    may_handle = threading.current_thread() is threading.main_thread()
    taken = [n for n in _TERMINATING if may_handle and signal.getsignal(n) == signal.SIG_DFL]
    try:
        for number in taken:
            signal.signal(number, interrupt)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
