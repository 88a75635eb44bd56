import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from back_ends import manual_evaluator
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from synthetic import spectra

from bandpick import MSC, PLS, PLSDA, SNV, Dataset, Detrend, ExportedModel, FilterBank, SavitzkyGolay, load_model

HERE = Path(__file__).parent
X, Y = spectra(30, 40, bands=(10, 28))
AXIS = 2000 - 2.5 * np.arange(40)
CHOSEN = [1, 10, 28]
TARGETS = {
    "one": Y,
    "several": np.column_stack([Y, 1000 * X[:, 10]]),
    "text": np.array(["low", "=mid", "höch"])[np.digitize(Y, [0.8, 1.2])],
    "boolean": Y > 1,
}
STEPS = {
    "raw": lambda: [],
    "snv": lambda: [SNV()],
    "msc, detrend": lambda: [MSC(), Detrend()],
    "smooth, derivative": lambda: [SavitzkyGolay(3, 1), SavitzkyGolay(np.int64(5), 2, 2)],
    "filters": lambda: [FilterBank(4, axis=AXIS)],
    "filters, derivative": lambda: [FilterBank(4, AXIS[3:-3] - 1, AXIS), SavitzkyGolay(3, 2, 1)],
}


def fitted(steps=(), y=Y, **labels):
    dataset = Dataset(X, y, **(labels or {"axis": AXIS, "unit": "nm"}))
    selector = SelectKBest(lambda X, y: np.isin(np.arange(X.shape[1]), CHOSEN), k=3)
    pipeline = make_pipeline(*steps, selector, PLSDA(2) if dataset.classes else PLS(2)).fit(X, dataset.y)
    return pipeline, ExportedModel.from_pipeline(pipeline, dataset)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("steps", STEPS)
def test_the_file_the_model_and_the_pipeline_agree(steps, target, tmp_path):
    pipeline, model = fitted(STEPS[steps](), TARGETS[target])
    document = json.loads(model.save(tmp_path / "model.json").read_text())
    model = load_model(tmp_path / "model.json")
    new = spectra(4, 40, bands=(10, 28), seed=1)[0]
    measured = new[:, document["channels"]]
    outputs = np.array([manual_evaluator()(document, row) for row in measured])
    for predicted in (model.predict(new), model.predict(measured), pipeline.predict(new)):
        if document["classes"]:
            assert predicted.tolist() == [document["classes"][i] for i in outputs.argmax(axis=1)]
        else:
            np.testing.assert_allclose(predicted, outputs.squeeze(), rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("steps", "columns"),
    [
        ([], CHOSEN),
        ([SavitzkyGolay(5, 2, 1)], np.r_[0:5, 8:13, 26:31]),
        ([SavitzkyGolay(3), SavitzkyGolay(3)], np.r_[0:4, 8:13, 26:31]),
        ([SNV(), SavitzkyGolay(5)], np.arange(40)),
        ([FilterBank(3, axis=AXIS)], np.r_[0:4, 8:13, 26:31]),
    ],
)
def test_the_model_names_the_raw_channels_it_needs(steps, columns):
    model = fitted(steps)[1]
    np.testing.assert_array_equal(model.channels, AXIS[columns])
    np.testing.assert_array_equal(model.bands, AXIS[CHOSEN])


def test_channels_are_matched_by_position_in_any_order():
    pipeline, model = fitted()
    frame = pd.DataFrame(X.copy(), columns=[f"{position + 0.01}" for position in AXIS]).iloc[:, ::-1]
    frame.iloc[:, 0] = np.nan
    tables = [frame.assign(id="a"), Dataset(X[:, 28::-1], None, axis=AXIS[28::-1])]
    for predicted in [*map(model.predict, tables), model.predict(X[:, [28, 1, 10]], axis=AXIS[[28, 1, 10]])]:
        np.testing.assert_allclose(predicted, pipeline.predict(X))


def test_an_axis_that_counts_from_zero_is_not_taken_for_no_labels():
    model = fitted(axis=np.arange(40)[::-1])[1]
    np.testing.assert_allclose(model.predict(X[:, ::-1], axis=range(40)), model.predict(X))


def test_named_features_are_matched_by_name():
    names = [f"ndvi_{i}" for i in range(40)]
    pipeline, model = fitted(feature_names=names)
    frame = pd.DataFrame(X, columns=names).iloc[:, ::-1]
    assert model.bands.tolist() == ["ndvi_1", "ndvi_10", "ndvi_28"]
    np.testing.assert_allclose(model.predict(Dataset(frame, None)), pipeline.predict(X))
    with pytest.raises(ValueError, match="needs: ndvi_10"):
        model.predict(frame.drop(columns="ndvi_10"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (Dataset(X[:, :20], None, axis=AXIS[:20]), "lack 1 of the 3 channels that the model needs: 1930"),
        (Dataset(X, None, axis=AXIS + 1), "lack 3 of the 3"),
        (pd.DataFrame(X[:, [1, 1, 10, 28]], columns=AXIS[[1, 1, 10, 28]]), "Several columns match the channel 1997.5"),
        (X[:, :20], "all its 40 channels, or only the 3"),
        (X[0], "one row per sample"),
        ([[1, np.nan, 1]], "Row 0 .* nan at 1975"),
    ],
)
def test_data_that_do_not_fit_are_refused(data, message):
    with pytest.raises(ValueError, match=message):
        fitted()[1].predict(data)


def test_another_unit_gets_a_warning():
    with pytest.warns(UserWarning, match="in nm, but the data's is in cm-1"):
        fitted()[1].predict(Dataset(X, None, axis=AXIS, unit="cm-1"))


def test_a_real_device_predicts_from_its_readings():
    pipeline, model = fitted(STEPS["filters, derivative"]())
    readings = FilterBank(model.filters["fwhm"], model.filters["centre"], AXIS).fit_transform(X)
    assert readings.shape == (30, 9)
    np.testing.assert_allclose(model.predict_readings(readings), pipeline.predict(X))
    reversed_frame = pd.DataFrame(readings, columns=model.filters["centre"]).iloc[:, ::-1]
    for predict in (model.predict, model.predict_readings):
        np.testing.assert_allclose(predict(reversed_frame), pipeline.predict(X))
    with pytest.raises(ValueError, match="9 filters, not 8"):
        model.predict_readings(readings[:, 1:])


def test_the_codes_and_colours_of_a_label_raster_are_kept(tmp_path):
    legend = {True: {"code": np.uint8(9), "colour": (1, 2, 3)}, False: {"code": 4, "colour": None}}
    model = load_model(fitted(y=TARGETS["boolean"], legend=legend)[1].save(tmp_path / "model.json"))
    assert model.legend == {True: {"code": 9, "colour": [1, 2, 3]}, False: {"code": 4, "colour": None}}


def test_the_frame_has_ids_and_target_names():
    model = fitted(y=TARGETS["several"], target_names=["fat", "id"])[1]
    frame = model.predict_frame(Dataset(X[:2], None, ids=["a", "b"]))
    assert list(frame) == ["id", "fat", "id", "outside"]
    assert frame.to_numpy().tolist() == [
        [name, *row, False] for name, row in zip("ab", model.predict(X[:2]), strict=True)
    ]


def test_a_foreign_step_is_named():
    with pytest.raises(ValueError, match="Normalizer cannot be exported"):
        fitted([Normalizer()])


def test_version_1_still_loads():
    model = load_model(HERE / "model_v1.json")
    # The filters read 2, 3 and 4, the derivative is 1, and 10 x 1 + 0.5 is 10.5.
    assert model.predict([[1, 3, 3, 5]], axis=[900, 910, 920, 930]) == pytest.approx([10.5])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 4', "format 4.*Upgrade"),
        ("bandpick-model", "other", "not a bandpick model"),
        ('"tests"', "", "not valid JSON"),
        ('"equation"', '"formula"', "damaged"),
        ('"savitzky_golay"', '"os.system"', "damaged"),
        ("[[10]]", "[[11]]", "does not reproduce"),
        ("[[10]]", "[[NaN]]", "not a finite number"),
        ('["fat"]', '["fat", "water"]', "damaged"),
    ],
)
def test_a_bad_file_is_refused(old, new, message, tmp_path):
    (tmp_path / "model.json").write_text((HERE / "model_v1.json").read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "model.json")
