#include "solvers/ridge.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/lapack.hpp"
#include "runtime/parallel.hpp"
#include "solvers/band_reduction.hpp"

namespace gebvkit {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// The relationships of Regression::rows(), with the fixed effects projected out.
Matrix projected_relationships(const Regression& regression, const Matrix& basis) {
  const Index n = regression.markers().rows(), size = basis.rows();
  Matrix kernel = allocate(size, size, "The relationship matrix");
  regression.markers().row_gram(kernel.topLeftCorner(n, n));
  kernel.bottomRows(size - n).setZero();
  const Vector roots = regression.individual_weights().cwiseSqrt();
  if ((roots.array() != 1).any()) {
    for (Index j = 0; j < n; ++j) {
      kernel.col(j).segment(j, n - j).array() *= roots[j] * roots.tail(n - j).array();
    }
  }
  if (basis.cols() > 1) {  // centring has already projected out the intercept
    Matrix product(size, basis.cols());
    lapack::multiply_symmetric(kernel, basis, product);
    product -= basis * (basis.transpose() * product) / 2;
    lapack::rank_update(-1, basis, product, kernel);
  }
  return kernel;
}

struct Minimum {
  double at, curvature;
  bool interior;
};

/// The lowest minimum on a grid over [low, high], refined by Newton's method within its bracket.
Minimum minimise(const auto& function, double low, double high) {
  constexpr int kIntervals = 14;
  constexpr double kDifference = 1e-3, kTolerance = 1e-5;
  const Vector grid = Vector::LinSpaced(kIntervals + 1, low, high);
  Index best = 0;
  Vector(grid.unaryExpr(function)).minCoeff(&best);
  double at = grid[best], curvature = 0;
  double left = grid[std::max<Index>(best - 1, 0)],
         right = grid[std::min<Index>(best + 1, kIntervals)];
  for (double step = 1; std::abs(step) > kTolerance; at += step) {
    check_interrupt();
    const double before = function(at - kDifference), after = function(at + kDifference);
    const double slope = (after - before) / (2 * kDifference);
    curvature = (before - 2 * function(at) + after) / square(kDifference);
    (slope > 0 ? right : left) = at;
    step = -slope / curvature;
    if (!(curvature > 0 && at + step >= left && at + step <= right)) step = (left + right) / 2 - at;
  }
  return {at, curvature, at > low && at < high && curvature > 0};
}

}  // namespace

RidgeFit fit_ridge(const Regression& regression, std::optional<double> ridge) {
  const MarkerMatrix& markers = regression.markers();
  const double df = regression.degrees_of_freedom();
  if (df < 1)
    throw InputError("The fixed effects leave no records to estimate anything else from.");
  const double mean_eigenvalue = regression.squared_norms().sum() / df;
  if (regression.total_squares() == 0 || mean_eigenvalue == 0) {
    return {Vector::Zero(markers.cols()), ridge.value_or(std::numeric_limits<double>::infinity()),
            regression.total_squares() / df, kNaN, !ridge};
  }

  const bool wide = markers.rows() <= markers.cols();
  const Regression::Rows rows = wide ? regression.rows() : Regression::Rows();
  const BandReduction system(wide ? projected_relationships(regression, rows.fixed_basis)
                                  : regression.gram());
  const Vector right_side =
      system.rotate(wide ? rows.records : regression.correlations(regression.residual<double>()));
  // y' V^-1 y, with V the records' covariance in units of the residual variance.
  const auto weighted_squares = [&](double penalty, const Vector& solution) {
    const double form = right_side.dot(solution);
    return wide ? penalty * form : regression.total_squares() - form;
  };

  RidgeFit fit{.effects = {},
               .ridge = ridge.value_or(0),
               .residual_variance = 0,
               .log_ridge_error = kNaN,
               .at_boundary = false};
  if (!ridge) {
    const auto deviance = [&](double log_ridge) {
      const auto solved = system.solve(std::exp(log_ridge), right_side);
      return df * std::log(weighted_squares(std::exp(log_ridge), solved.rotated)) +
             solved.log_determinant;
    };
    constexpr double kLogRange = 14;  // heritabilities from about 1e-6 to 1 - 1e-6
    const double centre = std::log(mean_eigenvalue);
    const Minimum best = minimise(deviance, centre - kLogRange, centre + kLogRange);
    fit.ridge = std::exp(best.at);
    fit.at_boundary = !best.interior;
    if (best.interior) fit.log_ridge_error = std::sqrt(2 / best.curvature);
  }
  const Vector rotated = system.solve(fit.ridge, right_side).rotated;
  fit.residual_variance = weighted_squares(fit.ridge, rotated) / df;
  fit.effects = system.rotate_back(rotated);
  if (wide) {
    fit.effects -= rows.fixed_basis * (rows.fixed_basis.transpose() * fit.effects);
    const Vector roots = regression.individual_weights().cwiseSqrt();
    fit.effects = markers.transpose_times(fit.effects.head(markers.rows()).cwiseProduct(roots));
  }
  fit.effects = (regression.squared_norms().array() > 0).select(fit.effects, 0);
  return fit;
}

}  // namespace gebvkit
