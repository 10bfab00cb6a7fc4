// The elastic net along a path, and at one penalty.
#pragma once

#include "solvers/coordinate_descent.hpp"

namespace gebvkit {

/// Enough to follow a path, and to start a precise solution from.
constexpr double kRoughTolerance = 3e-2;
/// Single precision cannot be relied on for less.
constexpr double kFinestFloatTolerance = 1e-3;

double largest_alpha(const Regression& regression, const Penalty& penalty);

/// `alphas` must fall.
PenaltyPath elastic_net_path(const Regression& regression, const Penalty& penalty,
                             const Vector& alphas, double tolerance);

/// The solution at `alpha` in double precision, from `start` or, without one, along a short path.
Vector solve_elastic_net(const Regression& regression, const Penalty& penalty, double alpha,
                         double tolerance, const SparseEffects* start);

/// One entry for each penalty that was tried.
}  // namespace gebvkit
