// Paths of the elastic net, and the choice of a point on one by cross-validation.
#pragma once

#include "solvers/coordinate_descent.hpp"

namespace gebvkit {

double largest_alpha(const Regression& regression, const Penalty& penalty);

/// `alphas` must fall.
PenaltyPath elastic_net_path(const Regression& regression, const Penalty& penalty,
                             const Vector& alphas, double tolerance);

/// The solution at `alpha` in double precision, from `start` or, without one, along a short path.
Vector solve_elastic_net(const Regression& regression, const Penalty& penalty, double alpha,
                         double tolerance, const SparseEffects* start);

/// One entry for each penalty that was tried.
struct ErrorCurve {
  std::vector<double> errors;           ///< weighted mean squared error over all held-out records
  std::vector<double> standard_errors;  ///< of that mean, from its spread over the folds
  std::vector<SparseEffects> effects;   ///< on all records, roughly converged
};

/// Follows the path in all folds together, and stops once the error has clearly passed its minimum.
/// Reports one unit of progress for each penalty.
ErrorCurve cross_validate_path(const Regression& regression, const std::vector<Split>& splits,
                               const Penalty& penalty, const Vector& alphas);

}  // namespace gebvkit
