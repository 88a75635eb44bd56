"""How the words and the report name things and round numbers, so that both do it alike."""

from collections.abc import Iterable

from bandpick._wording import joined
from bandpick.data import label_text
from bandpick.export import HOLDS_FOR
from bandpick.recipes import FULL_SPECTRUM, RANDOM_BANDS
from bandpick.selectable import IndexPairs
from bandpick.verdict import Assessment

_MOST_NAMED = 8


def kept(study: Assessment) -> str:
    """What the best candidate keeps, such as "5 bands"."""
    return study.selectable.counted(study.n_bands)


def reference(study: Assessment) -> str:
    """What the candidates are compared with."""
    return study.selectable.whole(tuned=study.settings["reference"] == "tuned")


def holds_for(study: Assessment) -> str:
    """What the validation stands for, such as "new batches"."""
    return "the other batch" if study.dataset.design.n_batches == 2 else HOLDS_FOR[study.validated_on]


def required(study: Assessment, margin: bool = True, verb: str = "is") -> str:
    """The requirement as a statement, such as "the RMSE is at most 1.2"."""
    parts, limit = [], study.requirement.max_error
    if isinstance(limit, dict):
        parts.append(f"at most {joined([f'{_limit(study, one)} for {target}' for target, one in limit.items()])}")
    elif limit is not None:
        parts.append(f"at most {_limit(study, limit)}")
    if margin and study.requirement.margin is not None:
        parts.append(f"at most {amount(study, study.requirement.margin)} above that of {reference(study)}")
    return f"the {study.criterion.name} {verb} {', and '.join(parts)}"


def _limit(study: Assessment, limit: float) -> str:
    return f"{100 * limit:g}%" if study.dataset.classes else in_unit(study, f"{limit:g}", relative=False)


def in_unit(study: Assessment, number: str, relative: bool | None = None) -> str:
    """A figure with the target's unit, unless it is a rate or is `relative` to several targets' spread."""
    is_plain = study.dataset.classes or (study.dataset.n_targets > 1 if relative is None else relative)
    return number if is_plain or not study.settings["target_unit"] else f"{number} {study.settings['target_unit']}"


def percent(chance: float) -> str:
    """A probability with its article, such as "an 80%". It never claims certainty."""
    number = round(100 * chance)
    if not 1 <= number <= 99:
        return "more than a 99%" if number else "less than a 1%"
    return f"{'an' if str(number)[0] == '8' or number in (11, 18) else 'a'} {number}%"


def baseline(study: Assessment, method: str) -> str:
    """A baseline's name in the terms of this study, such as "all dates" for the full spectrum."""
    if method == FULL_SPECTRUM:
        return reference(study).removeprefix("the ")
    return f"random {study.selectable.noun(2)}" if method == RANDOM_BANDS and not study.indices else method


def index_formulas(study: Assessment) -> list[str]:
    """The formula of each index. A band goes by its name if it has one, and else as R with its position."""
    assert isinstance(study.selectable, IndexPairs)
    names = {
        row["band"]: row.get("name", row["band"] if isinstance(row["band"], str) else f"R{label_text(row['band'])}")
        for row in study.findings.bands
    }
    return [study.selectable.formula(*(names[band] for band in pair)) for pair in study.indices or []]


def capital(text: str) -> str:
    """With a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def unit(study: Assessment) -> str:
    """The unit of the bands, after a space; nothing if they have none."""
    return study.selectable.unit(study.dataset.columns)


def some_of(texts: Iterable[str]) -> str:
    """Such as "a, b and c". A long list is cut short."""
    return joined(texts, _MOST_NAMED)


def samples(study: Assessment) -> str:
    """Such as "215 samples", or "215 rows in 193 groups"."""
    design = study.dataset.design
    if design.groups is None:
        return f"{design.n_rows:,} samples"
    return f"{design.n_rows:,} rows in {design.n_samples:,} groups"


def figure(study: Assessment, error: float) -> str:
    """An error, rounded for reading."""
    return study.criterion.error_text(error)


def amount(study: Assessment, change: float, sign: str = "") -> str:
    """A cost or a margin, with its unit."""
    return study.criterion.cost_text(change, sign)


def change(study: Assessment, cost: float) -> str:
    """A cost with its sign, for a table or an interval. For classes it is in percentage points."""
    return f"{100 * cost:+z.{0 if abs(cost) >= 0.9995 else 1}f}" + "%" * (not study.dataset.classes)


def like_error(study: Assessment, value: float, error: float, sign: str = "") -> str:
    """A value in the unit of the target, such as a bias, with as many decimals as `error` is shown with."""
    shown = figure(study, error)
    if "e" in shown:
        return f"{value:{sign}.4g}"
    decimals = len(shown.partition(".")[2])
    return f"{value:{sign if round(value, decimals) else ''}z.{decimals}f}"
