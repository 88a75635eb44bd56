"""A real scheduler and two real workers, started here on the loopback interface."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from joblib import parallel_config
from toy_selectors import Lottery, entries, numbers, toy_study, wait_for

from bandpick import CARS, DengScore, load_data_handler, load_tecator, recommend

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "DASK_TEMPORARY_DIRECTORY": str(folder),
        "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0",  # so that one death is enough to blame the bystanders
    }
    address = folder / "scheduler.json"
    shared = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        address,
    ]
    commands = [["scheduler", "--port", "0"], ["worker", "--nthreads", "1", "--nworkers", "2"]]
    with (folder / "log").open("w") as log:
        started = [
            psutil.Popen([sys.executable, "-m", "dask", *command, *shared], env=environment, stderr=log, cwd=folder)
            for command in commands
        ]
    try:
        with distributed.Client(scheduler_file=str(address), timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield client
    finally:
        for process in [member for parent in started for member in (parent, *parent.children(recursive=True))]:
            process.kill()
        for parent in started:
            parent.wait()


def on_dask(client, **study):
    with parallel_config(backend="dask", client=client):
        return toy_study(**study)


def test_the_cluster_gives_the_numbers_of_one_process_and_gets_the_job_once(client, tmp_path):
    arrivals = tmp_path / "arrivals"

    class Traveller(Lottery):
        def __deepcopy__(self, memo):
            return type(self)(**self.get_params())

        def __setstate__(self, state):
            vars(self).update(state)
            with arrivals.open("a") as file:
                file.write(f"{os.getpid()}\n")

    study = {"methods": [CARS(n_cars_runs=2), Traveller()], "n_runs": 4, "stab_metrics": DengScore()}
    on_dask(client, store=tmp_path / "run", **study)
    workers = client.run(os.getpid).values()
    assert sorted(entries(arrivals)) == sorted((pid,) for pid in workers)
    assert numbers(load_data_handler(tmp_path / "run")) == numbers(toy_study(**study))
    left = client.run(lambda dask_worker: [name for name in dask_worker.plugins if "bandpick" in name])
    assert list(left.values()) == [[], []]


def test_a_timeout_is_refused(client):
    with pytest.raises(ValueError, match="cannot enforce timeout"):
        on_dask(client, timeout=5)


def test_an_automatic_study_of_real_spectra_survives_the_loss_of_a_worker(client, tmp_path):
    meat, store = load_tecator().take(slice(0, 60)), tmp_path / "study.bandpick"
    study = {"sizes": 5, "n_runs": 5, "random_state": 0, "verbose": False}

    def on_the_cluster():
        with parallel_config(backend="dask", client=client):
            return recommend(meat, store=store, **study)

    def has_begun():
        with suppress(FileNotFoundError, ValueError):
            return (load_data_handler(store).to_frame(baselines=True)["status"] == "done").any()

    client.wait_for_workers(2, timeout=90)
    victim = next(iter(client.run(os.getpid).values()))
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(on_the_cluster)
        wait_for(has_begun)
        psutil.Process(victim).kill()
        assert not running.done()
        assert running.result().to_dict() == recommend(meat, **study).to_dict()


def test_a_task_that_keeps_killing_workers_is_the_only_one_to_fail(client):
    with pytest.warns(UserWarning, match="1 failure.*WorkerDied"):
        result = on_dask(client, methods=Lottery(mischief="exit", when=2), n_runs=1)
    assert result.to_frame()["status"].tolist() == ["failed", "done"]
    assert result.get_baseline_data().equals(toy_study(n_runs=1).get_baseline_data())
