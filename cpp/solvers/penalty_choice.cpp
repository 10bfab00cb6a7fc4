#include "solvers/penalty_choice.hpp"

#include <algorithm>
#include <memory>

#include "runtime/parallel.hpp"
#include "solvers/validation.hpp"

namespace gebvkit {
namespace {

struct Fold {
  Regression training;
  Validation validation;
  CoordinateDescent<float> descent;
  std::vector<SparseEffects> path;
  Vector errors;  ///< squared, of each held-out record at the latest penalty

  Fold(const Problem& problem, const Split& split, const Penalty& penalty, double most_copy_bytes)
      : training(problem.select(split.training), most_copy_bytes),
        validation(training, problem.select(split.validation), most_copy_bytes),
        descent(training, penalty) {}

  SparseEffects solve(double alpha, double tolerance) {
    descent.solve(alpha, tolerance);
    SparseEffects effects = descent.effects();
    errors = validation.residuals(effects).cwiseAbs2();
    return effects;
  }
};

/// The folds, and each held-out record's share of the error.
struct Folds {
  std::vector<std::unique_ptr<Fold>> all;
  Vector shares;

  Vector errors() const {
    Vector joined(shares.size());
    for (Index first = 0; const auto& fold : all) {
      joined.segment(first, fold->errors.size()) = fold->errors;
      first += fold->errors.size();
    }
    return joined;
  }

  /// Over the folds, as in glmnet.
  double standard_error(double mean) const {
    double spread = 0;
    for (Index first = 0; const auto& fold : all) {
      const auto own = shares.segment(first, fold->errors.size());
      spread += own.sum() * square(own.dot(fold->errors) / own.sum() - mean);
      first += own.size();
    }
    return all.size() > 1 ? std::sqrt(spread / (std::ssize(all) - 1)) : 0;
  }
};

/// On wide data the time goes to passes over all markers, and one shared matrix stays in the cache.
double copy_bytes_for(const Calls& calls, Index folds) {
  constexpr Index kWide = 20;
  constexpr double kAllCopyBytes = 512e6;
  return calls.cols() > kWide * calls.rows() ? 0 : kAllCopyBytes / (2.0 * folds);
}

/// Whether the errors exceed the best ones by more than chance would, record by record.
bool clearly_worse(const Vector& errors, const Vector& best, const Vector& shares) {
  constexpr double kStandardErrors = 3;
  const double excess = shares.dot(errors - best);
  const double spread = (shares.array() * ((errors - best).array() - excess)).matrix().norm();
  return excess > kStandardErrors * spread;
}

/// Solves the penalties with the lowest rough errors precisely, until the next is further above the
/// best than precision has moved any.
void settle_minimum(Folds& folds, const Vector& alphas, ErrorCurve& curve) {
  constexpr Index kLeast = 2, kMost = 6;
  Indices order = sequence(0, std::ssize(curve.errors));
  std::ranges::stable_sort(order, {}, [&](Index step) { return curve.errors[step]; });
  double best = std::numeric_limits<double>::infinity(), largest_move = 0;
  for (Index turn = 0; turn < std::min(kMost, std::ssize(order)); ++turn) {
    const Index step = order[turn];
    if (turn >= kLeast && curve.errors[step] - largest_move > best) break;
    parallel_for(std::ssize(folds.all), [&](Index k) {
      Fold& fold = *folds.all[k];
      fold.descent.restart_from(fold.path[step], alphas[step]);
      fold.solve(alphas[step], kFinestFloatTolerance);
    });
    const double error = folds.shares.dot(folds.errors());
    largest_move = std::max(largest_move, std::abs(error - curve.errors[step]));
    best = std::min(best, curve.errors[step] = error);
  }
}

}  // namespace

ErrorCurve cross_validate_path(const Regression& regression, const std::vector<Split>& splits,
                               const Penalty& penalty, const Vector& alphas) {
  constexpr Index kLeastPenaltiesPastBest = 5;
  const Problem& problem = regression.problem();
  const Index count = std::ssize(splits);
  Indices held_out;
  for (const Split& split : splits)
    held_out.insert(held_out.end(), split.validation.begin(), split.validation.end());
  Folds folds{std::vector<std::unique_ptr<Fold>>(count),
              problem.weights(held_out) / problem.weights(held_out).sum()};
  std::unique_ptr<CoordinateDescent<float>> whole;
  parallel_for(count + 1, [&](Index k) {
    if (k == count) {
      whole = std::make_unique<CoordinateDescent<float>>(regression, penalty);
    } else {
      folds.all[k] = std::make_unique<Fold>(problem, splits[k], penalty,
                                            copy_bytes_for(*problem.calls, count));
    }
  });

  ErrorCurve curve;
  Vector best_errors;
  for (Index step = 0, best = 0; step < alphas.size(); ++step) {
    parallel_for(count + 1, [&](Index turn) {
      if (turn == 0) return whole->solve(alphas[step], kRoughTolerance);
      Fold& fold = *folds.all[turn - 1];
      fold.path.push_back(fold.solve(alphas[step], kRoughTolerance));
    });
    const Vector errors = folds.errors();
    const double error = curve.errors.emplace_back(folds.shares.dot(errors));
    curve.standard_errors.push_back(folds.standard_error(error));
    curve.effects.push_back(whole->effects());
    report_progress(1);

    if (step == 0 || error < curve.errors[best]) {
      best = step;
      best_errors = errors;
    } else if (step - best >= kLeastPenaltiesPastBest &&
               clearly_worse(errors, best_errors, folds.shares)) {
      report_progress(alphas.size() - step - 1);
      break;
    }
  }
  settle_minimum(folds, alphas, curve);
  return curve;
}

}  // namespace gebvkit
