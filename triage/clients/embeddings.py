"""Texts as vectors of meaning. The model lives in a child process, which ends when it has been idle for a while."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from triage.core.values import JsonObject, storable_text

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MODEL = "Xenova/all-MiniLM-L6-v2"
#: Names a folder with the model's files, to be used in place of a download.
FOLDER_VARIABLE = "GOLDEN_EMBEDDING_FOLDER"
DIMENSIONS = 384

_BATCH = 128
_IDLE_SECONDS = 20
_PATIENCE_SECONDS = 300
#: With no network, finding that out is slow, so the answer is kept this long.
_RETRY_SECONDS = 300


class EmbeddingsUnavailable(Exception):
    """The model could not be had or run. The message says why, and what an operator can do."""


class _Child:
    def __init__(self, folder: str) -> None:
        script = Path(__file__).with_name("embedding_model.py")
        command = [sys.executable, "-P", str(script), MODEL, folder]
        self.folder, self.parent = folder, os.getpid()
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="ascii")

    def ask(self, request: JsonObject) -> JsonObject:
        assert self.process.stdin and self.process.stdout
        watchdog = threading.Timer(_PATIENCE_SECONDS, self.process.kill)
        watchdog.daemon = True
        watchdog.start()
        with suppress(OSError):  # a child that has ended may still have said why
            print(json.dumps(request), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        watchdog.cancel()
        return dict(json.loads(line)) if line.endswith("\n") else {"error": "its process ended without an answer"}

    def end(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:
            pass


class _Model:
    """One child for all threads, which take turns a batch at a time."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._child: _Child | None = None
        self._idle: threading.Timer | None = None
        self._failures: dict[str, tuple[float, str]] = {}

    def vectors(self, texts: list[str], max_tokens: int) -> bytes:
        folder = os.environ.get(FOLDER_VARIABLE, "").strip()
        with self._turn:
            until, cause = self._failures.get(folder, (0.0, ""))
            if time.monotonic() >= until:
                answer = self._running(folder).ask({"texts": texts, "max_tokens": max_tokens})
                self._end_after(0 if "error" in answer else _IDLE_SECONDS)
                if "error" not in answer:
                    return bytes.fromhex(answer["vectors"])
                cause = answer["error"]
                self._failures[folder] = (time.monotonic() + _RETRY_SECONDS, cause)
        raise EmbeddingsUnavailable(
            f"The embedding model {MODEL} is not available: {cause}. "
            f"Let this machine reach huggingface.co once, or set {FOLDER_VARIABLE} to a folder that holds the model."
        )

    def _running(self, folder: str) -> _Child:
        child = self._child
        if child is None or child.parent != os.getpid() or child.folder != folder or child.process.poll() is not None:
            self._end()
            child = self._child = _Child(folder)
        return child

    def _end_after(self, seconds: float) -> None:
        if self._idle:
            self._idle.cancel()
        self._idle = threading.Timer(seconds, self._end_if_idle)
        self._idle.daemon = True
        self._idle.start()

    def _end_if_idle(self) -> None:
        with self._turn:
            if threading.current_thread() is self._idle:
                self._end()

    def _end(self) -> None:
        if self._child and self._child.parent == os.getpid():
            self._child.end()
        self._child = None


_model = _Model()


def embed(texts: Sequence[str], max_tokens: int = 256) -> "NDArray[np.float32]":
    """One unit vector a text, so that a dot product is a cosine. It blocks: in async code, call it in a thread.

    Only a text's first `max_tokens` tokens count. Its vector does not depend on the other texts.
    """
    import numpy as np

    max_tokens = min(max(max_tokens, 3), 512)
    clipped = [storable_text(text[: max_tokens * 40]) for text in texts]
    batches = (_model.vectors(clipped[at : at + _BATCH], max_tokens) for at in range(0, len(clipped), _BATCH))
    return np.frombuffer(bytearray().join(batches), np.float32).reshape(-1, DIMENSIONS)
