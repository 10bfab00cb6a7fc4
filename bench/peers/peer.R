#!/usr/bin/env Rscript
# Time one R peer on one task. Conventions are those of peer.py (see its docstring).
#   peer.R <tool> <task> <plink-prefix> <phenotypes.csv> <trait> <out.json> [key=value ...]
argv <- commandArgs(TRUE)
if (length(argv) < 6) stop("usage: peer.R tool task plink-prefix phenotypes.csv trait out.json [key=value ...]")
tool <- tolower(argv[1]); task <- argv[2]; prefix <- argv[3]; trait <- argv[5]
opt <- list(threads = 2, seed = 1, standardize = 1, nlambda = 100, ratio = 0.01,
            alpha = if (task == "enet_cv") 0.5 else 1, tol = NA, folds = "fold", nfolds = 5, via = "",
            iters = 1500, burnin = 500, thin = 5, prior = "common", df = 5, dfe = 5, r2 = 0.5,
            pi = switch(task, bayesa = 0, bayesb = 0.95, 0.5), s2 = NA, s2e = NA)
for (kv in strsplit(argv[-(1:6)], "=", fixed = TRUE)) {
  if (!kv[1] %in% names(opt)) stop("unknown key: ", kv[1])
  opt[[kv[1]]] <- type.convert(kv[2], as.is = TRUE)
}
set.seed(opt$seed)
or <- function(x, default) if (is.na(x)) default else x
blas_threads <- function(k) invisible(RhpcBLASctl::blas_set_num_threads(k))
seconds <- NA
timed <- function(expr) {
  gc()
  start <- Sys.time()
  force(expr)
  seconds <<- as.numeric(Sys.time() - start, units = "secs")
  expr
}

# ---- data: X holds centred (and, for the penalised tasks, scaled) A1 counts ----
ids <- read.table(paste0(prefix, ".fam"), colClasses = "character")[[2]]
pheno <- read.csv(argv[4], colClasses = "character", check.names = FALSE)
pheno <- pheno[match(ids, pheno[[if ("IID" %in% names(pheno)) "IID" else 1]]), ]
keep <- which(!is.na(as.numeric(pheno[, trait])))
y <- as.numeric(pheno[keep, trait])
n <- length(y); p <- length(readLines(paste0(prefix, ".bim")))
fold <- if (opt$folds %in% names(pheno)) pheno[keep, opt$folds] else (seq_len(n) - 1) %% opt$nfolds
X <- matrix(0, n, p); center <- numeric(p); spread <- rep(1, p)
local({
  bed <- file(paste0(prefix, ".bed"), "rb"); on.exit(close(bed))
  stopifnot(readBin(bed, "raw", 3) == as.raw(c(0x6c, 0x1b, 0x01)))
  decode <- sapply(0:255, function(byte) c(2, NA, 1, 0)[byte %/% 4^(0:3) %% 4 + 1])
  scaled <- opt$standardize && grepl("^(lasso|enet)", task)
  for (j in seq_len(p)) {
    x <- decode[, as.integer(readBin(bed, "raw", ceiling(length(ids) / 4))) + 1L][keep]
    center[j] <<- or(mean(x, na.rm = TRUE), 0)
    x <- x - center[j]; x[is.na(x)] <- 0
    if (scaled && any(x != 0)) spread[j] <<- sqrt(mean(x^2))
    X[, j] <<- x / spread[j]
  }
})
yc <- y - mean(y)

# ---- LASSO and elastic net: a solver maps training rows to list(B = p x nlambda, mu) ----
glmnet_solver <- function(lambda) function(rows, cores) {
  # glmnet divides its ridge term by sd(y); k undoes that.
  k <- opt$alpha + (1 - opt$alpha) * sqrt(mean((y[rows] - mean(y[rows]))^2))
  fit <- glmnet::glmnet(if (length(rows) == n) X else X[rows, ], y[rows], alpha = opt$alpha / k,
                        lambda = lambda * k, standardize = FALSE,
                        control = list(thresh = or(opt$tol, 1e-7), fdev = 0, devmax = 1, maxit = 1e7))
  list(B = fit$beta, mu = fit$a0)
}
fit_path <- function(make_solver) function() {
  loadNamespace("Matrix")
  lambda <- max(abs(crossprod(X, yc))) / (n * opt$alpha) * opt$ratio^seq(0, 1, length.out = opt$nlambda)
  solver <- make_solver(lambda)
  residuals <- function(fit, rows) {
    used <- which(Matrix::rowSums(fit$B != 0) > 0)
    y[rows] - sweep(as.matrix(X[rows, used, drop = FALSE] %*% fit$B[used, , drop = FALSE]), 2, fit$mu, "+")
  }
  out <- list(lambda = lambda); best <- length(lambda)
  if (task == "lasso_path") {
    fit <- timed(solver(seq_len(n), opt$threads))
  } else {  # the full fit and the folds are shared out over forked single-threaded workers
    job <- function(f) if (is.na(f)) solver(seq_len(n), 1) else
      colSums(residuals(solver(which(fold != f), 1), which(fold == f))^2)
    blas_threads(1)
    jobs <- timed(parallel::mclapply(c(NA, unique(fold)), job, mc.cores = opt$threads))
    fit <- jobs[[1]]
    out$cv_mse <- unname(Reduce(`+`, jobs[-1]) / n)
    best <- which.min(out$cv_mse); out$best_lambda <- lambda[best]
  }
  B <- unname(as.matrix(fit$B)); R <- unname(residuals(fit, seq_len(n)))
  l1 <- lambda * opt$alpha; l2 <- lambda - l1
  loss <- colSums(R^2) / n + l2 * colSums(B^2)
  primal <- loss / 2 + l1 * colSums(abs(B))
  s <- pmin(1, l1 / apply(abs(crossprod(X, R) / n - sweep(B, 2, l2, "*")), 2, max))
  dual <- s * colSums(R * yc) / n - s^2 * loss / 2
  c(list(b = B[, best], mu = fit$mu[[best]], objective = primal, nonzero = colSums(B != 0),
         max_rel_gap = max((primal - dual) / primal)), out)
}

# ---- RR-BLUP by REML ----
fit_rrblup <- function() timed({
  if (opt$via == "Z" || n > p) {
    fit <- rrBLUP::mixed.solve(y, Z = X); k <- 1; b <- fit$u
  } else {
    K <- tcrossprod(X); k <- mean(diag(K))
    fit <- rrBLUP::mixed.solve(y, K = K / k, return.Hinv = TRUE)
    b <- crossprod(X, fit$Hinv %*% (y - c(fit$beta))) / k
  }
  list(b = b, mu = c(fit$beta), var_marker = fit$Vu / k, var_e = fit$Ve)
})
fit_gaston <- function() {
  RcppParallel::setThreadOptions(opt$threads)
  packed <- grepl("bed", opt$via)  # gaston's own 2-bit GRM instead of BLAS dsyrk
  if (packed) {
    G <- gaston::read.bed.matrix(prefix, rds = NULL, verbose = FALSE)[keep, ]
    G@mu <- 2 - center; G@sigma <- rep(1, p); G@standardize_mu_sigma <- TRUE  # gaston counts A2
  }
  timed({
    K <- if (packed) gaston::GRM(G, autosome.only = FALSE) else tcrossprod(X) / (p - 1)
    fit <- if (grepl("aireml", opt$via)) gaston::lmm.aireml(y, K = K, verbose = FALSE) else
      gaston::lmm.diago(y, eigenK = eigen(K, symmetric = TRUE), verbose = FALSE)
    list(b = crossprod(X, fit$Py) * fit$tau / (p - 1), mu = c(fit$BLUP_beta),
         var_marker = fit$tau / (p - 1), var_e = fit$sigma2)
  })
}

# ---- Gibbs samplers. prior=common asks each for: P(effect = 0) = pi (uniform prior in bayescpi),
# marker variance ~ df * s2 / chisq(df), residual variance ~ dfe * s2e / chisq(dfe), s2 fixed. ----
common <- opt$prior == "common"
if (startsWith(task, "bayes")) {
  sum_var <- norm(X, "F")^2 / (n - 1)
  opt$s2 <- or(opt$s2, opt$r2 * var(y) / ((1 - opt$pi) * sum_var))
  opt$s2e <- or(opt$s2e, (1 - opt$r2) * var(y))
}
fit_bglr <- function() {
  term <- list(X = X, model = switch(task, bayesa = "BayesA", bayesb = "BayesB", bayescpi = "BayesC"))
  S0 <- opt$df * opt$s2; pinned <- 1e12  # so sharp a hyperprior holds the scale, or pi, fixed
  if (common) term <- c(term, list(df0 = opt$df, S0 = S0, shape0 = pinned, rate0 = pinned / S0,
                                   probIn = 1 - opt$pi, counts = if (task == "bayescpi") 0 else pinned))
  fit <- timed(BGLR::BGLR(y, ETA = list(term), nIter = opt$iters, burnIn = opt$burnin, thin = opt$thin,
                          df0 = opt$dfe, S0 = if (common) opt$dfe * opt$s2e, saveAt = tempfile(), verbose = FALSE))
  term <- fit$ETA[[1]]
  # Under a mixture prior, term$b also averages the prior draws of markers that are out of the model.
  list(b = term$b, fitted = unname(fit$yHat), mu = fit$mu, var_e = fit$varE, pi = if (task == "bayesa") 0 else 1 - term$probIn, pip = term[["d"]])
}

paths <- c("lasso_path", "lasso_cv", "enet_cv"); gibbs <- c("bayesa", "bayesb", "bayescpi")
peers <- list(glmnet = list(fit_path(glmnet_solver), paths), rrBLUP = list(fit_rrblup, "reml"),
              gaston = list(fit_gaston, "reml"), BGLR = list(fit_bglr, gibbs))
package <- names(peers)[match(tool, tolower(names(peers)))]
if (is.na(package) || !task %in% peers[[package]][[2]]) stop("no such tool and task: ", tool, " ", task)
invisible(suppressMessages(loadNamespace(package)))
blas_threads(opt$threads)
fit <- Filter(Negate(is.null), peers[[package]][[1]]())
effects <- unname(c(fit[["b"]])) / spread
jsonlite::write_json(c(
  list(tool = tool, task = task, version = as.character(packageVersion(package)), seconds = seconds, n = n, p = p,
       options = opt, intercept = fit$mu - sum(center * effects), effects = effects),
  fit[setdiff(names(fit), c("b", "mu"))]), argv[6], auto_unbox = TRUE, digits = NA, na = "null")
cat(sprintf("%s %s %.3f s\n", tool, task, seconds))
