#pragma once

#include "solvers/regression.hpp"

namespace gebvkit {

/// The predictors that a LASSO can do without: each is a multiple of another whose penalty for the
/// same fit is lower, or equal and earlier in order. `penalties` are per unit of each effect.
Indices redundant_predictors(const Regression& regression, const Vector& penalties);

}  // namespace gebvkit
