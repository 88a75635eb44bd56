"""The main loop of a supervised worker process."""

import ctypes
import os
import pickle
import signal
import sys
import threading
import traceback
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import IO, Any

READY = "ready"
_PR_SET_PDEATHSIG = 1


def serve(orders: IO[bytes], replies: IO[bytes]) -> None:
    """Load the job, then answer each task with its outcome, until killed."""

    def reply(message: Any) -> None:
        pickle.dump(message, replies)
        replies.flush()

    if sys.platform == "linux":  # a task that hangs in compiled code would keep `_listen` from ever running
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if sys.platform != "win32":  # a forked child that kept the pipe open would hide this process's death
        os.register_at_fork(after_in_child=lambda: os.dup2(os.open(os.devnull, os.O_WRONLY), replies.fileno()))
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(orders, inbox), daemon=True).start()
    with ExitStack() as stack:
        try:
            job = pickle.loads(inbox.get())
            stack.enter_context(job.ready())
        except Exception:
            reply(traceback.format_exc())
            os._exit(1)
        reply(READY)
        while True:
            reply(job.run(*inbox.get()))


def _listen(orders: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    """The pipe closes when the parent ends, however it ends, and then so does this process."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(orders))
    os._exit(1)
