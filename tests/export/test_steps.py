"""Pipelines of every kind give the same results in scikit-learn, in NumPy, in the manual's evaluator and in C."""

import ctypes
import json
import subprocess
from functools import cache

import numpy as np
import pytest
from back_ends import compile_c, manual_evaluator
from sklearn.base import is_classifier
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import all_estimators
from synthetic import spectra

from bandpick import (
    EMSC,
    MSC,
    PLS,
    SNV,
    VIP,
    Absorbance,
    Baseline,
    BlendClassifier,
    BlendRegressor,
    Dataset,
    Detrend,
    ExportedModel,
    FilterBank,
    SavitzkyGolay,
    SquareRootTarget,
)
from bandpick.export import unexportable
from bandpick.export._scikit_learn import MODELS, TRANSFORMERS
from bandpick.models.derived import BandIndices, GapFiller
from bandpick.models.kernel import KernelClassifier, KernelRegressor
from bandpick.models.tuned import TunedForestClassifier, TunedForestRegressor, TunedLDA, TunedSVC, TunedSVR

X, Y = spectra(45, 16, bands=(4, 11))
NEW = np.vstack([spectra(20, 16, bands=(4, 11), seed=1)[0], 3 * X[:1], 0 * X[:1]])
AXIS = 900.0 + 2 * np.arange(16)
TARGETS = {
    "one": Y,
    "several": np.column_stack([np.sin(4 * Y), 1000 * X[:, 4]]),
    "two classes": Y > 1,
    "four classes": np.array(list("dbca"))[np.digitize(Y, np.quantile(Y, [0.25, 0.5, 0.75]))],
}
SERIES = {"series": [[3, 0, 1, 2], [4]], "times": [[1, 2, 5, 6.5], [1]]}


def pick(*columns):
    return SelectKBest(lambda X, y: np.isin(np.arange(X.shape[1]), columns), k=len(columns))


class Pick(SelectKBest):
    """A selector that lets gaps through."""

    def fit(self, X, y):
        return super().fit(np.nan_to_num(X), y)

    def transform(self, X):
        return X[:, self.get_support()]


def bands():
    return pick(1, 4, 8, 11)


# The target, whether the steps fold into one equation of the bands, and the steps.
CASES = {
    "scalers": ("several", True, [MaxAbsScaler(), bands(), make_pipeline(RobustScaler(), MinMaxScaler(), Ridge())]),
    "corrections": ("one", True, [MSC(), Detrend(), SavitzkyGolay(5, 2, 1), bands(), PLS(2)]),
    "filters": ("one", True, [FilterBank(4, AXIS[2:-2], AXIS), SavitzkyGolay(3, 2, 1), pick(2, 9), PLSRegression(2)]),
    "components": ("two classes", True, [StandardScaler(), PCA(4, whiten=True), pick(0, 2), LogisticRegression()]),
    "lda": ("four classes", True, [bands(), TunedLDA()]),
    "two_class_linear_svc": ("two classes", True, [bands(), StandardScaler(), SVC(kernel="linear")]),
    "scaler_first": ("one", False, [StandardScaler(with_mean=False), SNV(), bands(), PLS(2)]),
    "baseline": ("one", True, [Absorbance(), Baseline(), bands(), PLS(2)]),
    "blend": ("one", False, [BlendRegressor()]),
    "emsc_and_root": ("one", False, [EMSC(), bands(), SquareRootTarget(make_pipeline(StandardScaler(), Ridge()))]),
    "blend_classes": ("four classes", False, [BlendClassifier(["snv"])]),
    "late_snv": ("one", False, [bands(), SNV(), PLS(2)]),
    "svr": ("several", False, [bands(), TunedSVR()]),
    "svc": ("four classes", False, [SNV(), bands(), TunedSVC()]),
    "two_class_svc": ("two classes", False, [bands(), SVC(C=10)]),
    "linear_svc": ("four classes", False, [LinearDiscriminantAnalysis(), SVC(kernel="linear")]),
    "search": ("one", False, [bands(), GridSearchCV(make_pipeline(StandardScaler(), SVR()), {"svr__C": [1, 9]}, cv=2)]),
    "no_support_vectors": ("one", False, [bands(), SVR(epsilon=100)]),
    "kernel": ("several", False, [bands(), KernelRegressor()]),
    "kernel_classes": ("two classes", False, [bands(), KernelClassifier()]),
    "forest": ("several", False, [bands(), TunedForestRegressor(random_state=0)]),
    "forest_classes": ("four classes", False, [bands(), TunedForestClassifier("f1_macro", 0)]),
    "tied_forest": ("four classes", False, [RandomForestClassifier(2, random_state=0)]),
    "only_leaves": ("one", False, [bands(), ExtraTreesRegressor(2, min_samples_split=99)]),
    "ndi": ("one", False, [BandIndices([[4, 1], [11, 8], [0, 15]]), pick(0, 1), PLS(2)]),
    "ratio": ("one", False, [bands(), BandIndices([[1, 0], [3, 2]], "ratio"), StandardScaler(), Ridge()]),
    "gaps": ("one", False, [Pick(lambda X, y: -np.arange(16), k=6), GapFiller(**SERIES), PLS(2)]),
    "gaps_first": ("two classes", False, [GapFiller(**SERIES), pick(1, 11), SVC()]),
}


def with_gaps(values):
    return np.where(np.random.default_rng(0).random(values.shape) < 0.45, np.nan, values)


@cache
def case(name):
    """The fitted pipeline, the model after a round trip through JSON, and new rows."""
    target, _, steps = CASES[name]
    known, new = (with_gaps(X), with_gaps(NEW)) if "gaps" in name else (X, NEW)
    columns = {"feature_names": [f"date {i}" for i in range(16)]} if "gaps" in name else {"axis": AXIS}
    pipeline = make_pipeline(*steps).fit(known, TARGETS[target])
    document = ExportedModel.from_pipeline(
        pipeline, Dataset(known, TARGETS[target], **columns), allow_rows=True
    ).document
    return pipeline, ExportedModel.from_document(json.loads(json.dumps(document, allow_nan=False)), name), new


def exported(*steps, X=X, y=Y):
    return ExportedModel.from_pipeline(make_pipeline(*steps).fit(X, y), Dataset(X, y), allow_rows=True)


@pytest.mark.filterwarnings("ignore:.*far outside")
@pytest.mark.parametrize("name", CASES)
def test_the_model_predicts_what_the_pipeline_does(name):
    pipeline, model, new = case(name)
    if CASES[name][1]:
        take, equation = model.document["steps"][: None if model.classes is not None else -2][-2:]
        assert (take["step"], equation["step"], len(equation["coefficients"][0])) == (
            "take",
            "linear",
            len(model.bands),
        )
    new = new[~model.check(new)["gross"]]
    assert len(new) >= 18
    if model.classes is None:
        np.testing.assert_allclose(model.predict(new), pipeline.predict(new), rtol=1e-8, atol=1e-9)
    else:
        assert model.predict(new).tolist() == pipeline.predict(new).tolist()
    values = new[:8, model.document["channels"]]
    by_manual = [manual_evaluator()(model.document, row) for row in values]
    np.testing.assert_allclose(by_manual, model.predict_outputs(values)["prediction"], rtol=1e-8, atol=1e-8)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in MODELS if not name.endswith("CV")] + ["RidgeCV"])
def test_each_registered_model_is_translated(name):
    model = scikit_learn()[name]()
    model.set_params(**{key: 3 for key in ("n_estimators",) if key in model.get_params()})
    y = TARGETS["four classes" if is_classifier(model) else "several" if "MultiTask" in name else "one"]
    few = X[:, [1, 4, 11]]
    pipeline = make_pipeline(StandardScaler(), model).fit(few[:20], y[:20])
    predicted = ExportedModel.from_pipeline(pipeline, Dataset(few[:20], y[:20]), allow_rows=True).predict(few)
    assert predicted == pytest.approx(pipeline.predict(few))


@cache
def scikit_learn():
    return dict(all_estimators())


def test_each_registered_name_exists():
    assert set(MODELS | TRANSFORMERS) <= set(scikit_learn())


def test_trees_round_their_inputs_as_scikit_learn_does():
    known = (1 + 3 * np.arange(12) * 2.0**-23)[:, None]  # the thresholds fall between two float32 numbers
    new = (1 + np.arange(-8, 300) * 2.0**-26)[:, None]
    tree = DecisionTreeRegressor().fit(known, np.arange(12))
    model = ExportedModel.from_pipeline(tree, Dataset(known, np.arange(12)))
    assert tree.get_n_leaves() == 12 and model.predict(new).tolist() == tree.predict(new).tolist()


def test_many_rows_of_any_type_are_evaluated_in_blocks():
    pipeline, model, _ = case("tied_forest")
    values = np.asfortranarray(np.tile(NEW, (1000, 1)), dtype=np.float32)
    outputs, _, check = model._program.run(values, check=True)
    np.testing.assert_array_equal(outputs, pipeline.predict_proba(values))
    np.testing.assert_array_equal(check.outside, np.tile(model.check(NEW)["outside"], 1000))


def test_only_the_channels_that_matter_are_needed():
    assert case("ndi")[1].channels.tolist() == AXIS[[1, 4, 8, 11]].tolist()
    assert case("gaps_first")[1].document["channels"] == [0, 1, 2, 3, 11]  # the whole series of the column 1
    lasso = Lasso(0.1)
    model = exported(SavitzkyGolay(3), StandardScaler(), lasso)
    used = np.flatnonzero(lasso.coef_)
    assert 0 < len(used) < 5 and model.bands.tolist() == used.tolist()
    assert model.channels.tolist() == np.unique(used[:, None] + [-1, 0, 1]).tolist()


def test_what_cannot_be_exported_is_named_before_any_fit():
    class MySNV(SNV):
        pass

    class Lasso(Ridge):  # it only shares the name and the module
        __module__ = Ridge.__module__

    assert unexportable([Lasso()]) == ["Lasso"]
    search = GridSearchCV(Pipeline([("model", Ridge())]), [{"model": [SVR()], "model__kernel": ["rbf", "poly"]}])
    fine = [FilterBank(5), SNV(), VIP(3), "passthrough", None, TunedSVC(), make_pipeline(PCA(), SVC()), GapFiller()]
    refused = [make_pipeline(MinMaxScaler(clip=True), KNeighborsRegressor()), search, MySNV(), SVC(break_ties=True)]
    names = ["MinMaxScaler(clip=True)", "KNeighborsRegressor", "SVR(kernel='poly')", "MySNV", "SVC(break_ties=True)"]
    assert unexportable(fine + refused, allow_rows=True) == names


def test_an_export_that_differs_from_the_pipeline_is_refused():
    class Mistaken(LinearRegression):
        def _as_steps(self):
            return [{"step": "linear", "coefficients": self.coef_[None], "intercepts": [self.intercept_ + 1e-3]}]

    with pytest.raises(ValueError, match="do not give its predictions"):
        exported(Mistaken())


def test_a_pipeline_must_be_fitted_and_end_in_a_model():
    with pytest.raises(ValueError, match="not fitted"):
        ExportedModel.from_pipeline(make_pipeline(SNV(), PLS()), Dataset(X, Y))
    with pytest.raises(ValueError, match="SNV cannot be exported as the last step"):
        exported(SNV())


NAMES = ["*/ int x; /*", '"; exit(1); "', "a\\", "??/\nb", "Łódź 1 %s"]
SINGLE = ["corrections", "svr", "svc", "forest_classes", "ratio", "gaps"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """All models in one file, which also shows that their prefixes keep them apart."""
    folder = tmp_path_factory.mktemp("c")
    files = [case(name)[1].write_c(folder / f"{name}.c", name) for name in CASES]
    files += [case(name)[1].write_c(folder / f"{name}_f.c", f"{name}_f", "single") for name in SINGLE]
    named = Dataset(X[:, :5], np.resize(NAMES, 45), feature_names=NAMES, unit=NAMES[0], target_names=NAMES[1:2])
    files.append(ExportedModel.from_pipeline(TunedLDA().fit(named.X, named.y), named).write_c(folder / "names.c"))
    (folder / "all.c").write_text("".join(file.read_text(encoding="ascii") for file in files))
    compile_c("-shared", "-fPIC", "-o", folder / "all.so", folder / "all.c")
    return ctypes.CDLL(str(folder / "all.so"))


def run_c(library, prefix, inputs, n_outputs, real):
    inputs, outputs = np.ascontiguousarray(inputs, real), np.zeros((len(inputs), n_outputs), real)
    codes = [library[f"{prefix}_predict"](x.ctypes, y.ctypes) for x, y in zip(inputs, outputs, strict=True)]
    return outputs, codes


@pytest.mark.filterwarnings("ignore:.*far outside")
@pytest.mark.parametrize(("name", "real"), [(name, float) for name in CASES] + [(name, "f4") for name in SINGLE])
def test_c_gives_the_same_outputs_and_the_same_check(name, real, library):
    pipeline, model, new = case(name)
    prefix, tolerance = (name, 1e-9) if real is float else (f"{name}_f", 1e-3)
    inputs = new[:, model.document["channels"]]
    if model.filters is not None:
        inputs = FilterBank(model.filters["fwhm"], model.filters["centre"], AXIS).fit_transform(new)
    expected = model.predict_outputs(new)["prediction"]
    outputs, codes = run_c(library, prefix, inputs, expected.shape[1], real)
    np.testing.assert_allclose(outputs, expected, rtol=tolerance, atol=tolerance)
    assert codes == model.check(new)["outside"].tolist() and set(codes) == {0, 1}
    assert library[f"{prefix}_self_test"]() == 0
    if model.classes is not None:
        winners = [library[f"{prefix}_class"](row.ctypes) for row in outputs]
        usable = ~np.isnan(expected[:, 0])
        assert model.classes[winners][usable].tolist() == pipeline.predict(new)[usable].tolist()


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_c_gives_no_number_for_an_unusable_input(value, library):
    outputs, codes = run_c(library, "forest", [[1, value, 1, 1]], 2, float)
    assert np.isnan(outputs).all() and codes == [1]


def test_names_stay_inside_their_strings(library):
    for array, names in (("input", NAMES), ("output", sorted(NAMES))):
        assert [text.decode() for text in (ctypes.c_char_p * 5).in_dll(library, f"bandpick_{array}_names")] == names


def test_the_self_test_notices_a_changed_coefficient(tmp_path):
    model = case("corrections")[1]
    source = model.write_c(tmp_path / "model.c")
    coefficient = model.document["steps"][-3]["coefficients"][0][0]
    for value, code in ((coefficient, 0), (coefficient * 1.001, 1)):
        source.write_text(source.read_text().replace(repr(coefficient), repr(value)))
        compile_c("-O2", "-DBANDPICK_SELF_TEST", "-o", tmp_path / "test", source)
        assert subprocess.run(tmp_path / "test", capture_output=True).returncode == code


def test_single_precision_is_refused_where_rounding_matters(tmp_path):
    with pytest.raises(ValueError, match="not accurate enough.* an output changes by"):
        exported(bands(), PLS(3), X=X + 1e4).write_c(tmp_path / "model.c", precision="single")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("prefix", ["", "1a", "a b", "a\n", "é", "_a", None])
def test_a_prefix_must_be_a_plain_name(prefix, tmp_path):
    with pytest.raises(ValueError, match="prefix"):
        case("lda")[1].write_c(tmp_path / "model.c", prefix)
