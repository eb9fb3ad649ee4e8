"""The signals that stop a server or a worker."""

import os
import signal

STOP_SIGNALS = signal.SIGTERM, signal.SIGINT


def exit_at_next_signal() -> None:
    """Make SIGTERM and Ctrl-C end this process at once.

    The default action would not do, because Linux never applies it to process 1, which this is in a container.
    """
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: os._exit(128 + received))
