"""A study of the app: an ordinary study folder, and the `bandpick run` that fills it."""

import json
import shutil
import subprocess
import sys
import threading
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from bandpick._files import write_whole
from bandpick.app._commands import Options
from bandpick.study import REPORT, RESULTS, STUDY, Advice

RECORD, VERSION = "app.json", 1


class Run:
    """A running `bandpick run`. It cannot outlive the app for long, because it writes its progress to a pipe."""

    def __init__(self, arguments: list[str]) -> None:
        self.progress: dict[str, Any] = {}
        self.error: str | None = None
        self._is_stopped = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "bandpick", *arguments, "--progress"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def is_alive(self) -> bool:
        return self._listener.is_alive()

    def stop(self) -> None:
        """Each task is stored as it ends, so only the current one is lost."""
        self._is_stopped = True
        self._process.terminate()
        self._listener.join(10)

    def _listen(self) -> None:
        said = ""
        with self._process as process:
            for line in process.stderr or ():
                if line.startswith('{"stage"') and line.endswith("}\n"):
                    self.progress = json.loads(line)
                else:
                    said += line
        if process.returncode and not self._is_stopped:
            _, is_refusal, message = f"\n{said}".partition("\nError: ")
            self.error = message.strip() or "The study ended unexpectedly, perhaps for lack of memory."
            if not is_refusal:
                print(said, file=sys.stderr)


class StudyFolder:
    """The folder's `app.json` has the options of its command, and a copy of the verdict for the list of studies."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        self.run: Run | None = None
        self.lock = threading.RLock()  # two tabs may act at once

    def start(self, options: Options, settings: dict[str, Any], arguments: list[str]) -> None:
        """Run, resume or judge anew. `settings` are those of the `StudySpec` that the options give."""
        with self.lock:
            if self.state == "running":
                raise ValueError("This study is running already, perhaps in another tab. Wait for it, or stop it.")
            before = self.record if (self.path / RECORD).exists() else {"started": datetime.now().isoformat()}
            self._write(before | {"options": options, "settings": settings})
            self.run = Run(arguments)

    def stop(self) -> None:
        if self.run is not None:
            self.run.stop()

    def delete(self) -> None:
        with self.lock:
            self.stop()
            shutil.rmtree(self.path)

    @property
    def record(self) -> dict[str, Any]:
        record = json.loads((self.path / RECORD).read_bytes())
        if record["version"] > VERSION:
            raise ValueError(f"The study {self.name} is from a newer bandpick. Upgrade bandpick to open it.")
        return record

    @property
    def state(self) -> str:
        """ "running", "finished", "failed" or "stopped". A study writes its report last."""
        if self.run is not None and self.run.is_alive:
            return "running"
        if (self.path / REPORT).exists():
            return "finished"
        return "failed" if self.error else "stopped"

    @property
    def error(self) -> str | None:
        return None if self.run is None else self.run.error

    @property
    def options(self) -> Options:
        """Those that repeat what the folder holds. The command line may have changed its limit or extended it."""
        record = self.record
        options: Options = record["options"]
        if self.state != "running" and (self.path / STUDY).exists():
            for name, value in json.loads((self.path / STUDY).read_bytes())["settings"].items():
                if value != record["settings"].get(name, value):
                    values = value if isinstance(value, list) else [value]
                    options[name] = [] if value is None else [",".join(map(str, values))]
        return {name: texts for name, texts in options.items() if texts}

    @property
    def advice(self) -> Advice:
        if self.state != "finished":
            raise ValueError("This study has no verdict at the moment. Open it from the list of studies.")
        return _loaded(self.path / RESULTS, self._finished_at)

    @property
    def verdict(self) -> dict[str, Any]:
        """The `outcome` and the `headline`, mostly without loading the results."""
        with self.lock:
            record = self.record
            if record.get("verdict", {}).get("at") != (at := self._finished_at):
                record["verdict"] = {"at": at, "outcome": self.advice.outcome, "headline": self.advice.headline}
                self._write(record)
            return record["verdict"]

    @property
    def _finished_at(self) -> int:
        return (self.path / REPORT).stat().st_mtime_ns

    def _write(self, record: dict[str, Any]) -> None:
        write_whole(self.path / RECORD, json.dumps({"version": VERSION} | record, indent=2) + "\n")


@lru_cache(maxsize=3)
def _loaded(results: Path, finished_at: int) -> Advice:
    return Advice.load(results)
