#!/usr/bin/env python3
"""Time one Python peer on one task.

    peer.py <tool> <task> <plink-prefix> <phenotypes.csv> <trait> <out.json> [key=value ...]

The CSV is matched to the .fam by its IID (else first) column; rows missing the trait are dropped.
Loading, mean imputation, centring, scaling and format conversion are not timed.
`effects` and `intercept` refer to raw counts of the A1 allele. The penalised tasks minimise
    |y - mu - Xb|^2 / 2n + lambda * (alpha |b|_1 + (1 - alpha) |b|^2 / 2)
over columns scaled once, on all rows, to unit population variance (unless standardize=0).
"""

import importlib.metadata
import json
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from bed_reader import open_bed
from scipy import optimize, sparse
from threadpoolctl import threadpool_limits

if len(sys.argv) < 7:
    sys.exit(__doc__)
tool, task, prefix, pheno_path, trait, out_path = sys.argv[1:7]
options = {
    "threads": 2,
    "seed": 1,
    "bits": 64,
    "standardize": 1,
    "steps": 100,
    "nlambda": 100,
    "ratio": 0.01,
    "alpha": 0.5 if task == "enet_cv" else 1.0,
    "tol": None,
    "folds": "fold",
    "nfolds": 5,
    "via": "",
    "iters": 1500,
    "burnin": 500,
    "thin": 5,
    "prior": "common",
    "df": 5.0,
    "dfe": 5.0,
    "r2": 0.5,
    "pi": {"bayesa": 0.0, "bayesb": 0.95}.get(task, 0.5),
    "s2": None,
    "s2e": None,
}
for key, value in (arg.split("=", 1) for arg in sys.argv[7:]):
    if key not in options:
        sys.exit(f"unknown key: {key}")
    options[key] = (float if options[key] is None else type(options[key]))(value)
opt = SimpleNamespace(**options)
result = {}


@contextmanager
def timed():
    start = time.perf_counter()
    yield
    result["seconds"] = time.perf_counter() - start


# ---- data: X holds centred (and, for the penalised tasks, scaled) A1 counts ----
bed = open_bed(prefix + ".bed")
pheno = pd.read_csv(pheno_path, dtype=str)
pheno = pheno.set_index("IID" if "IID" in pheno else pheno.columns[0]).reindex(bed.iid)
keep = np.flatnonzero(pheno[trait].notna())
y = pheno[trait].to_numpy(float)[keep]
X = bed.read(np.s_[keep, :], dtype=f"float{opt.bits}", order="F")
n, p = X.shape
fold = pheno[opt.folds].to_numpy()[keep] if opt.folds in pheno else np.arange(n) % opt.nfolds
center, spread = np.zeros(p), np.ones(p)
for j, x in enumerate(X.T):
    missing = np.isnan(x)
    center[j] = 0 if missing.all() else x[~missing].mean(dtype=float)
    x -= center[j]
    x[missing] = 0
    if opt.standardize and task.startswith(("lars", "lasso", "enet")) and x.any():
        spread[j] = x.std(dtype=float)
        x /= spread[j]
yc = (y - y.mean()).astype(X.dtype)


# ---- LARS ----
def fit_lars():
    from sklearn.linear_model import lars_path

    with timed():  # copy_X is needed (columns get swapped) but is part of what a user pays
        lam, _, B = lars_path(
            X, yc, method="lasso", max_iter=opt.steps, Gram="auto" if opt.via == "gram" else None
        )
    return {"b": B[:, -1], "mu": y.mean(), "lambda": lam, "nonzero": (B != 0).sum(0)}


# ---- LASSO and elastic net: a solver maps a mask of training rows to (B, mu) ----
def adelie_solver(lam):
    import adelie as ad

    if opt.via == "snp":
        calls = bed.read(np.s_[keep, :], dtype="int8", order="F")
        calls[calls < 0] = -9
        with tempfile.TemporaryDirectory() as folder:
            store = ad.io.snp_unphased(folder + "/x.snpdat")
            store.write(calls)
            store.read()

    def solve(train, threads):
        raw = opt.via == "snp" and opt.alpha == 1  # a LASSO can take the scaling as penalty weights
        if opt.via == "snp":
            base = M = ad.matrix.snp_unphased(store, n_threads=threads, dtype=X.dtype.type)
            if not raw:
                M = ad.matrix.standardize(
                    base, center.astype(X.dtype), spread.astype(X.dtype), n_threads=threads
                )
        else:
            M = ad.matrix.dense(X, n_threads=threads)
        glm = ad.glm.gaussian(y.astype(X.dtype), weights=(train / train.sum()).astype(X.dtype))
        fit = ad.grpnet(
            M,
            glm,
            alpha=opt.alpha,
            lmda_path=lam.astype(X.dtype),
            tol=opt.tol or 1e-7,
            penalty=spread.astype(X.dtype) if raw else None,
            early_exit=False,
            adev_tol=1,
            max_iters=10**7,
            n_threads=threads,
            progress_bar=False,
        )
        if raw:
            return sparse.diags(spread) @ fit.betas.T, fit.intercepts + fit.betas @ center
        return fit.betas.T, fit.intercepts

    return solve


def residuals(B, mu, rows):
    B = sparse.csr_array(B)
    used = np.flatnonzero(np.diff(B.indptr))
    return y[rows, None] - mu - X[np.ix_(rows, used)] @ B[used].toarray()


def cv_job(held_out):
    B, mu = solver(~held_out, 1)
    return (residuals(B, mu, held_out) ** 2).sum(0) if held_out.any() else (sparse.csc_array(B), mu)


def fit_path():
    global solver
    lam = np.abs(yc @ X).max() / (n * opt.alpha) * opt.ratio ** np.linspace(0, 1, opt.nlambda)
    solver = adelie_solver(lam)
    out, best, everyone = {"lambda": lam}, -1, np.ones(n, bool)
    if task == "lasso_path":
        with threadpool_limits(opt.threads), timed():
            B, mu = solver(everyone, opt.threads)
    else:  # the full fit and the folds are shared out over forked single-threaded workers
        with (
            threadpool_limits(1),
            timed(),
            multiprocessing.get_context("fork").Pool(opt.threads) as pool,
        ):
            (B, mu), *errors = pool.map(
                cv_job, [~everyone] + [fold == f for f in np.unique(fold)], 1
            )
        best = np.argmin(sum(errors))
        out.update(cv_mse=sum(errors) / n, best_lambda=lam[best])
    B, mu = sparse.csc_array(B, dtype=float).toarray(), np.broadcast_to(mu, lam.shape)
    R, l1, l2 = residuals(B, mu, everyone), lam * opt.alpha, lam * (1 - opt.alpha)
    loss = (R**2).sum(0) / n + l2 * (B**2).sum(0)
    primal = loss / 2 + l1 * np.abs(B).sum(0)
    s = np.minimum(1, l1 / np.abs(X.T @ R.astype(X.dtype) / n - l2 * B).max(0))
    dual = s * (yc @ R) / n - s**2 * loss / 2
    return dict(
        out,
        b=B[:, best],
        mu=mu[best],
        objective=primal,
        nonzero=(B != 0).sum(0),
        max_rel_gap=((primal - dual) / primal).max(),
    )


# ---- RR-BLUP by REML ----
def best_ridge(quad, d, rows):
    """By REML, from the eigenvalues d and quad(ridge) = y'(XX' + ridge I)^-1 y."""

    def deviance(t):
        return (rows - 1) * (np.log(quad(np.exp(t))) + t) + np.log1p(d / np.exp(t)).sum()

    bounds = np.log(d.sum() / rows) + np.array([-12, 12])
    found = optimize.minimize_scalar(
        deviance, bounds=bounds, method="bounded", options={"xatol": 1e-8}
    )
    return np.exp(found.x)


def eigen(matrix):
    d, U = np.linalg.eigh(matrix)  # unlike SciPy's, it lets other threads run
    return np.maximum(d.astype(float), 0), U


def fit_numpy():
    """One syrk and one eigendecomposition, on the smaller side of X."""
    with timed():
        d, U = eigen(X @ X.T if n <= p else X.T @ X)
        z = (yc if n <= p else yc @ X) @ U
        z2, yy = z.astype(float) ** 2, n * y.var()

        def quad(ridge):
            return (z2 / (d + ridge)).sum() if n <= p else (yy - (z2 / (d + ridge)).sum()) / ridge

        ridge = best_ridge(quad, d, n)
        b = U @ (z / (d + ridge)).astype(X.dtype)
        b = b @ X if n <= p else b
    var = quad(ridge) / (n - 1)
    return {"b": b, "mu": y.mean(), "var_marker": var, "var_e": var * ridge}


def fit_numpy_cv():
    """10 x 5 folds with REML in each, from one relationship matrix. Each thread takes a fold."""

    def predict(held_out):
        K = G[:, ~held_out] - G[:, ~held_out].mean(1, keepdims=True)
        K -= K[~held_out].mean(0)
        d, U = eigen(K[~held_out])
        z = (y[~held_out] - y[~held_out].mean()) @ U
        ridge = best_ridge(lambda ridge: (z**2 / (d + ridge)).sum(), d, len(d))
        return y[~held_out].mean() + K[held_out] @ (U @ (z / (d + ridge)))

    folds = [np.random.default_rng(repeat).permutation(n) % 5 for repeat in range(10)]
    with timed():
        G = X @ X.T
        with threadpool_limits(1), ThreadPoolExecutor(opt.threads) as pool:
            predicted = list(pool.map(predict, [of == k for of in folds for k in range(5)]))
    return {"b": np.zeros(p), "mu": 0, "folds": folds, "predicted": np.concatenate(predicted)}


def fit_janusx_reml():
    from janusx.janusx import gblup_reml_packed_bed

    maf = (center / 2).astype("f4")
    with (
        timed()
    ):  # streams the .bed itself, so this includes reading it; it counts A2 unless flipped
        *_, var_g, var_e, b = gblup_reml_packed_bed(
            prefix,
            keep,
            y,
            threads=opt.threads,
            return_variance_components=True,
            estimate_only=True,
            return_effect=True,
            row_source_indices=np.arange(p),
            row_flip=np.ones(p, bool),
            row_maf=maf,
        )
    return {
        "b": b,
        "mu": y.mean(),
        "var_marker": var_g / (2 * maf * (1 - maf)).sum(dtype=float),
        "var_e": var_e,
    }


# ---- Gibbs samplers (peer.R describes prior=common) ----
def fit_janusx_gibbs():
    import janusx.janusx as jx

    opt.s2 = opt.s2 or opt.r2 * y.var(ddof=1) * (n - 1) / ((1 - opt.pi) * np.einsum("ij,ij", X, X))
    opt.s2e = opt.s2e or (1 - opt.r2) * y.var(ddof=1)
    settings, pinned = (
        {"n_iter": opt.iters, "burnin": opt.burnin, "thin": opt.thin, "seed": opt.seed},
        1e12,
    )
    if opt.prior == "common":
        settings.update(df0_b=opt.df, s0_b=opt.df * opt.s2, df0_e=opt.dfe, s0_e=opt.dfe * opt.s2e)
        if task != "bayescpi":
            settings.update(shape0=pinned, rate0=pinned / (opt.df * opt.s2))
        if task != "bayesa":
            settings.update(prob_in=1 - opt.pi, counts=pinned if task == "bayesb" else 0)
    if opt.via == "bed":
        packed, mean = (
            np.fromfile(prefix + ".bed", "u1", offset=3).reshape(p, -1),
            center.astype("f4"),
        )
        with timed():
            fit = getattr(jx, task + "_packed")(
                y,
                packed,
                bed.iid_count,
                np.ones(p, bool),
                mean / 2,
                mean,
                np.ones(p, "f4"),
                keep,
                threads=opt.threads,
                **settings,
            )
    else:
        with timed():
            fit = getattr(jx, task)(y, X.T, **settings)
    mixture = {"pi": 0} if task == "bayesa" else {"pi": 1 - fit[6], "pip": fit[8]}
    return dict(mixture, b=fit[0], mu=fit[1][0], var_e=fit[3])


paths = dict.fromkeys(["lasso_path", "lasso_cv", "enet_cv"], fit_path)
gibbs = dict.fromkeys(["bayesa", "bayesb", "bayescpi"], fit_janusx_gibbs)
peers = {
    "sklearn": {"lars": fit_lars},
    "adelie": paths,
    "numpy": {"reml": fit_numpy, "reml_cv": fit_numpy_cv},
    "janusx": dict(gibbs, reml=fit_janusx_reml),
}
if task not in peers.get(tool, {}):
    sys.exit(f"no such tool and task: {tool} {task}")
with threadpool_limits(opt.threads):
    fit = peers[tool][task]()
effects = fit.pop("b") / spread
version = importlib.metadata.version({"sklearn": "scikit-learn"}.get(tool, tool))
result.update(
    tool=tool,
    task=task,
    version=version,
    n=n,
    p=p,
    options=vars(opt),
    intercept=fit.pop("mu") - center @ effects,
    effects=effects,
    **fit,
)
with Path(out_path).open("w") as file:
    json.dump(result, file, default=lambda array: array.tolist())
print(f"{tool} {task} {result['seconds']:.3f} s")
