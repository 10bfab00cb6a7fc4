#include "solvers/elastic_net.hpp"

#include <algorithm>
#include <memory>

#include "runtime/parallel.hpp"
#include "solvers/validation.hpp"

namespace gebvkit {
namespace {

/// Enough to follow the error while it is changing, and to start a precise solution from.
constexpr double kRoughTolerance = 3e-2;
/// Enough to rank neighbouring penalties where the error changes by less than the share kFlat.
constexpr double kRankingTolerance = 4e-3, kFlat = 1.5e-3;
/// Single precision cannot be relied on for less.
constexpr double kFinestFloatTolerance = 1e-3;

template <class Real>
PenaltyPath follow_path(const Regression& regression, const Penalty& penalty, const Vector& alphas,
                        double tolerance) {
  CoordinateDescent<Real> descent(regression, penalty);
  PenaltyPath path{{alphas.begin(), alphas.end()}, {}};
  double reached = descent.largest_alpha();
  for (const double alpha : alphas) {
    // A long jump would put most markers in the working set, so it is made in stages.
    constexpr double kLongestJump = 0.8;
    while ((reached *= kLongestJump) > alpha) descent.solve(reached, kRoughTolerance);
    descent.solve(reached = alpha, tolerance);
    path.effects.push_back(descent.effects());
    report_progress(1);
  }
  return path;
}

struct Fold {
  Regression training;
  Validation validation;
  CoordinateDescent<float> descent;

  Fold(const Problem& problem, const Split& split, const Penalty& penalty, double most_copy_bytes)
      : training(problem.select(split.training), most_copy_bytes),
        validation(training, problem.select(split.validation), most_copy_bytes),
        descent(training, penalty) {}
};

/// Whether the errors exceed the best ones by more than chance would, record by record.
bool clearly_worse(const Vector& errors, const Vector& best, const Vector& shares) {
  constexpr double kStandardErrors = 3;
  const double excess = shares.dot(errors - best);
  const double spread = (shares.array() * ((errors - best).array() - excess)).matrix().norm();
  return excess > kStandardErrors * spread;
}

}  // namespace

double largest_alpha(const Regression& regression, const Penalty& penalty) {
  return CoordinateDescent<double>(regression, penalty).largest_alpha();
}

PenaltyPath elastic_net_path(const Regression& regression, const Penalty& penalty,
                             const Vector& alphas, double tolerance) {
  return tolerance < kFinestFloatTolerance
             ? follow_path<double>(regression, penalty, alphas, tolerance)
             : follow_path<float>(regression, penalty, alphas, tolerance);
}

Vector solve_elastic_net(const Regression& regression, const Penalty& penalty, double alpha,
                         double tolerance, const SparseEffects* start) {
  CoordinateDescent<double> descent(regression, penalty);
  if (alpha < descent.largest_alpha() * (1 - tolerance) || penalty.l1_ratio == 0) {
    const Vector only = Vector::Constant(1, alpha);
    descent.restart_from(
        start != nullptr
            ? *start
            : follow_path<float>(regression, penalty, only, kRoughTolerance).effects[0],
        alpha);
    descent.solve(alpha, tolerance);
  }
  return descent.effects().to_dense(regression.predictors());
}

ErrorCurve cross_validate_path(const Regression& regression, const std::vector<Split>& splits,
                               const Penalty& penalty, const Vector& alphas) {
  constexpr Index kLeastPenaltiesPastBest = 5;
  constexpr double kAllCopyBytes = 512e6;
  const Problem& problem = regression.problem();
  const Index count = std::ssize(splits);
  std::vector<std::unique_ptr<Fold>> folds(count);
  std::unique_ptr<CoordinateDescent<float>> whole;
  parallel_for(count + 1, [&](Index k) {
    if (k == count) {
      whole = std::make_unique<CoordinateDescent<float>>(regression, penalty);
    } else {
      folds[k] = std::make_unique<Fold>(problem, splits[k], penalty, kAllCopyBytes / (2.0 * count));
    }
  });

  Indices held_out, starts{0};
  for (const Split& split : splits) {
    held_out.insert(held_out.end(), split.validation.begin(), split.validation.end());
    starts.push_back(std::ssize(held_out));
  }
  const Vector shares = problem.weights(held_out) / problem.weights(held_out).sum();
  const auto of_fold = [&](auto& values, Index k) {
    return values.segment(starts[k], starts[k + 1] - starts[k]);
  };

  ErrorCurve curve;
  Vector errors(held_out.size()), best_errors;
  Index best = 0;
  bool near_minimum = false;
  for (Index step = 0; step < alphas.size(); ++step) {
    parallel_for(count + 1, [&](Index turn) {
      if (turn == 0) return whole->solve(alphas[step], kRoughTolerance);
      Fold& fold = *folds[turn - 1];
      fold.descent.solve(alphas[step], near_minimum ? kRankingTolerance : kRoughTolerance);
      of_fold(errors, turn - 1) = fold.validation.residuals(fold.descent.effects()).cwiseAbs2();
    });
    const double error = shares.dot(errors);
    double spread = 0;
    for (Index k = 0; k < count; ++k) {
      const double share = of_fold(shares, k).sum();
      spread += share * square(of_fold(shares, k).dot(of_fold(errors, k)) / share - error);
    }
    curve.errors.push_back(error);
    curve.standard_errors.push_back(count > 1 ? std::sqrt(spread / (count - 1)) : 0);
    curve.effects.push_back(whole->effects());
    report_progress(1);

    near_minimum = std::abs(error - curve.errors[best]) < kFlat * error;
    if (step == 0 || error < curve.errors[best]) {
      best = step;
      best_errors = errors;
    } else if (step - best >= kLeastPenaltiesPastBest &&
               clearly_worse(errors, best_errors, shares)) {
      report_progress(alphas.size() - step - 1);
      break;
    }
  }
  return curve;
}

}  // namespace gebvkit
