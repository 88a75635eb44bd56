"""The subset of a given size with the least residual sum of squares, by branch and bound (Furnival and Wilson 1974).

A node of the search has chosen some columns, and holds the residuals of the targets and of the remaining candidate
columns after regression on them. No subset of the candidates can fit better than all of them together, which gives
the bound. The last two columns of a subset need no branching, since one formula gives the error of all pairs.
"""

from collections.abc import Iterator
from math import comb
from typing import NamedTuple

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.models import first_minimum

_NEGLIGIBLE = 1e-18  # a sum of squares this small, relative to its initial value, is rounding error
_TIED = 1e-9
_FORMULA_ERROR = 1e-13  # bounds the rounding in the formula for pairs, before its division
_ROWS_OF_PAIRS, _PAIRS_CHECKED = 64, 2000  # per batch
_PROBES = 40
# Rough costs in seconds. They decide which searches are refused, and never change a result.
_PER_NODE, _PER_PAIR, _PER_OPERATION = 2e-4, 1.5e-8, 7e-11


class _Node(NamedTuple):
    chosen: list[int]
    offered: Indices
    columns: Floats  # (offered, rows): the residuals of the offered columns
    targets: Floats  # (targets, rows)
    outside: float  # the targets' sum of squares in the rows that were dropped, where all offered columns are 0


class SubsetSearch:
    """One search for `size` columns of `X`. It starts from a subset that no single swap improves."""

    def __init__(self, X: Floats, Y: Floats, size: int) -> None:
        X, Y = X - X.mean(axis=0), Y - Y.mean(axis=0)
        self._size, self._total = size, float(np.sum(Y**2))
        root = _Node([], np.arange(X.shape[1]), (X / np.linalg.norm(X, axis=0)).T, Y.T / np.sqrt(self._total), 0.0)
        self._root = _triangular(root, root.offered) if len(X) > X.shape[1] else root
        self.seconds = 0.0  # the estimated cost of the nodes visited so far
        node = self._root
        while len(node.chosen) < size:
            node = _with_column(node, int(first_minimum(_errors_with_each(node))))
        self.subset, self._error = self._after_swaps(node.chosen)

    @property
    def squared_error(self) -> float:
        """The residual sum of squares of `subset`, which rounding cannot bring to 0."""
        return self._error * self._total

    def estimate(self, enough: float) -> float:
        """The seconds that `run` will take, from random paths through the tree (Knuth 1975); or more than `enough`."""
        rng, seconds = np.random.default_rng(0), 0.0
        for _ in range(_PROBES if self._is_open() else 0):
            node, weight, of_path = self._root, 1.0, self._cost(self._root)
            while self._size - len(node.chosen) > 2:
                node, places = self._branches(node)
                if not len(places):
                    break
                # A branch is drawn by its number of subsets, relative to the largest so that nothing overflows.
                left = self._size - len(node.chosen) - 1
                chances = np.array([comb(place, left) / comb(places[0], left) for place in places])
                drawn = rng.choice(len(places), p=chances / chances.sum())
                node, weight = _branch(node, places[drawn]), min(1e100, weight * chances.sum() / chances[drawn])
                of_path += weight * self._cost(node)
            if of_path > _PROBES * enough:
                return of_path
            seconds += of_path / _PROBES
        return seconds

    def run(self) -> Iterator[None]:
        """Search, pausing after each node. At the end, `subset` is the optimum."""
        yield from self._visit(self._root)
        self.subset, self._error = self._after_swaps(self.subset)  # of tied columns, this takes the earliest

    def _is_open(self) -> bool:
        """Whether a better subset may exist: the swaps settle a single column, and nothing beats an exact fit."""
        return self._size > 1 and self._error > _NEGLIGIBLE

    def _visit(self, node: _Node) -> Iterator[None]:
        if not self._is_open():
            return
        self.seconds += self._cost(node)
        yield
        if self._size - len(node.chosen) == 2:
            self._try_pairs(node)
            return
        node, places = self._branches(node)
        for place in places:
            if _bounds(node)[place] < self._error * (1 - _TIED):  # the best error may have fallen meanwhile
                yield from self._visit(_branch(node, place))

    def _branches(self, node: _Node) -> tuple[_Node, list[int]]:
        """The node with its most useful columns last, and the places of those that may be chosen next.

        A branch offers only the columns before its own. So most branches lack the useful ones, and their bound is high.
        """
        node = _triangular(node, np.argsort(-_errors_with_each(node), kind="stable"))
        places = np.flatnonzero(_bounds(node) < self._error * (1 - _TIED))
        return node, places[places >= self._size - len(node.chosen) - 1][::-1].tolist()

    def _try_pairs(self, node: _Node) -> None:
        """Pairs that the formula cannot rule out, given its rounding error, are fitted properly."""
        units = _unit_rows(node.columns)
        along, left = units @ node.targets.T, float(np.sum(node.targets**2))
        gains = np.einsum("ij,ij->i", along, along) + _FORMULA_ERROR * left
        for start in range(0, len(units), _ROWS_OF_PAIRS):
            rows, before = slice(start, start + _ROWS_OF_PAIRS), slice(start + _ROWS_OF_PAIRS)
            needed = node.outside + left - self._error * (1 - _TIED)
            # A pair with correlation r gains (a² + b² - 2 r a b) / (1 - r²). This compares that with `needed`.
            r = units[rows] @ units[before].T
            margin = (needed * r - (2 * along[rows]) @ along[before].T) * r + gains[before]
            first, second = np.nonzero(margin >= needed - gains[rows, None])
            pairs = np.column_stack([first + start, second])[first + start > second]
            for checked in range(0, len(pairs), _PAIRS_CHECKED):
                self._check_pairs(node, units, pairs[checked : checked + _PAIRS_CHECKED])

    def _check_pairs(self, node: _Node, units: Floats, pairs: Indices) -> None:
        first, second = units[pairs[:, 0]], node.columns[pairs[:, 1]]
        for _ in range(2):  # once leaves too much of a collinear first column
            second -= np.einsum("ij,ij->i", first, second)[:, None] * first
        second, errors = _unit_rows(second), np.full(len(pairs), node.outside)
        for target in node.targets:
            residuals = target - (first @ target)[:, None] * first - (second @ target)[:, None] * second
            errors += np.einsum("ij,ij->i", residuals, residuals)
        if errors.min() < self._error * (1 - _TIED):
            self.subset = [*node.chosen, *node.offered[pairs[errors.argmin()]].tolist()]
            self._error = max(float(errors.min()), _NEGLIGIBLE)

    def _after_swaps(self, subset: list[int]) -> tuple[list[int], float]:
        """Replace each member by the column that fits best with the others, until a round changes nothing."""
        seen: set[frozenset[int]] = set()
        while frozenset(subset) not in seen:
            seen.add(frozenset(subset))
            subset, error = _swap_each(self._root, subset)
        return sorted(subset), error

    def _cost(self, node: _Node) -> float:
        n_offered, n_rows = node.columns.shape
        if self._size - len(node.chosen) == 2:
            return _PER_NODE + n_offered**2 / 2 * (_PER_PAIR + 2 * (n_rows + len(node.targets)) * _PER_OPERATION)
        return 2 * _PER_NODE + 8 * n_rows * n_offered * min(n_rows, n_offered) * _PER_OPERATION


def _swap_each(node: _Node, members: list[int]) -> tuple[list[int], float]:
    """One round of swaps. Halving the members lets those of one half share the fit to the other half."""
    if len(members) == 1:
        errors = _errors_with_each(node)
        place = first_minimum(errors)
        return [int(node.offered[place])], float(errors[place])
    first, second = members[: len(members) // 2], members[len(members) // 2 :]
    first, _ = _swap_each(_with_columns(node, second), first)
    second, error = _swap_each(_with_columns(node, first), second)
    return first + second, error


def _with_columns(node: _Node, columns: list[int]) -> _Node:
    for column in columns:
        node = _with_column(node, int(np.argmax(node.offered == column)))
    return node


def _with_column(node: _Node, place: int) -> _Node:
    """The node after the column at `place` is chosen."""
    unit, others = _unit_rows(node.columns[place, None]), np.arange(len(node.offered)) != place
    columns, targets = (values - (values @ unit.T) * unit for values in (node.columns[others], node.targets))
    return _Node([*node.chosen, int(node.offered[place])], node.offered[others], columns, targets, node.outside)


def _triangular(node: _Node, order: Indices) -> _Node:
    """The node with its columns in `order`, and its rows rotated so that the first j columns lie in the first j."""
    rotated = np.transpose(np.linalg.qr(np.vstack([node.columns[order], node.targets]).T, mode="r"))
    return _Node(node.chosen, node.offered[order], rotated[: len(order)], rotated[len(order) :], node.outside)


def _bounds(node: _Node) -> Floats:
    """For each place of a triangular node, the error of all columns up to it together."""
    squares = np.zeros(max(node.columns.shape) + 1)
    squares[: node.targets.shape[1]] = np.sum(node.targets**2, axis=0)
    return node.outside + np.cumsum(squares[::-1])[::-1][1 : len(node.offered) + 1]


def _branch(node: _Node, place: int) -> _Node:
    """The child of a triangular node that chooses the column at `place`, and offers those before it."""
    end = place + 1
    outside = node.outside + float(np.sum(node.targets[:, end:] ** 2))
    cut = _Node(node.chosen, node.offered[:end], node.columns[:end, :end], node.targets[:, :end], outside)
    return _with_column(cut, place)


def _errors_with_each(node: _Node) -> Floats:
    """The error after choosing each offered column."""
    units, errors = _unit_rows(node.columns), np.full(len(node.offered), node.outside)
    for target in node.targets:
        residuals = target - (units @ target)[:, None] * units
        errors += np.einsum("ij,ij->i", residuals, residuals)
    return np.maximum(errors, _NEGLIGIBLE)


def _unit_rows(columns: Floats) -> Floats:
    """Rows of length 1, or zeros for a column of which only rounding is left."""
    squares = np.einsum("ij,ij->i", columns, columns)
    return columns / np.sqrt(np.where(squares > _NEGLIGIBLE, squares, np.inf))[:, None]
