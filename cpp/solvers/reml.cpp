#include "solvers/reml.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

/// A variance stays within this many powers of e of the residual variance: about a million-fold.
constexpr double kLogRange = 14;
/// Beyond this many a variance is practically 0, and rounding can outweigh a profile's curvature.
constexpr double kLogInterior = 9;

struct Minimum {
  double at, curvature;
};

/// The lowest minimum on a grid over [low, high], refined by Newton's method within its bracket.
Minimum minimise(const auto& function, double low, double high) {
  // Where the function is flat to rounding, Newton steps can cycle, and only halving ends.
  constexpr int kIntervals = 14, kMostNewtonSteps = 20;
  constexpr double kDifference = 1e-3, kTolerance = 1e-5;
  const Vector grid = Vector::LinSpaced(kIntervals + 1, low, high);
  Index best = 0;
  Vector(grid.unaryExpr(function)).minCoeff(&best);
  double at = grid[best], curvature = 0;
  double left = grid[std::max<Index>(best - 1, 0)],
         right = grid[std::min<Index>(best + 1, kIntervals)];
  double step = 1;
  for (int steps = 0; std::abs(step) > kTolerance; ++steps) {
    check_interrupt();
    const double before = function(at - kDifference), after = function(at + kDifference);
    const double slope = (after - before) / (2 * kDifference);
    curvature = (before - 2 * function(at) + after) / square(kDifference);
    (slope < 0 ? left : right) = at;
    step = -slope / curvature;
    const bool inside = curvature > 0 && at + step >= left && at + step <= right;
    if (!inside || steps >= kMostNewtonSteps) step = (left + right) / 2 - at;
    at += step;
  }
  return {at, curvature};
}

/// The step within [low, high] that minimises gradient' step + step' curvature step / 2.
Vector bounded_step(const Vector& gradient, const Matrix& curvature, const Vector& low,
                    const Vector& high) {
  constexpr int kSweeps = 5000;
  Vector step = Vector::Zero(gradient.size());
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (Index k = 0; k < step.size(); ++k) {
      const double slope = gradient[k] + curvature.col(k).dot(step);
      step[k] = std::clamp(step[k] - slope / std::max(curvature(k, k), 1e-300), low[k], high[k]);
    }
  }
  return step;
}

}  // namespace

Reml::Reml(std::unique_ptr<MixedEquations> equations, double degrees_of_freedom,
           const Vector& given)
    : equations_(std::move(equations)), df_(degrees_of_freedom), start_(given) {
  const Vector traces = equations_->traces();
  for (Index k = 0; k < given.size(); ++k) {
    if (!std::isnan(given[k])) continue;
    start_[k] = df_ / traces[k];
    free_.push_back(k);
  }
}

RemlFit Reml::fit(const RightSide& records) const {
  if (records.total_squares == 0) {
    Vector ratios = start_;
    ratios(free_).setZero();
    const Matrix none = Matrix::Zero(ratios.size(), ratios.size());
    return {ratios, 0, none, none, free_, Vector::Zero(records.values.size())};
  }
  return has_profile() ? search_profile(records) : average_information(records);
}

double Reml::deviance(const MixedEquations::Solution& solution) const {
  if (solution.weighted_squares <= 0) return std::numeric_limits<double>::infinity();
  return solution.log_determinant + df_ * std::log(solution.weighted_squares);
}

/// A profile's likelihood is so cheap that its whole range can be searched.
RemlFit Reml::search_profile(const RightSide& records) const {
  constexpr double kFurther = 4;
  const auto ratio_at = [&](double log_ratio) { return start_[0] * std::exp(log_ratio); };
  for (double near = start_[0];;) {
    const MixedEquations::Profile profile = equations_->profile(records, near);
    const double high = std::min(kLogRange, std::log(profile.largest_ratio / start_[0]));
    const Minimum best = minimise(
        [&](double at) { return deviance(profile.likelihood(ratio_at(at))); }, -kLogRange, high);
    if (best.at == high && high < kLogRange) {
      near = kFurther * profile.largest_ratio;
      continue;
    }
    const double ratio = ratio_at(best.at);
    const bool interior = std::abs(best.at) < kLogInterior && best.curvature > 0;
    const double variance = interior ? 2 * square(ratio) / best.curvature : 0;
    return {Vector::Constant(1, ratio),
            profile.likelihood(ratio).weighted_squares / df_,
            Matrix::Constant(1, 1, variance),
            Matrix::Constant(1, 1, square(variance / 2) * profile.trace_variance(ratio)),
            interior ? Indices() : free_,
            profile.values(ratio)};
  }
}

/// Gilmour, Thompson and Cullis (1995), with steps kept in range and halved until they gain.
RemlFit Reml::average_information(const RightSide& records) const {
  constexpr int kMostIterations = 200, kMostHalvings = 30;
  const double smallest_gain = equations_->smallest_gain();
  const Vector low = start_(free_) * std::exp(-kLogRange),
               high = start_(free_) * std::exp(kLogRange);
  Vector ratios = start_;
  ratios(free_) /= std::ssize(free_);
  auto solution = equations_->solve(ratios, records);
  if (std::isinf(deviance(solution))) {
    throw InputError("The mixed-model equations are singular at these variance ratios.");
  }
  Matrix curvature, trace_covariance;
  for (int iteration = 0; !free_.empty() && iteration < kMostIterations; ++iteration) {
    const auto slopes = equations_->slopes(ratios, solution);
    solution.factor = Matrix();
    trace_covariance = slopes.trace_covariance;
    const Vector shares = slopes.squares(free_) / solution.weighted_squares;
    const Vector gradient = slopes.traces(free_) - df_ * shares;
    curvature = df_ * (slopes.information(free_, free_) / solution.weighted_squares -
                       shares * shares.transpose());
    Vector step = bounded_step(gradient, curvature, low - ratios(free_), high - ratios(free_));
    int halvings = 0;
    for (; halvings < kMostHalvings && -gradient.dot(step) > smallest_gain; ++halvings, step /= 2) {
      check_interrupt();
      Vector tried = ratios;
      tried(free_) = (ratios(free_) + step).cwiseMax(low);
      auto next = equations_->solve(tried, records);
      if (deviance(next) < deviance(solution)) {
        ratios = tried;
        solution = std::move(next);
        break;
      }
    }
    if (solution.factor.size() == 0) break;
  }

  const Matrix none = Matrix::Zero(ratios.size(), ratios.size());
  RemlFit fit{ratios, solution.weighted_squares / df_, none, none, {}, solution.values};
  Indices interior, positions;
  for (Index k = 0; k < std::ssize(free_); ++k) {
    if (ratios[free_[k]] < 2 * low[k] || ratios[free_[k]] > high[k] / 2) {
      fit.at_boundary.push_back(free_[k]);
    } else {
      interior.push_back(free_[k]);
      positions.push_back(k);
    }
  }
  if (!interior.empty()) {
    const Matrix identity = Matrix::Identity(std::ssize(interior), std::ssize(interior));
    fit.covariance(interior, interior) =
        2 * Matrix(Matrix(curvature(positions, positions)).ldlt().solve(identity));
  }
  if (trace_covariance.size() > 0)
    fit.monte_carlo_covariance = fit.covariance * trace_covariance * fit.covariance / 4;
  return fit;
}

}  // namespace gebvkit
