import pytest
from sklearn.linear_model import Ridge, RidgeCV
from synthetic import spectra

from bandpick import PLS, PLSDA, KernelClassifier, KernelRegressor
from bandpick.models import SelfValidated, is_exportable, keeps_groups_whole, tuned

OURS = [PLS, PLSDA, KernelRegressor, KernelClassifier, *(getattr(tuned, name) for name in tuned.__all__)]


@pytest.mark.parametrize("kind", OURS)
def test_a_subclass_inherits_no_promise_that_it_may_break(kind):
    class Renamed(kind):
        __module__ = kind.__module__

    class Refitted(kind):
        def fit(self, X, y):
            return super().fit(X, y)

    assert [is_exportable(model()) for model in (kind, Renamed, Ridge)] == [True, False, False]
    assert [keeps_groups_whole(model()) for model in (kind, Renamed, Refitted, RidgeCV)] == [True, True, False, False]


def test_a_kernel_model_knows_its_held_out_results_once_it_is_fitted():
    X, y = spectra(30, 8, bands=(2, 5))
    assert not isinstance(KernelRegressor(), SelfValidated) and not isinstance(PLS().fit(X, y), SelfValidated)
    model = KernelRegressor().fit(X, y)
    assert isinstance(model, SelfValidated)
    assert model.held_out_losses_ == pytest.approx((y - model.held_out_predictions_) ** 2 / y.var())
