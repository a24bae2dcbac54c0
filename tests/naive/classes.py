"""The methods of the classes stage as plain loops."""

import itertools

import numpy as np
from scipy import integrate, stats


def least_squares(y, model):
    """Return one gene's tested coefficients, explained and residual sums of squares, and df."""
    have = ~np.isnan(y)
    blocks = model.blocks[:, None] == np.arange(model.n_blocks)
    small = np.hstack([blocks, model.covariates])[have]
    large = np.hstack([small, model.tested[have]])
    fits = [np.linalg.lstsq(x, y[have], rcond=1e-9) for x in (small, large)]
    left = [
        np.sum((y[have] - x @ fit[0]) ** 2) for x, fit in zip((small, large), fits, strict=True)
    ]
    ranks = [fit[2] for fit in fits]
    coefficients = fits[1][0][small.shape[1] :]
    return coefficients, left[0] - left[1], ranks[1] - ranks[0], left[1], have.sum() - ranks[1]


def hommel(p):
    """Closed testing: the largest Simes p among all the subsets that hold each hypothesis."""
    adjusted = np.zeros(len(p))
    for size in range(1, len(p) + 1):
        for subset in map(list, itertools.combinations(range(len(p)), size)):
            simes = min(size * value / (i + 1) for i, value in enumerate(sorted(p[subset])))
            adjusted[subset] = np.maximum(adjusted[subset], simes)
    return adjusted


def spearman(x, y):
    both = ~np.isnan(x) & ~np.isnan(y)
    if len(set(x[both])) < 2 or len(set(y[both])) < 2:
        return 0.0
    return stats.spearmanr(x[both], y[both]).statistic


def seed_groups(values, threshold):
    groups, left = {}, list(range(len(values)))
    while left:
        seed, number = left[0], len(set(groups.values()))
        for gene in left:
            if gene == seed or spearman(values[seed], values[gene]) >= threshold:
                groups[gene] = number
        left = [gene for gene in left if gene not in groups]
    return [groups[gene] for gene in range(len(values))]


def profile_correlation(a, b, residuals):
    """`a` and `b` are sets of rows."""
    if min(len(a - b), len(b - a)) < 3:
        return np.nan
    x, y = (residuals[sorted(own)].mean(axis=0) for own in (a - b, b - a))
    return x @ y / np.sqrt((x @ x) * (y @ y))


def published_classes(sets, groups, n_genes):
    """`sets` are sets of genes, best first."""
    free, classes = list(range(len(sets))), []
    while free:
        members = [free.pop(0)]
        while True:
            union, p = set().union(*(sets[i] for i in members)), {}
            for term in free:
                s = sum(
                    min(sum(groups[g] == c for g in union), sum(groups[g] == c for g in sets[term]))
                    for c in set(groups)
                )
                if s:
                    p[term] = stats.hypergeom.sf(s - 1, n_genes, len(union), len(sets[term]))
            if not p or stats.false_discovery_control(list(p.values())).min() > 0.05:
                break
            members.append(next(t for t in p if p[t] <= min(p.values()) * (1 + 1e-9)))
            free.remove(members[-1])
        classes.append(members)
    return classes


def running_sum(scores, members):
    """Return the genes from the highest score down, and the running sum after each."""
    order = np.argsort(-scores, kind="stable")
    inside = np.isin(order, members)
    steps = np.where(inside, abs(scores[order]) / abs(scores[members]).sum(), -1 / (~inside).sum())
    return order, np.cumsum(steps)


def leading_edge(scores, members):
    order, sums = running_sum(scores, members)
    inside = np.flatnonzero(np.isin(order, members))
    return order[inside[: sums[inside].argmax() + 1]].tolist()


def two_causes_p(total, by_genes, of_random_genes, independent, moderated, df):
    """Return the chance of so large a sum, by adaptive quadrature over the noise's variance."""

    def given(log_u):
        noise = max(moderated / np.exp(log_u), independent)
        variance = max(noise + max(by_genes - of_random_genes, 0), by_genes)
        density = stats.gamma.pdf(np.exp(log_u), df / 2, scale=2 / df) * np.exp(log_u)
        return 2 * stats.norm.sf(abs(total) / np.sqrt(variance)) * density

    return integrate.quad(given, -30, 4, points=np.linspace(-8, 1, 10), epsabs=0, epsrel=1e-4)[0]
