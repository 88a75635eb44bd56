"""Lists in a sentence."""

from collections.abc import Callable, Iterable
from typing import Any


def joined(
    things: Iterable[Any],
    most: int | None = None,
    words: Callable[[Any], str] = str,
    marks: tuple[str, str] = (", ", " and "),
) -> str:
    """The `words` for each thing. Those beyond the first `most` are only counted, unless that is a single one.

    Examples
    --------
    >>> joined("abc"), joined("abc", most=2), joined("abcd", most=2, words=repr)
    ('a, b and c', 'a, b and c', "'a', 'b' and 2 more")
    """
    things = list(things)
    if most is None or len(things) <= most + 1:
        texts = [*map(words, things)]
    else:
        texts = [*map(words, things[:most]), f"{len(things) - most:,} more"]
    between, before_last = marks
    return between.join([*texts[:-2], before_last.join(texts[-2:])])
