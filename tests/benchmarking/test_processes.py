"""Real worker processes, real deaths and real signals."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from sklearn.linear_model import Ridge
from toy_selectors import Lottery, entries, numbers, toy_study, wait_for

from bandpick import CARS, DengScore, load_data_handler

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

SCRIPT = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored

from bandpick import DengScore
from sklearn.linear_model import Ridge
from toy_selectors import Lottery, toy_study

class Mine(Lottery):  # in __main__, with no `if __name__` guard
    pass

toy_study(store="run", stab_metrics=DengScore(), random_state=None, {})
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def script(arguments):
    Path("study.py").write_text(SCRIPT.format(arguments))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "study.py"], env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def workers_are_gone():
    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(runs(pid) for pid in {pid for *_, pid in entries("diary")})


def finished():
    tasks = load_data_handler("run").to_frame().query("status == 'done'")
    return set(zip(tasks["n_features"], tasks["seed"], strict=True))


def test_two_processes_give_the_numbers_of_one_with_any_model_and_whatever_a_task_prints():
    class Local(Lottery):
        pass

    study = {"methods": [CARS(n_cars_runs=2), Local(diary="diary", mischief="print")], "stab_metrics": DengScore()}
    study |= {"model": ["kernel", Ridge()], "features": 3}
    parallel = toy_study(n_jobs=2, **study)
    assert os.getpid() not in {pid for *_, pid in entries("diary")}
    assert workers_are_gone()
    assert numbers(parallel) == numbers(toy_study(**study))


def test_a_worker_that_exits_or_crashes_costs_one_cell():
    methods = [(Lottery(diary="diary", mischief=mischief, when=3), mischief) for mischief in ("exit", "crash")]
    with pytest.warns(UserWarning, match="2 failures"):
        result = toy_study(methods=methods, n_runs=1, n_jobs=2)
    assert result.to_frame()["status"].tolist() == ["done", "done", "failed", "failed"]
    assert [(failure["method"], failure["severity"]) for failure in result.failures] == [
        ("exit", "fatal"),
        ("crash", "fatal"),
    ]
    assert "exited with code 3" in result.failures[0]["message"]
    assert sys.platform == "win32" or "Segmentation" in result.failures[1]["message"]
    assert len(entries("diary")) == 4


def test_a_hanging_task_costs_one_cell_and_starting_up_is_not_charged():
    with pytest.warns(UserWarning, match="1 failure.*timeout of 1 s"):
        result = toy_study(methods=Lottery(diary="diary", mischief="hang in C", when=2), n_runs=1, timeout=1)
    assert result.to_frame()["status"].tolist() == ["failed", "done"]
    assert workers_are_gone()


def test_a_method_that_cannot_reach_a_worker_is_named():
    with pytest.raises(TypeError, match="Lottery cannot be sent to a worker"):
        toy_study(methods=Lottery(when=threading.Lock()), n_jobs=2)

    class Fragile(Lottery):
        def __setstate__(self, state):
            raise ImportError("no such driver")

    with pytest.raises(RuntimeError, match=r"(?s)could not start.*no such driver"):
        toy_study(methods=Fragile(), timeout=5)


def test_a_run_killed_again_and_again_leaves_no_worker_repeats_nothing_and_ends_like_an_unbroken_one():
    class Mine(Lottery):  # the same as the script's
        pass

    def started(since):
        return {(size, seed) for size, seed, _ in entries("diary")[since:]}

    hang = "hang in C" if sys.platform == "linux" else "hang"  # elsewhere a worker ends only once Python runs in it
    options = {"diary": "diary", "mischief": hang, "when": 3, "pause": 0.05}
    with script(f"methods=Mine(**{options}), n_runs=9, n_jobs=2"):
        wait_for(lambda: len(entries("diary")) == 4 and len(finished()) == 2)
        assert not workers_are_gone()
    wait_for(workers_are_gone, 10)

    Path("diary.calm").touch()
    done = finished()
    with script(f"methods=Mine(**{options}), n_runs=9"):
        wait_for(lambda: len(entries("diary")) >= 8)
    assert started(4).isdisjoint(done)
    assert len(started(4) - finished()) <= 1  # the one in flight

    done, count = finished(), len(entries("diary"))
    study = {"n_runs": 9, "stab_metrics": DengScore()}
    resumed = toy_study(methods=Mine(**options), store="run", random_state=None, **study)
    assert started(count) == finished() - done
    assert numbers(resumed) == numbers(
        toy_study(methods=Mine(), random_state=resumed.settings["random_state"], **study)
    )


@posix_only
def test_a_live_store_can_be_read_but_not_written_and_ctrl_c_ends_the_run():
    with script("methods=Mine(diary='diary', mischief='hang', when=3), n_jobs=2, n_runs=3") as process:
        wait_for(lambda: len(entries("diary")) == 4 and len(finished()) == 2)
        partial = load_data_handler("run")
        assert "Mine" in str(partial)
        with pytest.raises(OSError, match="Another run is writing"):
            toy_study(store="run")
        process.send_signal(signal.SIGINT)
        message = process.communicate(timeout=20)[1]
    assert "Repeat the same call" in message
    assert workers_are_gone()
    assert len(finished()) == 2


DEFAULT_STUDY = """
import os
from bandpick import Dataset, recommend
from bandpick.benchmarking.run._job import Job
from synthetic import spectra

def noted(*arguments, run=Job.run):
    with open("run", "a") as file:
        print(os.getpid(), file=file)
    return run(*arguments)

Job.run = noted
data = Dataset(*spectra(40, 20))
two = recommend(data, n_runs=10, random_state=0, n_jobs=2)
os.rename("run", "workers")
assert two.to_dict() == recommend(data, n_runs=10, random_state=0, verbose=False).to_dict()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only a copy of the script's process notes its tasks")
def test_a_default_study_has_the_same_two_workers_and_one_display_for_all_rounds_and_the_result_of_one_process():
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    ended = subprocess.run([sys.executable, "-c", DEFAULT_STUDY], env=environment, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 0, ended.stderr
    assert len(set(entries("workers")) - set(entries("run"))) == 2
    assert ended.stderr.count("A task is") == 1


@posix_only
def test_all_cores_means_only_as_many_workers_as_the_memory_holds(monkeypatch):
    sysconf = os.sysconf
    monkeypatch.setattr("bandpick.benchmarking.run._runners.effective_n_jobs", lambda n_jobs: 2)
    monkeypatch.setattr(
        os, "sysconf", lambda name: 10**9 // sysconf("SC_PAGE_SIZE") if "PHYS" in name else sysconf(name)
    )
    toy_study(methods=Lottery(diary="diary"), n_runs=1, n_jobs=-1)
    assert {pid for *_, pid in entries("diary")} == {os.getpid()}
