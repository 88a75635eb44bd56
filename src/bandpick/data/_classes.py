"""Decide whether a target holds classes, and give each class one spelling."""

import re
import warnings
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data._cell_text import NumberFormat
from bandpick.data._labels import folded, words_in
from bandpick.data._messages import AmbiguousFile, listed

_FEW_CODES = 20
_CLASS_NAME = re.compile(
    r"(.* )?(\w*(class|classe|classes|klasse|type|label|code)|c?id|category|variety|cultivar|species|crop|kind|group"
    r"|origin|state|status|land ?(cover|use)|lulc|lc|cdl)( (no|nr|number))?|(class|type|kind) of .*"
)
_QUANTITY_NAME = re.compile(r"\b(counts?|richness|abundance|number|num|n|total|percent|pct|age)\b|%|\w[(\[ ]+\w+/\w+")
_INESSENTIAL = re.compile(r"(?<!\d)[\s_]|[\s_](?!\d)|[.,;:](?!\d)|(?<=[^\W\d])-(?=\w)")
_GENOTYPE = re.compile(r"(([a-z])\2)+")  # AA, Aa and aa differ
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


def are_class_codes(name: str, values: Floats, column: str) -> bool:
    """Whole numbers are classes if their name says so, or if they are 0 and 1 and repeat.

    If a few of them repeat and the name says nothing, the user must decide. `column` describes them in that message.
    """
    known = values[np.isfinite(values)]
    codes, words = np.unique(known), re.sub(r"[\d ]+$", "", words_in(name))
    if (codes % 1).any() or len(codes) < 2:
        return False
    if _CLASS_NAME.fullmatch(words) or (codes.tolist() == [0, 1] and len(known) > 3):
        return True
    if names_an_amount(name) or len(codes) > min(_FEW_CODES, len(known) / 2):
        return False
    raise AmbiguousFile(
        f"{column} holds only {len(codes)} different whole numbers, from {codes[0]:g} to {codes[-1]:g}. Say whether "
        "they are classes or a quantity: set `classes` to True or False (--classes or --no-classes).",
        f"{name!r} holds only {len(codes)} different whole numbers, from {codes[0]:g} to {codes[-1]:g}. What are they?",
        "classes",
        {True: "Codes of classes", False: "A quantity"},
    )


def names_an_amount(name: str) -> bool:
    """Return whether the name is that of a count, or has a unit."""
    return _QUANTITY_NAME.search(words_in(name)) is not None


def in_one_spelling(labels: Any) -> tuple[Any, list[str]]:
    """Give labels that differ only in letter case, spacing or punctuation their most common spelling, and say so.

    Signs such as those of A+ and A-, and the point of 1.5, do tell classes apart.
    """
    usual: dict[str, str] = {}
    changes = {}
    for label, _ in Counter(label for label in labels if isinstance(label, str)).most_common():
        essence = _INESSENTIAL.sub("", folded(label))
        first = usual.setdefault(label if not essence or _GENOTYPE.fullmatch(essence) else essence, label)
        if first != label:
            changes[label] = first
    if not changes:
        return labels, []
    merged = np.array([label if pd.isna(label) else changes.get(label, label) for label in labels], dtype=object)
    return merged, [f"The class labels {listed(changes)} were read as {listed(changes.values())}."]
