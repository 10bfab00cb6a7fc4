// The choice of a penalty by cross-validation.
#pragma once

#include "solvers/elastic_net.hpp"

namespace gebvkit {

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
