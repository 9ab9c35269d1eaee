"""Accuracy, thresholds and sampling error. A higher score always means a cleaner answer."""

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata


def balanced_accuracy(clean, passes):
    return (passes[clean].mean() + 1 - passes[~clean].mean()) / 2


def area_under_curve(clean, scores):
    return (rankdata(scores)[clean].mean() - (clean.sum() + 1) / 2) / (~clean).sum()


def best_cut(scores, clean):
    """The best threshold for a smoothed accuracy: on a few hundred answers, the raw one is ragged."""
    width = scores.std() / 5 + 1e-9
    cuts = np.quantile(scores, np.linspace(0, 1, 201))
    return max(cuts, key=lambda cut: balanced_accuracy(clean, expit((scores - cut) / width)))


def cross_fitted(scores, clean, halves):
    """Each answer's verdict under the other half's best threshold."""
    cuts = [best_cut(scores[halves == half], clean[halves == half]) for half in (0, 1)]
    return scores > np.where(halves == 0, cuts[1], cuts[0])


def margin(clean, passes, sources):
    """Half the width of a 95% interval for the balanced accuracy, by resampling whole sources."""
    _, group = np.unique(sources, return_inverse=True)
    cells = (clean & passes, clean, ~clean & ~passes, ~clean)
    counts = np.array([np.bincount(group, cell) for cell in cells])
    draws = np.random.default_rng(0).integers(counts.shape[1], size=(1000, counts.shape[1]))
    accepted, cleans, caught, faults = counts[:, draws].sum(axis=2)
    return 1.96 * np.std((accepted / cleans.clip(1) + caught / faults.clip(1)) / 2)
