#include "solvers/coordinate_descent.hpp"

#include <algorithm>
#include <limits>

#include "runtime/parallel.hpp"
#include "solvers/duplicates.hpp"

namespace gebvkit {
namespace {

/// A pure ridge has no L1 penalty to measure by, so it is measured as if it had this ratio.
constexpr double kSmallestL1Ratio = 1e-3;
/// Sweeps go this far inside the tolerance, so that the check over all predictors seldom fails.
constexpr double kSweepMargin = 0.8;
/// An update this small, in tolerances, is not worth its pass over the residual.
constexpr double kNegligible = 0.1;
/// Predictors whose extrapolated correlation reaches this share of their penalty are swept.
constexpr double kScreening = 0.96;

}  // namespace

template <class Real>
CoordinateDescent<Real>::CoordinateDescent(const Regression& regression, const Penalty& penalty)
    : regression_(regression),
      effects_(Vector::Zero(regression.predictors())),
      pure_lasso_(penalty.l1_ratio == 1) {
  const double n = regression.total_weight();
  const Eigen::ArrayXd scales = penalty.standardize ? Vector(regression.variances().cwiseSqrt())
                                                    : Vector::Ones(regression.predictors());
  l1_units_ = n * penalty.l1_ratio * penalty.weights.array() * scales;
  l2_units_ = n * (1 - penalty.l1_ratio) * penalty.weights.array() * scales.square();
  tolerance_units_ = n * (penalty.l1_ratio > 0 ? penalty.l1_ratio : kSmallestL1Ratio) * scales;
  resolution_ = 16 * std::numeric_limits<Real>::epsilon() *
                (n * regression.variances() * regression.total_squares()).cwiseSqrt();

  Vector usable = regression.squared_norms() * regression.total_squares();
  if (pure_lasso_) usable(redundant_predictors(regression, l1_units_)).setZero();
  for (Index j = 0; j < regression.predictors(); ++j) {
    if (usable[j] == 0) continue;
    candidates_.push_back(j);
    if (penalty.weights[j] == 0) working_.push_back(j);
  }
  refresh_residual();
  converge();
  correlations_ = regression.correlations(regression.residual<double>(effects()));
  for (const Index j : candidates_) {
    if (penalty.weights[j] == 0) continue;
    alpha_ =
        std::max(alpha_, std::abs(correlations_[j]) / (penalty.weights[j] * tolerance_units_[j]));
  }
  earlier_effects_ = effects_;
  earlier_correlations_ = correlations_;
  earlier_alpha_ = alpha_;
}

template <class Real>
void CoordinateDescent<Real>::solve(double alpha, double tolerance) {
  tolerance_ = tolerance;
  if (!pure_lasso_) {  // the Hessian then depends on alpha
    hessian_ = {};
    factored_.clear();
  }
  extrapolate_to(alpha);
  do {
    refresh_residual();
    converge();
    correlations_ = regression_.correlations(residual_);
  } while (admit_violators());
}

template <class Real>
void CoordinateDescent<Real>::restart_from(const SparseEffects& effects, double alpha) {
  earlier_effects_ = effects_ = effects.to_dense(regression_.predictors());
  earlier_correlations_ = correlations_ =
      regression_.correlations(regression_.residual<Real>(effects));
  earlier_alpha_ = alpha_ = alpha;
}

template <class Real>
SparseEffects CoordinateDescent<Real>::effects() const {
  SparseEffects sparse;
  for (const Index j : working_) sparse.push_back(j, effects_[j]);
  return sparse;
}

/// The LASSO path is piecewise linear in alpha, so the last two solutions predict both the next one
/// and which predictors are about to enter. The latter is a sharper screen than the strong rule.
template <class Real>
void CoordinateDescent<Real>::extrapolate_to(double alpha) {
  const double last_fall = earlier_alpha_ - alpha_;
  const double reach = last_fall > 0 ? std::clamp((alpha_ - alpha) / last_fall, 0.0, 1.0) : 0;
  earlier_alpha_ = std::exchange(alpha_, alpha);
  working_.clear();
  for (const Index j : candidates_) {
    const double effect = effects_[j], correlation = correlations_[j];
    const double next = effect + reach * (effect - std::exchange(earlier_effects_[j], effect));
    const double next_correlation =
        correlation + reach * (correlation - std::exchange(earlier_correlations_[j], correlation));
    effects_[j] = next * effect > 0 ? next : 0;
    if (effect != 0 || std::abs(next_correlation) >= kScreening * l1(j)) working_.push_back(j);
  }
}

template <class Real>
double CoordinateDescent<Real>::violation(Index j, double correlation) const {
  const double effect = effects_[j];
  const double gap = effect == 0
                         ? std::abs(correlation) - l1(j)
                         : std::abs(correlation - l2(j) * effect - std::copysign(l1(j), effect));
  return gap / std::max(tolerance_ * alpha_ * tolerance_units_[j], resolution_[j]);
}

/// Sweeps crawl where markers are in strong LD. Once they have cost as much as a Newton step would,
/// that step is taken.
template <class Real>
void CoordinateDescent<Real>::converge() {
  const double sweep_cost =
      static_cast<double>(working_.size()) * (regression_.markers().rows() + 500);
  for (double spent = 0; sweep() > kSweepMargin; spent += sweep_cost) {
    check_interrupt();
    if (spent > newton_cost()) {
      newton_step();
      spent = 0;
    }
  }
}

/// Returns the worst violation that it met. A fresh order each time converges far faster among
/// correlated markers than the order of the map.
template <class Real>
double CoordinateDescent<Real>::sweep() {
  random_.shuffle(working_);
  double worst = 0;
  for (Index k = 0; k < std::ssize(working_); ++k) {
    const Index j = working_[k];
    if (k + 1 < std::ssize(working_)) regression_.prefetch(working_[k + 1]);
    const double correlation = regression_.correlation(j, residual_);
    const double off = violation(j, correlation);
    if (off < kNegligible) continue;
    worst = std::max(worst, off);
    const double squared_norm = regression_.squared_norms()[j];
    const double pull = correlation + squared_norm * effects_[j];
    const double effect =
        std::copysign(std::max(0.0, std::abs(pull) - l1(j)), pull) / (squared_norm + l2(j));
    regression_.subtract(j, effect - std::exchange(effects_[j], effect), residual_);
  }
  return worst;
}

/// In rows of a single-precision dot product, as the cost of a sweep is.
template <class Real>
double CoordinateDescent<Real>::newton_cost() const {
  const auto has_effect = [&](Index j) { return effects_[j] != 0; };
  const double size = std::ranges::count_if(working_, has_effect);
  const double kept = std::ranges::count_if(factored_, has_effect);
  const double rows = regression_.markers().rows(), leaving = std::ssize(factored_) - kept;
  const double per_product = regression_.markers().has_integer_products() ? rows / 4 : 3 * rows;
  return (size - kept) * (size + kept) / 2 * per_product +
         (3 * (size - kept) + 20 * leaving + 50) * size * size + 8 * size * rows;
}

template <class Real>
void CoordinateDescent<Real>::update_hessian() {
  // Keeps dependent predictors in the step, along which they then run until one reaches 0.
  constexpr double kDamping = 100 * kCollinear;
  for (Index k = std::ssize(factored_) - 1; k >= 0; --k) {
    if (effects_[factored_[k]] != 0) continue;
    hessian_.remove(k);
    factored_.erase(factored_.begin() + k);
  }
  for (const Index j : effects().predictors) {
    if (std::ranges::find(factored_, j) != factored_.end()) continue;
    check_interrupt();
    Vector products(factored_.size());
    regression_.cross_products(j, factored_, products.data());
    const Vector column =
        hessian_.new_column(products, (1 + kDamping) * regression_.squared_norms()[j] + l2(j));
    if (column.size() == 0) continue;
    hessian_.append(column);
    factored_.push_back(j);
  }
}

/// Minimises over the effects that are not 0, keeping their signs. One that reaches 0 stays there.
template <class Real>
void CoordinateDescent<Real>::newton_step() {
  update_hessian();
  const Residual<double> residual = regression_.residual<double>(effects());
  std::vector<double> slopes;
  for (const Index j : factored_) {
    slopes.push_back(regression_.correlation(j, residual) - l2(j) * effects_[j] -
                     std::copysign(l1(j), effects_[j]));
  }
  for (double left = 1; left > 0;) {
    check_interrupt();
    const Vector step =
        left * hessian_.solve(Eigen::Map<Vector>(slopes.data(), std::ssize(slopes)));
    double length = 1;
    Index blocking = -1;
    for (Index k = 0; k < step.size(); ++k) {
      const double effect = effects_[factored_[k]];
      if (l1(factored_[k]) > 0 && effect * (effect + length * step[k]) < 0) {
        length = -effect / step[k];
        blocking = k;
      }
    }
    effects_(factored_) += length * step;
    left *= 1 - length;
    if (blocking < 0) break;
    effects_[factored_[blocking]] = 0;
    hessian_.remove(blocking);
    factored_.erase(factored_.begin() + blocking);
    slopes.erase(slopes.begin() + blocking);
  }
  refresh_residual();
}

/// Checks all predictors, and adds those out of the working set that want an effect.
template <class Real>
bool CoordinateDescent<Real>::admit_violators() {
  const auto near = [&](Index j) {
    return effects_[j] != 0 || std::abs(correlations_[j]) >= kScreening * l1(j);
  };
  working_.clear();
  std::ranges::copy_if(candidates_, std::back_inserter(working_), near);
  return std::ranges::any_of(working_, [&](Index j) { return violation(j, correlations_[j]) > 1; });
}

template class CoordinateDescent<float>;
template class CoordinateDescent<double>;

}  // namespace gebvkit
