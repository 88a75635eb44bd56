"""Check that a target of text really holds classes, and that each is spelled one way."""

import re
import warnings
from collections import Counter

import numpy as np
import pandas as pd

from bandpick.data._cell_text import NumberFormat
from bandpick.data._labels import folded
from bandpick.data._messages import listed

_INESSENTIAL = re.compile(r"""(?<!\d)[\s_.,;:/]|[\s_.,;:/](?!\d)|[!?*'"`()]|(?<=[^\W\d])-(?=\w)""")
_LIMIT = re.compile(r"[<>≤≥]|(n\.?d\.?|b?lo[dq]|bdl|traces?)$", re.IGNORECASE)
_AMOUNT = re.compile(r"[<>~$€£]?\s*-?\d+([.,]\d+\s*\S{0,6}|\s*%)")


def check_is_no_quantity(known: list[str], number_format: NumberFormat, column: str) -> None:
    """A column that is mostly text may still be a quantity, whose other cells say "<LOD" or the like."""
    if 2 * sum(_AMOUNT.fullmatch(text) is not None for text in known) > len(known):
        raise ValueError(
            f"{column} holds numbers with text, such as {known[0]!r}. "
            "Leave only the numbers, or set `classes` if they are class labels."
        )
    values = np.array([number_format.value_of(text) for text in known])
    numbers, words = values[np.isfinite(values)], Counter(np.array(known, dtype=object)[np.isinf(values)].tolist())
    are_measured = (numbers % 1).any() or len(set(numbers)) > max(len(words), len(numbers) / 2)
    if len(numbers) and words and (are_measured or any(_LIMIT.match(word) for word in words)):
        raise ValueError(
            f"{column} holds {len(numbers)} numbers, such as {numbers[0]:g}, and {words.total()} texts, such as "
            f"{words.most_common(1)[0][0]!r}. Replace each text, such as a result below the limit of detection, "
            "by a number or an empty cell, or set `classes` if all are class labels."
        )
    if len(numbers) and len(words) == 1:
        warnings.warn(
            f"{column} holds numbers and the text {next(iter(words))!r}, and was read as classes. If that text "
            "stands for a result below a limit, replace it by a number. Otherwise set `classes`.",
            stacklevel=2,
        )


def warn_of_alike_classes(labels: list[str]) -> None:
    """Signs such as those of A+ and A-, and the point of 1.5, do tell classes apart."""
    spellings = pd.Series(sorted(set(labels)), dtype=object)
    essentials = spellings.map(lambda label: _INESSENTIAL.sub("", folded(label)) or label)
    if (alike := spellings[essentials.duplicated(keep=False)]).size:
        warnings.warn(
            f"The classes {listed(alike)} differ only in letter case, spacing or punctuation. "
            "If they are one class, spell it one way.",
            stacklevel=2,
        )
