"""What the server accepts and refuses, without a browser."""

import html
import io
import json
import os
import re
import shlex
import socket
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from rasters import write_raster
from synthetic import spectra

import bandpick.app
from bandpick.cli._main import main

pytest.importorskip("flask")

OWN = {"Origin": "http://localhost"}
TABLE = "id,fat,900,910,920\n" + "".join(f"s{n},{n + 0.5},0.{n}1,0.{n}3,0.{n * n}7\n" for n in range(1, 13))


@pytest.fixture
def client(tmp_path):
    return bandpick.app.create_app(tmp_path / "studies", main).test_client()


def upload(client, files, folder=""):
    parts = [(io.BytesIO(text.encode() if isinstance(text, str) else text), name) for name, text in files.items()]
    return client.post("/uploads", data={"files": parts, "folder": folder}, headers=OWN)


def opened(client, files, **options):
    return client.get("/new", query_string={"file": upload(client, files).json["upload"], **options}).text


def plotted(page):
    return json.loads(re.search(r'id="plot">(.*?)</script>', page)[1])


@pytest.mark.parametrize(
    ("method", "headers"),
    [
        ("GET", {"Host": "rebound.example", "Sec-Fetch-Site": "same-origin"}),
        ("GET", {"Host": "localhost.rebound.example"}),
        ("POST", {"Host": "rebound.example", "Origin": "http://rebound.example"}),
        ("GET", {"Sec-Fetch-Site": "cross-site"}),
        ("GET", {"Sec-Fetch-Site": "same-site"}),
        ("GET", {"Origin": "http://other.example", "Connection": "Upgrade", "Upgrade": "websocket"}),
        ("POST", {"Origin": "http://localhost:81"}),
        ("POST", {"Origin": "null"}),
        ("POST", {}),
    ],
)
def test_only_its_own_pages_are_answered(client, tmp_path, method, headers):
    path = "/" if method == "GET" else "/demo"
    response = client.open(path, method=method, headers=headers)
    assert response.status_code == 403
    assert str(tmp_path) not in response.text
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert client.open(path, method=method, headers=OWN).status_code == 200


def test_the_names_of_uploads_stay_inside_the_folder(client, tmp_path):
    upload(client, {"../../../up.csv": "1", "..": "2", "Probe ä 1.0": "3"}, folder="../..")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.parents[2] for path in files} == {tmp_path / "studies" / "uploads"}
    assert sorted(path.name for path in files) == [".._.._.._up.csv", "Probe ä 1.0", "_"]


@pytest.mark.parametrize("option", ["file", "targets_from", "test_file", "sensor"])
def test_no_option_reaches_a_file_that_was_not_uploaded(client, tmp_path, monkeypatch, option):
    (tmp_path / "private.csv").write_text(TABLE)
    monkeypatch.chdir(tmp_path)
    own = upload(client, {"own.csv": TABLE}).json["upload"]
    for path in (tmp_path / "private.csv", "private.csv", f"{own.split('/')[0]}/../../../private.csv"):
        answer = client.post("/new", data={"file": own, "target": "fat", option: str(path)}, headers=OWN)
        assert re.search("dropped on the app|no longer has its copy", answer.json["error"])


def test_an_upload_beyond_the_limit_or_with_twin_names_leaves_nothing(client, tmp_path):
    assert "Two of the files are named" in upload(client, {"a:.csv": "1", "a?.csv": "2"}).json["error"]
    client.application.config["MAX_CONTENT_LENGTH"] = 1000
    assert "at most 500 MB" in upload(client, {"large.csv": "1" * 2000}).json["error"]
    assert [path.name for path in (tmp_path / "studies" / "uploads").iterdir()] == [".scratch"]


@pytest.mark.parametrize(
    ("text", "answer", "shape"),
    [
        ("fat;900;910\n1,250;2,125;3,500\n2,250;2,375;3,750\n", "A comma", None),
        ("0.31,0.52,0.47,0.11\n0.35,0.58,0.41,0.12\n0.33,0.51,0.44,0.19\n", "A sample: there is no header", (3, 4)),
        ("x,a,b,c\n" + "".join(f"{900 + 2 * n},0.{n}1,0.{n}5,0.{n}9\n" for n in range(12)), "The axis", (3, 12)),
    ],
)
def test_an_answer_settles_an_ambiguous_file(client, text, answer, shape):
    changes = re.search(rf"data-set='([^']*)'>{answer}", opened(client, {"a.csv": text}))[1]
    assert np.shape(plotted(opened(client, {"a.csv": text}, **json.loads(changes)))["lines"]) == (shape or (2, 2))


def test_a_folder_of_spectra_finds_its_lab_values(client):
    files = {f"s{n}.csv": "nm,value\n" + "".join(f"{900 + at},0.{n}{at}\n" for at in range(20)) for n in (1, 2, 3)}
    plot = plotted(opened(client, files | {"lab.csv": "id,water\ns3,7.5\ns1,2.5\ns2,4.5\n"}))
    assert [(line[0], value) for line, value in zip(plot["lines"], plot["values"], strict=True)] == [
        (0.1, 2.5),
        (0.2, 4.5),
        (0.3, 7.5),
    ]


def test_a_time_series_is_drawn_band_by_band_and_asks_what_to_select(client):
    names = [f"{band}_t{step}" for step in (1, 2, 3) for band in ("red", "nir")]
    table = pd.DataFrame(np.arange(6) + np.arange(12)[:, None] / 100, columns=names).assign(crop=["oat", "rye"] * 6)
    page = opened(client, {"fields.csv": table.to_csv(index=False)}, target="crop")
    assert plotted(page)["lines"][0] == [0, 2, 4, None, 1, 3, 5]
    assert "The fewest dates" in page


def test_a_scene_is_sent_to_the_command_line(client, tmp_path):
    scene = write_raster(tmp_path / "scene.tif", np.ones((3, 4, 4), dtype="float32"))
    assert "stay with the command line" in opened(client, {"scene.tif": scene.read_bytes()})


def test_the_page_does_not_grow_with_the_number_of_spectra(client):
    X, y = spectra(20_000, 10, bands=(3, 6))
    table = pd.DataFrame(X, columns=range(900, 910)).assign(fat=y).round(4)
    page = opened(client, {"many.csv": table.to_csv(index=False)}, target="fat")
    assert "20,000 spectra" in page
    assert len(page) < 60_000
    assert (min(plotted(page)["values"]), max(plotted(page)["values"])) == (table["fat"].min(), table["fat"].max())


def test_the_command_line_continues_a_study_and_the_app_follows(client, tmp_path):
    def command():
        words = re.search(r'id="command">(.*?)</code>', client.get(address).text)[1]
        return shlex.split(html.unescape(re.sub("</?span>", "", words)))[1:]

    X, y = spectra(30, 12, bands=(3, 8))
    table = pd.DataFrame(X, columns=range(900, 912)).assign(kind=np.where(y > 1, "high", "low"))
    form = {"file": upload(client, {"a.csv": table.to_csv(index=False)}).json["upload"], "target": "kind"}
    form |= {"margin%": "7", "sizes": "2", "methods": "vip", "model": "pls", "n_runs": "5", "reference": "same"}
    address = client.post("/new", data=form, headers=OWN).json["go"]
    client.post(f"{address}stop", headers=OWN)
    assert " --margin 0.07 " in shlex.join(command())

    result = CliRunner().invoke(main, [*command(), "--sizes", "2,3", "--margin", "0.5", "--progress"])
    progress = [json.loads(line) for line in result.stderr.splitlines() if line.startswith("{")]
    assert [one["done"] for one in progress] == sorted(one["done"] for one in progress)
    assert progress[-2] == {"stage": "splits", "done": 40, "total": 40, "seconds_left": 0}  # (2 x 3 + 2) x 5 splits
    assert progress[-1]["stage"] == "models"
    assert " --margin 0.5 --sizes 2,3 " in shlex.join(command())
    assert [one["size"] for one in plotted(client.get(address).text)["candidates"]] == [2, 3]

    seen = {"file": form["file"]}
    page = client.get(f"{address}use/", query_string=seen).text
    assert len(re.findall(r"<td>(high|low)</td><td>\d+\.\d%</td>", page)) == 30
    assert "fitted or adapted on 30 of these 30 spectra" in page
    assert "fitted or adapted on" in client.post(f"{address}use/adapt", data=seen, headers=OWN).json["error"]

    (tmp_path / "studies" / "a-kind" / "app.json").write_text('{"version": 2}')
    assert "from a newer bandpick" in client.get("/").text


def test_only_old_uploads_that_no_study_uses_are_removed(client, tmp_path):
    used, unused, recent = (upload(client, {"a.csv": TABLE}).json["upload"] for _ in range(3))
    uploads = tmp_path / "studies" / "uploads"
    for reference in (used, unused):
        os.utime((uploads / reference).parent, (0, 0))
    (tmp_path / "studies" / "a").mkdir()
    (tmp_path / "studies" / "a" / "app.json").write_text(json.dumps({"version": 1, "options": {"file": [used]}}))
    client.application.extensions["workspace"].tidy()
    assert [(uploads / reference).exists() for reference in (used, unused, recent)] == [True, False, True]


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["app", "--folder", tmp_path, "--port", taken.getsockname()[1]])
    assert "Choose another --port" in result.stderr


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "waitress", None)
    monkeypatch.delitem(sys.modules, "bandpick.app._server", raising=False)
    monkeypatch.delitem(vars(bandpick.app), "serve", raising=False)
    result = CliRunner().invoke(main, ["app"])
    assert result.stderr == 'Error: The app needs waitress. Run: pip install "bandpick[app]"\n'


def test_standards_are_added_one_file_at_a_time_and_reach_the_command(client, monkeypatch):
    file, first, second = (upload(client, {name: TABLE}).json["upload"] for name in ("a.csv", "b.csv", "c.csv"))
    page = client.get("/new", query_string={"file": file, "standards": first, "standards+": second}).text
    assert re.findall('name="standards" value="(.*?)"', page) == [first, second]
    started = []
    monkeypatch.setattr("bandpick.app._studies.Run", started.append)
    asked = {"file": file, "target": "fat"}
    assert "takes 2 files" in client.post("/new", data=asked | {"standards": first}, headers=OWN).json["error"]
    assert "go" in client.post("/new", data=asked | {"standards": [first, second]}, headers=OWN).json
    assert re.search(r"--standards \S+b\.csv \S+c\.csv", " ".join(started[0]))
