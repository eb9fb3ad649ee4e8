"""A Gaussian process on a molecule's descriptors and fingerprint (Rasmussen and Williams, 2006).

The covariance is a weighted sum of a wide and a narrow Gaussian kernel and a linear one, all on the standardised
descriptors, and of the fingerprints' Tanimoto similarity. The weights and the noise maximise the marginal likelihood.
Classes are regressed as columns of 0 and 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize
from sklearn.metrics.pairwise import euclidean_distances

from greedyq.prediction.property.fingerprints import tanimoto
from greedyq.prediction.property.graphs import Integers

MAX_MOLECULES = 4000  # the time grows with their cube
_MAX_TUNED_MOLECULES = 1200
_DECAYS = 0.125, 0.75  # of the two Gaussian kernels, with the mean squared difference of the descriptors
_FIRST_WEIGHTS = 0.1, 0.1, 0.1, 0.1, 0.04  # of the kernels, and last the noise
_LOG_WEIGHT_RANGE = -8.0, 3.0
_MAX_EVALUATIONS = 20
_LARGEST_DESCRIPTOR = 1e4  # `Ipc` grows exponentially with a molecule's size
_MAX_DEVIATIONS = 6.0
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class GaussianProcess:
    descriptors: np.ndarray  # [molecules, descriptors]
    fingerprints: np.ndarray  # [molecules, bytes]
    truth: np.ndarray  # [molecules, outputs]
    weights: np.ndarray  # as `_FIRST_WEIGHTS`

    @staticmethod
    def fit(descriptors: np.ndarray, fingerprints: np.ndarray, truth: np.ndarray) -> "GaussianProcess":
        """The molecules must be in random order, since the first ones set the weights."""
        process = GaussianProcess(descriptors, fingerprints, truth, np.array(_FIRST_WEIGHTS))
        inputs = process._standardised(descriptors[:_MAX_TUNED_MOLECULES])
        bits = fingerprints[:_MAX_TUNED_MOLECULES]
        kernels = np.stack([*_kernels(inputs, bits, inputs, bits), np.eye(len(inputs))])
        centred = (truth - truth.mean(0))[:_MAX_TUNED_MOLECULES]

        def loss_and_gradient(log_weights: np.ndarray) -> tuple[float, np.ndarray]:
            factor = cholesky(np.tensordot(np.exp(log_weights), kernels, 1), lower=True)
            inverse = _inverse(factor)
            solved = inverse @ centred
            loss = truth.shape[1] * np.log(factor.diagonal()).sum() + (centred * solved).sum() / 2
            slopes = np.tensordot(kernels, truth.shape[1] * inverse - solved @ solved.T) / 2
            return loss, np.exp(log_weights) * slopes

        bounds = [_LOG_WEIGHT_RANGE] * len(kernels)
        options = {"maxfun": _MAX_EVALUATIONS}
        best = minimize(loss_and_gradient, np.log(process.weights), jac=True, bounds=bounds, options=options)
        return GaussianProcess(descriptors, fingerprints, truth, np.exp(best.x))

    def predict(self, descriptors: np.ndarray, fingerprints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the means, [molecules, outputs], and the variances, which include the noise."""
        known = self._standardised(self.descriptors)
        solved = cho_solve((self._factor, True), self.truth - self.truth.mean(0))
        means = []
        variances = []
        for start in range(0, len(descriptors), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            inputs = self._standardised(descriptors[rows])
            covariances = self._weighted(_kernels(inputs, fingerprints[rows], known, self.fingerprints))
            means.append(covariances @ solved + self.truth.mean(0))
            prior = self.weights[1:].sum() + self.weights[0] * np.square(inputs).sum(1)
            variances.append(prior - np.square(solve_triangular(self._factor, covariances.T, lower=True)).sum(0))
        return np.concatenate(means), np.concatenate(variances).clip(self.weights[-1])

    def left_out(self, groups: list[Integers]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield what `predict` would give for each group of molecules, had the process not been given that group."""
        inverse = _inverse(self._factor)
        solved = inverse @ (self.truth - self.truth.mean(0))
        for group in groups:
            covariance = np.linalg.inv(inverse[np.ix_(group, group)])
            yield self.truth[group] - covariance @ solved[group], covariance.diagonal()

    @cached_property
    def _factor(self) -> np.ndarray:
        """The Cholesky factor of the covariance. It is quick to compute, and too large to store."""
        inputs = self._standardised(self.descriptors)
        covariance = self._weighted(_kernels(inputs, self.fingerprints, inputs, self.fingerprints))
        covariance[np.diag_indices(len(inputs))] += self.weights[-1]
        return cholesky(covariance, lower=True, overwrite_a=True)

    def _weighted(self, kernels: Iterator[np.ndarray]) -> np.ndarray:
        return reduce(np.add, map(np.multiply, self.weights[:-1], kernels))

    def _standardised(self, descriptors: np.ndarray) -> np.ndarray:
        """Scale the descriptors that vary in training, so that a typical molecule's vector has length 1."""
        known = self.descriptors.astype(np.float64).clip(-_LARGEST_DESCRIPTOR, _LARGEST_DESCRIPTOR)
        varies = known.std(0) > 1e-5
        centred = descriptors.clip(-_LARGEST_DESCRIPTOR, _LARGEST_DESCRIPTOR) - known.mean(0)
        scaled = centred / np.where(varies, known.std(0), np.inf)
        return scaled.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS) / np.sqrt(max(1, varies.sum()))


def _kernels(inputs: np.ndarray, bits: np.ndarray, known: np.ndarray, known_bits: np.ndarray) -> Iterator[np.ndarray]:
    """The linear kernel is first. Each of the others is 1 between a molecule and itself."""
    yield inputs @ known.T
    distances = euclidean_distances(inputs, known, squared=True)
    for decay in _DECAYS:
        yield np.exp(-decay * distances)
    yield tanimoto(bits, known_bits)


def _inverse(factor: np.ndarray) -> np.ndarray:
    lower = dpotri(factor, lower=True)[0]
    return lower + np.tril(lower, -1).T
