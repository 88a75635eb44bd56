import io
import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from synthetic import spectra

from bandpick import PLSDA, VIP, __version__, load_data_handler
from bandpick.cli import _demo
from bandpick.cli._main import main

QUICK = "--target fat --sizes 4 --methods vip --runs 5 --model pls --reference same --max-error 1"


def bandpick(command, code=0):
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def table():
    X, y = spectra(30, 40, bands=(10, 28))
    others = {
        "id": ["=1+1", *(f"s{n}" for n in range(1, 30))],
        "fat": y,
        "kind": 1 + (y > 1),
        "batch": np.arange(30) // 2,
    }
    return pd.concat([pd.DataFrame(others), pd.DataFrame(X, columns=range(900, 980, 2))], axis=1)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    table().to_csv(folder / "milk.csv", index=False)
    result = bandpick(f"run '{folder / 'milk.csv'}' {QUICK} --out '{folder / 'milk'}' --json")
    return folder, json.loads(result.stdout)


@pytest.fixture
def verdict(finished, tmp_path, monkeypatch):
    """Work in a folder with milk.csv and its finished study."""
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return finished[1]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def fits(monkeypatch):
    """The calls of VIP.fit so far. Set `stop_at` to press Ctrl-C during one."""

    class Fits:
        count, stop_at = 0, None

    original = VIP.fit

    def fit(self, X, y, mask=None, groups=None):
        Fits.count += 1
        if Fits.count == Fits.stop_at:
            raise KeyboardInterrupt
        return original(self, X, y, mask=mask, groups=groups)

    monkeypatch.setattr(VIP, "fit", fit)
    return Fits


def test_help_has_examples_and_loads_nothing_heavy():
    script = "import sys; from bandpick.cli._main import main; main(['run', '--help'], standalone_mode=False)"
    script += "; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pandas", "sklearn", "matplotlib", "numba"} & set(loaded)
    assert __version__ in bandpick("--version").stdout
    for name in main.commands:
        assert f"bandpick {name}" in bandpick(f"{name} --help").stdout.partition("Examples:")[2]


def test_run_finds_the_planted_bands_and_writes_its_files(verdict):
    assert {920, 956} <= set(verdict["bands"])
    assert set(contents("milk")) == {"report.html", "bands.csv", "model.json", "results.bandpick", "study.json"}
    assert pd.read_csv("milk/bands.csv")["band"].tolist() == verdict["bands"]


def test_predict_takes_full_spectra_or_only_the_channels_needed(verdict):
    full = bandpick("predict milk/model.json milk.csv").stdout
    predicted = pd.read_csv(io.StringIO(full))
    assert (list(predicted.columns), predicted["id"][0]) == (["id", "fat", "low", "high", "outside"], "'=1+1")
    assert np.corrcoef(predicted["fat"], table()["fat"])[0, 1] > 0.95

    channels = [int(channel) for channel in verdict["channels"]]
    table()[["id", *channels[::-1]]].to_csv("few.csv", index=False)
    bandpick("predict milk few.csv --out few-predicted.csv")
    assert Path("few-predicted.csv").read_text() == full
    first = json.loads(bandpick("predict milk few.csv --json").stdout)[0]
    assert (first["id"], first["fat"]) == ("=1+1", pytest.approx(predicted["fat"][0]))

    table().drop(columns=channels[0]).to_csv("short.csv", index=False)
    assert str(channels[0]) in bandpick("predict milk short.csv", 1).stderr


def test_classes_groups_and_named_features_go_from_run_to_predict(verdict):
    table().rename(columns=lambda name: name if isinstance(name, str) else f"b{name // 2 - 449}").to_csv(
        "named.csv", index=False
    )
    bandpick(
        "run named.csv --target kind --classes --group batch --features 'b*' --sizes 4 --methods exchange "
        "--runs 5 --model pls --reference same --margin 0.5 --validation given --out kind"
    )
    result = bandpick("predict kind named.csv")
    named, bands = pd.read_csv("named.csv"), pd.read_csv("kind/bands.csv")["band"]
    expected = PLSDA().fit(named[bands], named["kind"], named["batch"]).predict(named[bands])
    assert pd.read_csv(io.StringIO(result.stdout))["kind"].tolist() == expected.tolist()
    assert "recommends these bands" in result.stderr


def test_the_options_reach_the_study(verdict):
    options = "--preprocess snv,d1:5 --fwhm 6 --noise 0.001 --margin 0.2 --seed 3 --axis-range 910:970 --unit nm"
    result = bandpick(f"run milk.csv {QUICK} {options} --out sensor --json --quiet")
    answer = json.loads(result.stdout)
    settings = answer["settings"]
    assert [settings[name] for name in ("fwhm", "noise", "margin", "random_state", "n_runs")] == [6, 0.001, 0.2, 3, 5]
    assert (len(settings["preprocessing"]), answer["unit"], result.stderr) == (2, "nm", "")
    assert min(answer["channels"]) >= 910 and max(answer["channels"]) <= 970


def test_report_repeats_the_verdict_without_fitting(verdict, fits):
    Path("milk/report.html").unlink()
    assert verdict["headline"].split()[:5] == bandpick("report milk").stdout.split()[:5]
    assert json.loads(bandpick("report milk/results.bandpick --out a.html --json").stdout)["error"] == verdict["error"]
    assert Path("a.html").read_bytes() == Path("milk/report.html").read_bytes()
    assert fits.count == 0


def test_ctrl_c_says_how_to_resume_and_the_same_command_does(verdict, fits):
    fits.stop_at = 4
    assert "Repeat the same command to resume" in bandpick(f"run milk.csv {QUICK} --out again", 130).stderr
    assert "did not finish" in bandpick("report again", 1).stderr
    assert (load_data_handler("again/results.bandpick").to_frame()["status"] == "done").sum() == 3
    assert "another study" in bandpick(f"run milk.csv {QUICK} --seed 1 --out again", 1).stderr
    resumed = bandpick(f"run milk.csv {QUICK} --out again --json")
    assert "Resuming" in resumed.stderr
    assert json.loads(resumed.stdout)["candidates"] == verdict["candidates"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("--seed 1", "it has --seed 0, not 1"),
        ("--sizes 3", "it has --sizes 4, not 3"),
        ("--exclude s2", "it has --exclude"),
        ("--group batch", "its data differ"),
        ("--overwrite --preprocess typo", "typo"),
    ],
)
def test_another_study_is_left_as_it_is(verdict, change, message):
    before = contents("milk")
    assert message in bandpick(f"run milk.csv {QUICK} --out milk {change}", 1).stderr
    assert contents("milk") == before


def test_a_study_is_extended_aloud_or_replaced_on_request(verdict):
    assert "Continuing" in bandpick(f"run milk.csv {QUICK} --out milk --sizes 2,4").stderr
    Path("milk/study.json").unlink()
    assert "unknown study" in bandpick(f"run milk.csv {QUICK} --out milk", 1).stderr
    bandpick(f"run milk.csv {QUICK} --out milk --sizes 3 --overwrite")
    assert len(pd.read_csv("milk/bands.csv")) == 3


def test_the_record_of_a_study_has_a_version(verdict):
    stored = json.loads(Path("milk/study.json").read_text())
    assert (stored["version"], stored["target"], stored["settings"]["sizes"]) == (2, ["fat"], [4])
    Path("milk/study.json").write_text(json.dumps(stored | {"version": 3}))
    assert "newer bandpick" in bandpick(f"run milk.csv {QUICK} --out milk", 1).stderr


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("run milk.csv --target fta --out a", 1, "no column 'fta' for --target"),
        ("run milk.csv --target fat --out a --sizes 5,x", 2, "--sizes"),
        ("run milk.csv --target fat --out a --methods car", 2, "--methods"),
        ("run milk.csv --target fat --out a --axis-range 900-950", 2, "LOW:HIGH"),
        ("run milk.csv --target fat --out a --jobs 0", 2, "--jobs"),
        ("run milk.csv --target fat --out a --margin 10", 1, "not a percentage"),
        ("run milk.csv --target fat --out a --timeout 5 --scheduler unused", 2, "cannot enforce --timeout"),
        ("run milk.csv --target fat --out milk.csv/a", 1, "milk.csv"),
        ("run nothing.csv --target fat --out a", 2, "does not exist"),
        ("inspect milk.csv --header 0 --table b", 1, "no --table 'b'"),
        ("inspect milk.csv --targets-from nothing.csv", 1, "nothing.csv"),
        ("predict milk.csv milk.csv", 1, "not a bandpick model"),
        ("predict milk milk.csv --out milk.csv", 1, "milk.csv exists"),
        ("report milk.csv", 1, "milk.csv"),
        ("report milk --out milk/results.bandpick", 2, ".html"),
    ],
)
def test_mistakes_get_a_message_and_an_exit_code(verdict, command, code, message):
    result = bandpick(command, code)
    assert message in result.stderr
    assert result.stdout == ""


def test_inspect_shows_how_a_file_was_read(verdict):
    frame = table()
    frame.loc[3, "fat"], frame.iloc[5, 4:] = np.nan, frame.iloc[1, 4:]
    frame.to_csv("a.csv", index=False, sep=";", decimal=",")
    shown = " ".join(bandpick("inspect a.csv --target FAT").stdout.split())
    for fact in (
        "decimal comma",
        "30 samples x 40 features",
        "900 to 978, in steps of 2",
        "rows 2, 6",
        "1 missing",
    ):
        assert fact in shown
    frame.loc[7, 904] = np.nan
    frame.to_csv("a.csv", index=False)
    facts = json.loads(bandpick("inspect a.csv --json --group batch").stdout)
    assert (facts["n_missing"], facts["first_missing"]) == (1, "a.csv, row 9, column 7 ('904') has no value")
    assert {column["name"]: column["role"] for column in facts["other_columns"]} == {
        "id": "id",
        "fat": None,
        "kind": None,
        "batch": "group",
    }


def test_a_scheduler_does_the_work_and_gives_the_same_answer(verdict):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        result = bandpick(f"run milk.csv {QUICK} --out far --json --scheduler {cluster.scheduler_address}")
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) > 0
    assert json.loads(result.stdout)["candidates"] == verdict["candidates"]


def test_a_scheduler_that_does_not_answer_is_named(verdict):
    dask = pytest.importorskip("dask")
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert f"--scheduler {address}" in bandpick(f"run milk.csv {QUICK} --out far --scheduler {address}", 1).stderr


def test_the_manual_runs_as_typed_from_the_demo_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")
    blocks = re.findall(r"(<!-- not run:[^\n]*-->\s*)?^```sh\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    first, *others = [line for skipped, block in blocks if not skipped for line in block.splitlines()]
    assert first == "bandpick demo"
    monkeypatch.setattr(_demo, "DEMO_SETTINGS", _demo.DEMO_SETTINGS | {"sizes": [5], "n_runs": 5, "model": ["pls"]})
    shown = " ".join(bandpick("demo").output.split())
    assert all(name in shown for name in ("215 samples", "full spectrum", "report.html"))
    assert len(list(Path("bandpick-demo/plots").glob("*.png"))) == 5
    for line in others:
        bandpick(line.removeprefix("bandpick "))


def test_beer_goes_from_its_owners_file_to_predictions(real_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(real_data / "files" / "Beer.csv", "Beer.csv")
    bandpick("run Beer.csv --target extract --out beer --methods vip --runs 5")
    predicted = pd.read_csv(io.StringIO(bandpick("predict beer/model.json Beer.csv").stdout))["Extract"]
    assert np.corrcoef(predicted, pd.read_csv("Beer.csv", sep=";", decimal=",").iloc[:, 0])[0, 1] > 0.95
