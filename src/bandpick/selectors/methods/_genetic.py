"""GA-PLS, the genetic algorithm of Leardi and Lupiáñez (1998) with the changes for spectra of Leardi (2000)."""

import numpy as np

from bandpick._arrays import Floats, Indices, Mask
from bandpick.models import check_count, check_number
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    AnyEstimator,
    Convertible,
    PointMethod,
    SearchResult,
    beats,
    best,
    built_in,
    by_ranking,
    ranked,
)

_INITIAL_GENES = 5  # columns in a first chromosome, on average
_BACKWARD_EVERY = 100  # evaluations


@built_in
class GeneticAlgorithm(AnyEstimator, Convertible, PointMethod):
    """Breed small subsets in many short runs, and keep the columns that the runs' winners hold most often.

    Short runs keep it from overfitting. Later runs favour the columns that won so far, and their neighbours.
    Without a size, it keeps as many columns as cross-validate best.

    Parameters
    ----------
    n_runs : int, default=100
        The number of runs.
    n_evaluations : int, default=200
        The chromosomes bred in each run, the first population included.
    population_size : int, default=30
        The number of chromosomes in the population.
    max_genes : int, default=30
        The most columns in a chromosome.
    mutation_rate : float or None, default=None
        The probability that a column is switched on or off. None means 0.01, or 2 / n_features if that is lower.

    Attributes
    ----------
    frequencies_ : ndarray of shape (n_features,)
        The number of runs whose winner holds each column.
    """

    n_runs: int = 100
    n_evaluations: int = 200
    population_size: int = 30
    max_genes: int = 30
    mutation_rate: float | None = None

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        n_runs = check_count("n_runs", self.n_runs)
        wins, history = np.zeros(scorer.n_columns, np.intp), []
        for done in self._progress(range(n_runs)):
            winner, rmse = self._run(scorer, starting_chances(wins, done / n_runs), rng)
            wins += winner
            history.append({"n_columns": winner.sum(), "rmse": rmse})
        result = by_ranking(scorer, smoothed(wins) / n_runs, size, frequencies_=wins)
        result.history = history
        return result

    def _run(self, scorer: EngineScorer, chances: Floats, rng: np.random.Generator) -> tuple[Mask, float]:
        capacity, n_columns = check_count("population_size", self.population_size, 2), scorer.n_columns
        rate = min(0.01, 2 / n_columns) if self.mutation_rate is None else self.mutation_rate
        rate = check_number("mutation_rate", rate, 0, 1, low_allowed=True)
        population = _Population(scorer, capacity, check_count("max_genes", self.max_genes))

        population.offer(rng.random((capacity, n_columns)) < chances)
        if not len(population.genes):  # all were empty or too large
            population.offer(scorer.all_columns[None] == rng.integers(n_columns))
        n_evaluations = check_count("n_evaluations", self.n_evaluations)
        for bred in range(capacity + 2, n_evaluations + 1, 2):
            mother, father = population.parents(rng)
            crossed = (mother ^ father) & (rng.random(n_columns) < 0.5)  # uniform crossover
            population.offer(np.array([mother ^ crossed, father ^ crossed]) ^ (rng.random((2, n_columns)) < rate))
            if bred % _BACKWARD_EVERY < 2 and bred + 2 <= n_evaluations:
                population.prune_best()
        population.prune_best()
        return population.genes[0], float(population.rmse[0])


def smoothed(wins: Indices) -> Floats:
    """A moving average of three columns: in a spectrum, a good column's neighbours are good too."""
    return np.convolve(np.pad(wins, 1, mode="edge"), np.full(3, 1 / 3), mode="valid")


def starting_chances(wins: Indices, progress: float) -> Floats:
    """Each column's probability of being in an initial chromosome. It starts equal, and increasingly follows wins."""
    by_wins = smoothed(wins) / (smoothed(wins).sum() or 1)
    return min(_INITIAL_GENES, len(wins) / 2) * ((1 - progress) / len(wins) + progress * by_wins)


def survivors(rmse: Floats, sizes: Indices, capacity: int) -> Indices:
    """The best chromosomes, the best first. One that beats all others of its size or smaller is always kept."""
    order = ranked(-rmse)
    fewest_so_far = np.minimum.accumulate(sizes[order])
    protected = np.append(True, fewest_so_far[1:] < fewest_so_far[:-1])
    return order[np.sort(np.argsort(~protected, kind="stable")[:capacity])]


class _Population:
    """Distinct chromosomes, the best first."""

    def __init__(self, scorer: EngineScorer, capacity: int, max_genes: int) -> None:
        self._scorer, self._capacity, self._max_genes = scorer, capacity, max_genes
        self._variance, self._seen = scorer.Y.var(axis=0).mean(), set[bytes]()
        self.genes, self.rmse = np.empty((0, scorer.n_columns), dtype=bool), np.empty(0)

    def admits(self, chromosome: Mask) -> bool:
        return 0 < int(np.count_nonzero(chromosome)) <= self._max_genes and chromosome.tobytes() not in self._seen

    def offer(self, chromosomes: Mask) -> None:
        """Score the new ones, and let them take the places of worse ones."""
        fresh = {chromosome.tobytes(): chromosome for chromosome in chromosomes if self.admits(chromosome)}
        if fresh:
            self._seen.update(fresh)
            genes = np.vstack([self.genes, *fresh.values()])
            rmse = np.append(self.rmse, self._scorer.rmse_of_members(genes[len(self.genes) :]))
            kept = survivors(rmse, np.count_nonzero(genes, axis=1), self._capacity)
            self.genes, self.rmse = genes[kept], rmse[kept]

    def parents(self, rng: np.random.Generator) -> Mask:
        """Two chromosomes, drawn in proportion to the variance that they explain in cross-validation."""
        fitness = np.maximum(1 - self.rmse**2 / self._variance, 1e-6)
        # The two largest of these keys are a weighted draw without replacement; a lone chromosome mates with itself.
        return self.genes[np.argsort(-fitness / rng.exponential(size=len(fitness)))[[0, min(1, len(fitness) - 1)]]]

    def prune_best(self) -> None:
        """Backward elimination on the best chromosome, for as long as it helps."""
        chromosome, rmse = self.genes[0].copy(), self.rmse[0]
        while (columns := np.flatnonzero(chromosome)).size > 1:
            merit = self._scorer.judge(columns, columns[:, None], remove=True).merit
            if beats(-rmse, merit.max()):
                break
            chromosome[columns[best(merit)]], rmse = False, -merit.max()
        self.offer(chromosome[None])
