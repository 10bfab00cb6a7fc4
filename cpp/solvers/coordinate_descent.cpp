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
constexpr double kSweepMargin = 0.9;
/// With many predictors for each row, that check takes the time, and sweeps are cheap. So beyond
/// this many they go further inside in proportion, down to the least share.
constexpr double kWide = 25, kLeastShare = 0.2;
/// An update this small, in tolerances, is not worth its pass over the residual.
constexpr double kNegligible = 0.25;
/// Sweeps over just the predictors that still move, between two over the whole working set.
constexpr int kShortSweeps = 4;
/// Those go this far past each minimum, because neighbours in LD take part of every update back.
constexpr double kOverRelaxation = 1.5;
/// Predictors whose extrapolated correlation reaches this share of their penalty are swept.
constexpr double kScreening = 0.98;
/// Those at this share of it may do so at the next penalty, and are followed.
constexpr double kNear = 0.92;
/// Bounds the Hessian's memory, at about 130 MB.
constexpr double kLargestNewtonStep = 4000;

}  // namespace

template <class Real>
CoordinateDescent<Real>::CoordinateDescent(const Regression& regression, const Penalty& penalty)
    : regression_(regression),
      coordinates_(regression.predictors()),
      pure_lasso_(penalty.l1_ratio == 1),
      sweep_share_(std::clamp(kWide * regression.markers().rows() / regression.predictors(),
                              kLeastShare, 1.0)) {
  const double n = regression.total_weight(), ratio = penalty.l1_ratio;
  const double resolution =
      16 * std::numeric_limits<Real>::epsilon() * std::sqrt(n * regression.total_squares());
  Vector l1_units(regression.predictors());
  for (Index j = 0; j < regression.predictors(); ++j) {
    const double spread = std::sqrt(regression.variances()[j]),
                 scale = penalty.standardize ? spread : 1;
    l1_units[j] = n * ratio * penalty.weights[j] * scale;
    coordinates_[j] = {.squared_norm = regression.squared_norms()[j],
                       .l1_unit = l1_units[j],
                       .l2_unit = n * (1 - ratio) * penalty.weights[j] * square(scale),
                       .tolerance_unit = n * (ratio > 0 ? ratio : kSmallestL1Ratio) * scale,
                       .resolution = resolution * spread};
  }

  Vector usable = regression.squared_norms() * regression.total_squares();
  if (pure_lasso_) usable(redundant_predictors(regression, l1_units)).setZero();
  watch_list_ = std::make_unique<WatchList>(regression, l1_units);
  for (Index j = 0; j < regression.predictors(); ++j) {
    if (usable[j] == 0) watch_list_->ignore(j);
    if (usable[j] != 0 && penalty.weights[j] == 0) working_.push_back(j);
  }
  refresh_residual();
  converge();
  for (const auto& [j, correlation] : watch_list_->reaching(residual_, 0)) {
    if (penalty.weights[j] == 0) continue;
    alpha_ = std::max(
        alpha_, std::abs(correlation) / (penalty.weights[j] * coordinates_[j].tolerance_unit));
  }
  earlier_alpha_ = alpha_;
  check_all();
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
  } while (!check_all());
}

template <class Real>
void CoordinateDescent<Real>::restart_from(const SparseEffects& effects, double alpha) {
  for (const Index j : working_) coordinates_[j].effect = 0;
  working_ = effects.predictors;
  for (Index k = 0; k < effects.size(); ++k) coordinates_[working_[k]].effect = effects.values[k];
  earlier_alpha_ = alpha_ = alpha;
  refresh_residual();
  check_all();
}

template <class Real>
SparseEffects CoordinateDescent<Real>::effects() const {
  SparseEffects sparse;
  for (const Index j : working_) sparse.push_back(j, coordinates_[j].effect);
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
  for (const auto& [j, correlation] : near_) {
    Coordinate& at = coordinates_[j];
    const double effect = at.effect, earlier = std::exchange(at.correlation, correlation);
    const double next = effect + reach * (effect - std::exchange(at.earlier_effect, effect));
    const double next_correlation =
        correlation + (earlier == 0 ? 0 : reach * (correlation - earlier));
    at.effect = next * effect > 0 ? next : 0;
    if (effect != 0 || std::abs(next_correlation) >= kScreening * alpha_ * at.l1_unit)
      working_.push_back(j);
  }
}

/// A fresh order each time converges far faster than the order of the map, but sweeps still crawl
/// where markers are in strong LD. Once they have cost as much as a Newton step would, it is taken.
template <class Real>
void CoordinateDescent<Real>::converge() {
  const double visit_cost = regression_.markers().rows() + 500;
  for (double spent = 0;;) {
    random_.shuffle(working_);
    Indices visits = working_;
    spent += visit_cost * std::ssize(visits);
    if (sweep(visits, 1)) return;
    for (int round = 0; round < kShortSweeps; ++round) {
      spent += visit_cost * std::ssize(visits);
      if (sweep(visits, kOverRelaxation)) break;
    }
    if (spent > newton_cost()) {
      newton_step();
      spent = 0;
    }
  }
}

/// True if it met nothing far from optimal. It leaves in `visits` those that moved.
template <class Real>
bool CoordinateDescent<Real>::sweep(Indices& visits, double relaxation) {
  check_interrupt();
  bool converged = true;
  Index moved = 0;
  for (Index k = 0, size = std::ssize(visits); k < size; ++k) {
    const Index j = visits[k], ahead = visits[std::min(k + 2, size - 1)];
    regression_.prefetch(ahead);
    __builtin_prefetch(&coordinates_[ahead]);
    Coordinate& at = coordinates_[j];
    const double correlation = regression_.correlation(j, residual_);
    const double off = gap(at, correlation), allowed = allowed_gap(at, sweep_share_);
    if (off < kNegligible * allowed) continue;
    visits[moved++] = j;
    converged &= off <= kSweepMargin * allowed;
    const double unshrunk = correlation + at.squared_norm * at.effect;
    const double shrunk =
        std::copysign(std::max(0.0, std::abs(unshrunk) - alpha_ * at.l1_unit), unshrunk);
    const double best = shrunk / (at.squared_norm + alpha_ * at.l2_unit);
    const double beyond = at.effect + relaxation * (best - at.effect);
    const double effect = beyond * best > 0 && at.effect * best >= 0 ? beyond : best;
    regression_.subtract(j, effect - std::exchange(at.effect, effect), residual_);
  }
  visits.resize(moved);
  return converged;
}

/// In rows of a single-precision dot product, as the cost of a sweep is.
template <class Real>
double CoordinateDescent<Real>::newton_cost() const {
  const auto has_effect = [&](Index j) { return coordinates_[j].effect != 0; };
  const double size = std::ranges::count_if(working_, has_effect);
  if (size > kLargestNewtonStep) return std::numeric_limits<double>::infinity();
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
    if (coordinates_[factored_[k]].effect != 0) continue;
    hessian_.remove(k);
    factored_.erase(factored_.begin() + k);
  }
  for (const Index j : effects().predictors) {
    if (std::ranges::find(factored_, j) != factored_.end()) continue;
    check_interrupt();
    Vector products(factored_.size());
    regression_.cross_products(j, factored_, products.data());
    const Vector column = hessian_.new_column(
        products, (1 + kDamping) * coordinates_[j].squared_norm + alpha_ * coordinates_[j].l2_unit);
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
    slopes.push_back(pull(coordinates_[j], regression_.correlation(j, residual)));
  }
  for (double left = 1; left > 0;) {
    check_interrupt();
    const Vector step =
        left * hessian_.solve(Eigen::Map<Vector>(slopes.data(), std::ssize(slopes)));
    double length = 1;
    Index blocking = -1;
    for (Index k = 0; k < step.size(); ++k) {
      const Coordinate& at = coordinates_[factored_[k]];
      if (at.l1_unit > 0 && at.effect * (at.effect + length * step[k]) < 0) {
        length = -at.effect / step[k];
        blocking = k;
      }
    }
    for (Index k = 0; k < step.size(); ++k) coordinates_[factored_[k]].effect += length * step[k];
    left *= 1 - length;
    if (blocking < 0) break;
    coordinates_[factored_[blocking]].effect = 0;
    hessian_.remove(blocking);
    factored_.erase(factored_.begin() + blocking);
    slopes.erase(slopes.begin() + blocking);
  }
  refresh_residual();
}

/// Whether all predictors are optimal. Those near their penalty become the working set.
template <class Real>
bool CoordinateDescent<Real>::check_all() {
  near_ = watch_list_->reaching(residual_, kNear * alpha_);
  // An effect that is not 0 must be checked even if its correlation has fallen out of sight.
  ++checks_;
  for (const auto& sighting : near_) coordinates_[sighting.predictor].last_check = checks_;
  for (const Index j : working_) {
    if (coordinates_[j].effect != 0 && coordinates_[j].last_check != checks_)
      near_.push_back({j, regression_.correlation(j, residual_)});
  }
  working_.clear();
  bool optimal = true;
  for (const auto& [j, correlation] : near_) {
    const Coordinate& at = coordinates_[j];
    if (at.effect != 0 || std::abs(correlation) >= kScreening * alpha_ * at.l1_unit)
      working_.push_back(j);
    optimal &= gap(at, correlation) <= allowed_gap(at);
  }
  return optimal;
}

template class CoordinateDescent<float>;
template class CoordinateDescent<double>;

}  // namespace gebvkit
