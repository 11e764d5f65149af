"""Ends this process when its terminal closes. SIGHUP does that too, but it may be ignored, or never be sent."""

import os
import signal
import threading
import time

POLL_SECONDS = 0.2


def leave_with_terminal(descriptor: int) -> None:
    """Start a thread that exits the process once this terminal hangs up. Do nothing if it is not a terminal now."""

    def watch() -> None:
        while os.isatty(descriptor):  # one that has hung up no longer answers as a terminal
            time.sleep(POLL_SECONDS)
        # As SIGHUP would. An orderly exit writes to the terminal, and Textual can block for ever on that.
        os._exit(128 + signal.SIGHUP)

    if os.isatty(descriptor):
        threading.Thread(target=watch, daemon=True).start()
