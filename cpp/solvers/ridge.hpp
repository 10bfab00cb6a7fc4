#pragma once

#include <optional>

#include "solvers/regression.hpp"

namespace gebvkit {

struct RidgeFit {
  Vector effects;
  double ridge;  ///< residual variance / marker variance
  double residual_variance;
  double
      log_ridge_error;  ///< the standard error of log(ridge); NaN unless it is an interior estimate
  bool at_boundary;
};

/// RR-BLUP on the smaller side of the marker matrix, with the ridge penalty by REML unless given.
/// Every row of the regression must have a record.
RidgeFit fit_ridge(const Regression& regression, std::optional<double> ridge);

}  // namespace gebvkit
