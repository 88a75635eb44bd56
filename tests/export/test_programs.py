"""Programs that branch, take parameters and have several outputs."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
from back_ends import compiled, in_c, manual_evaluator
from rasters import write_raster

from bandpick import ExportedModel, load_model
from bandpick.export.steps import KINDS, Step

HERE = Path(__file__).parent
BLEND = json.loads((HERE / "model_v3.json").read_text())
ROWS = np.array([[1.0, 2, 3, 8], [2, 4, 2, 8], [0, 2, 4, 12]])  # at 900, 910, 920 and 940 nm
# The slopes at 910 nm are 1, 0 and 2, so `first` is 11, 1 and 21. The ratios `second` are 4, 2 and 6. The prediction is
# first / 4 + 3 second / 4 + 0.5, and the interval reaches 1 + second / 2 to either side. 10.25 is beyond the range.
RESULTS = np.array([[6.25, 3.25, 9.25, 11], [2.25, 0.25, 4.25, 1], [10.25, 6.25, 14.25, 21]])
OUTSIDE = [0, 0, 1]


def in_numpy(model, rows, **parameters):
    return np.hstack(list(model.predict_outputs(rows, parameters=parameters).values()))


def test_a_blend_with_an_interval_and_a_bias_in_numpy(tmp_path):
    model = load_model(load_model(HERE / "model_v3.json").save(tmp_path / "copy.json"))
    assert model.document == BLEND and list(model.predict_outputs(ROWS)) == ["prediction", "interval", "first"]
    assert model.predict(ROWS) == pytest.approx(RESULTS[:, 0]) and model.check(ROWS)["outside"].tolist() == OUTSIDE
    np.testing.assert_allclose(in_numpy(model, ROWS), RESULTS)
    np.testing.assert_allclose(in_numpy(model, ROWS, bias=[-2.5]), RESULTS - [3, 3, 3, 0])
    np.testing.assert_allclose([manual_evaluator()(BLEND, row) for row in ROWS], RESULTS)
    for parameters, message in (({"gain": [1]}, "no parameter 'gain'"), ({"bias": [1, 2]}, "bias has the shape")):
        with pytest.raises(ValueError, match=message):
            in_numpy(model, ROWS, **parameters)


@pytest.mark.parametrize(("precision", "real"), [("double", "f8"), ("single", "f4")])
def test_the_same_in_c(precision, real, tmp_path):
    library, rows = compiled([load_model(HERE / "model_v3.json")], tmp_path, precision), ROWS.astype(real)
    zeroed = np.array([-2.5, 0, 0], real)
    for (results, codes), expected, outside in [
        (in_c(library.m0_predict, rows, 2), RESULTS[:, :2] * [1, 0], OUTSIDE),  # it writes the prediction alone
        (in_c(library.m0_evaluate, rows, 4, None), RESULTS, OUTSIDE),
        (in_c(library.m0_evaluate, rows, 4, zeroed.ctypes), RESULTS - [3, 3, 3, 0], [0, 1, 0]),
    ]:
        np.testing.assert_allclose(results, expected, atol=1e-5)
        assert codes == outside
    assert library.m0_self_test() == 0 and "#define M0_RESULT_FIRST 3\n" in (tmp_path / "m0.c").read_text()


def mapped(document, folder):
    model, scene = ExportedModel.from_document(document), write_raster(folder / "s.tif", ROWS.T.reshape(4, 1, 3))
    written = model.predict_raster(scene, folder / "map.tif", axis=model.channels, check=True, verbose=False)
    with rasterio.open(written) as file:
        return file.descriptions, file.read()[:, 0].T


def test_a_map_holds_the_prediction_and_the_check(tmp_path):
    names, pixels = mapped(BLEND, tmp_path)
    assert names == ("fat", "outside")
    np.testing.assert_allclose(pixels, np.column_stack([RESULTS[:, 0], OUTSIDE]))


class Positive(Step):
    kind, c_code = "positive", "for (long i = 0; i < $n_inputs; i++) out[i] = in[i] > 0 ? in[i] : 0;"

    def apply(self, Z):
        return np.maximum(Z, 0)


def test_a_new_kind_of_step_serves_classes_in_every_back_end(tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "positive", Positive)
    scores = {"step": "linear", "coefficients": [[0, 0, 0.25, 0, 0], [0, 0, 0, 0, 0]], "intercepts": [-0.625, 0]}
    document = BLEND | {
        "classes": ["wet", "dry"],
        "steps": [
            {"inputs": ["spectrum"], "output": "prediction", **scores},
            {"inputs": ["prediction"], "output": "sure", "step": "positive"},
        ],
        "outputs": ["prediction", "sure"],
        "range": BLEND["range"] | {"outputs": None},
        "tests": BLEND["tests"] | {"outputs": [[0.125, 0, 0.125, 0], [-0.125, 0, 0, 0]]},
    }
    model, expected = (
        ExportedModel.from_document(document),
        [[0.125, 0, 0.125, 0], [-0.125, 0, 0, 0], [0.375, 0, 0.375, 0]],
    )
    assert model.predict(ROWS).tolist() == ["wet", "dry", "wet"] and in_numpy(model, ROWS).tolist() == expected
    assert in_c(compiled([model], tmp_path).m0_evaluate, ROWS, 4, None)[0].tolist() == expected
    names, pixels = mapped(document, tmp_path)
    assert names == ("fat", "outside")
    assert pixels.tolist() == [[1, 0], [2, 0], [1, 0]]


def random_program(rng):
    """Sparse steps that read any earlier vectors, so that many values are never needed."""
    widths, steps = {"spectrum": 5, "bias": 1, "unused": 2}, []
    for output in [*"abcdefg", "prediction"]:
        inputs = rng.choice(list(widths), rng.integers(1, 4)).tolist()
        n, widths[output] = sum(widths[name] for name in inputs), int(rng.integers(1, 5))
        matrix = rng.normal(size=(widths[output], n)) * (rng.random((widths[output], n)) < 0.4)
        kinds = [
            {"step": "linear", "coefficients": matrix.tolist(), "intercepts": rng.normal(size=len(matrix)).tolist()},
            {"step": "take", "columns": rng.integers(n, size=len(matrix)).tolist()},
            {"step": "scale", "means": rng.normal(size=n).tolist(), "factors": rng.normal(size=n).tolist()},
        ]
        steps.append({"inputs": inputs, "output": output, **kinds[rng.integers(3)]})
        widths[output] = n if steps[-1]["step"] == "scale" else len(matrix)
    outputs = ["prediction", *rng.choice(list(widths)[:-1], 2, replace=False).tolist()]
    return BLEND | {"targets": None, "channels": [0, 1, 2, 3, 4], "steps": steps, "outputs": outputs, "range": None}


@pytest.mark.filterwarnings("ignore:.*holds no range")
def test_random_programs_give_what_the_manuals_evaluator_does(tmp_path):
    rng, models = np.random.default_rng(0), []
    rows = rng.normal(size=(3, 5))
    for document in (random_program(rng) for _ in range(25)):
        expected = np.array([manual_evaluator()(document, row) for row in rows])
        tests = {"inputs": rows.tolist(), "outputs": expected.tolist()}
        models.append(ExportedModel.from_document(document | {"tests": tests}))
        np.testing.assert_allclose(in_numpy(models[-1], rows), expected, atol=1e-10)
    library = compiled(models, tmp_path)
    for number, model in enumerate(models):
        expected = model.document["tests"]["outputs"]
        found = in_c(library[f"m{number}_evaluate"], rows, len(expected[0]), None)[0]
        np.testing.assert_allclose(found, expected, atol=1e-10)


def snv(output, *inputs):
    return {"inputs": list(inputs), "output": output, "step": "snv"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"steps": [snv("prediction", "later"), snv("later", "spectrum")]}, "no earlier step gives 'later'"),
        ({"steps": [snv("bias", "spectrum")]}, "'bias' must be a new name"),
        ({"parameters": {"a */": [1]}}, "must be a new name"),
        ({"outputs": ["first"]}, "must start with 'prediction'"),
        ({"outputs": ["prediction", "low"]}, "no earlier step gives 'low'"),
        ({"channels": [0, 1, 2]}, "not listed as needed"),
        ({"steps": [snv("v0", "spectrum"), *(snv(f"v{n + 1}", f"v{n}", f"v{n}") for n in range(40))]}, "to 1,000,000"),
    ],
)
def test_a_faulty_program_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        ExportedModel.from_document(BLEND | changes)


@pytest.mark.parametrize(
    ("version", "rows", "outputs", "bands"),
    [
        (1, [[1, 3, 3, 5]], [[10.5]], [915]),
        (2, [[1, np.nan, 3, 6], [1, 2, 3, 2]], [[0, 2], [2, 0]], ["red_1", "red_2", "red_3", "nir_2"]),
    ],
)
def test_an_older_file_is_saved_in_todays_format(version, rows, outputs, bands, tmp_path):
    """The outputs are worked out by hand in the tests that these files still load."""
    model = load_model(load_model(HERE / f"model_v{version}.json").save(tmp_path / "model.json"))
    assert model.document["version"] == 3 and model.bands.tolist() == bands
    np.testing.assert_allclose(in_numpy(model, rows), outputs)
    np.testing.assert_allclose([manual_evaluator()(model.document, row) for row in rows], outputs)
