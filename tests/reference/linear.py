"""Slow, obvious versions of the linear algebra, on dense matrices with a row for each record."""

import numpy as np
from scipy import optimize


def centred(X, weights=None):
    """About the weighted means, with missing calls at the mean."""
    weights = np.ones(len(X)) if weights is None else weights
    observed = weights @ ~np.isnan(X)
    means = weights @ np.nan_to_num(X) / np.where(observed > 0, observed, 1)
    return np.nan_to_num(X - means)


def project_out(fixed, values, weights):
    root = np.sqrt(weights)
    effects = np.linalg.lstsq(fixed * root[:, None], (values.T * root).T)[0]
    return values - fixed @ effects


def optimality_gaps(X, y, coefs, alphas, l1_ratio=1.0, fixed=None, weights=None, standardize=True):
    """Each column's worst breach of the optimality conditions, as a share of the L1 penalty."""
    weights = np.ones(len(y)) if weights is None else weights
    fixed = np.ones((len(y), 1)) if fixed is None else np.column_stack([np.ones(len(y)), fixed])
    Z = centred(X, weights)
    scales = np.sqrt(weights @ Z**2 / weights.sum())
    scales = np.where(standardize & (scales > 1e-12), scales, 1)[:, None]
    residuals = project_out(fixed, y[:, None] - Z @ coefs, weights)
    gradient = Z.T @ (residuals * weights[:, None]) / weights.sum() / scales
    gradient -= alphas * (1 - l1_ratio) * coefs * scales
    l1 = alphas * l1_ratio
    gaps = np.where(coefs != 0, np.abs(gradient - l1 * np.sign(coefs)), np.abs(gradient) - l1)
    return np.maximum(gaps, 0).max(axis=0) / l1


def restricted_deviance(variances, kernels, y, fixed, weights):
    """The last variance is the residual's."""
    V = sum(v * K for v, K in zip(variances, [*kernels, np.diag(1 / weights)], strict=True))
    inverse = np.linalg.inv(V)
    information = fixed.T @ inverse @ fixed
    rest = y - fixed @ np.linalg.solve(information, fixed.T @ inverse @ y)
    return np.linalg.slogdet(V)[1] + np.linalg.slogdet(information)[1] + rest @ inverse @ rest


def reml(kernels, y, fixed, weights):
    share = y.var() / (len(kernels) + 1)
    start = np.log([*(share / np.diag(K).mean() for K in kernels), share])
    return np.exp(
        optimize.minimize(
            lambda logs: restricted_deviance(np.exp(logs), kernels, y, fixed, weights),
            start,
            method="Nelder-Mead",
            options={"xatol": 1e-8, "fatol": 1e-11, "maxiter": 5000},
        ).x
    )


def henderson(fixed, random, penalties, y, weights):
    """The fixed and random effects, and the inverse of the equations' matrix."""
    design = np.column_stack([fixed, random])
    matrix = design.T @ (design * weights[:, None])
    matrix += np.diag(np.concatenate([np.zeros(fixed.shape[1]), penalties]))
    inverse = np.linalg.inv(matrix)
    solution = inverse @ (design.T @ (weights * y))
    return solution[: fixed.shape[1]], solution[fixed.shape[1] :], inverse
