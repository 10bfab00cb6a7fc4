#include "solvers/lars.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

/// Knots closer than this share of the penalty are one knot.
constexpr double kTie = 1e-11;
/// A correlation that nears the penalty more slowly than this runs beside it, and never meets it.
constexpr double kParallel = 1e-9;
/// Below this share of the first penalty, correlations are rounding error.
constexpr double kLastPenalty = 1e-9;

/// The search for a knot first looks this many mean steps ahead.
constexpr double kLookAhead = 2;

/// What turns a predictor's correlation into the penalty at which it enters.
Vector scales_of(const Regression& regression) {
  return regression.variances().cwiseSqrt() * regression.total_weight();
}

}  // namespace

LarsPath::LarsPath(const Regression& regression)
    : regression_(regression),
      scales_(scales_of(regression)),
      watch_list_(regression, scales_),
      residual_(regression.residual<double>()),
      record_spread_(std::sqrt(regression.total_squares() / regression.total_weight())) {
  const auto usable = regression.squared_norms().array() > 0;
  const Vector correlations = regression.correlations(residual_);
  first_penalty_ = penalty_ =
      usable.select(correlations.array().abs() / scales_.array(), 0).maxCoeff();
  if (penalty_ <= kTie * record_spread_) penalty_ = 0;
  mean_length_ = penalty_ / 50;
}

bool LarsPath::advance() {
  const double start = penalty_;
  // Predictors that tie enter, or leave, one at a time, in moves of length 0 that are not steps.
  while (penalty_ > 0 && penalty_ >= start * (1 - kTie)) {
    check_interrupt();
    find_direction();
    move_to(next_knot());
  }
  if (start > 0) ++steps_;
  return start > 0;
}

SparseEffects LarsPath::effects() const {
  SparseEffects sparse;
  for (Index k = 0; k < std::ssize(effects_); ++k) sparse.push_back(active_[k], effects_[k]);
  return sparse;
}

void LarsPath::find_direction() {
  if (entrant_) {
    active_.push_back(entrant_->predictor);
    cholesky_.append(entrant_->cholesky_column);
    watch_list_.ignore(entrant_->predictor);
    signs_.push_back(entrant_->sign);
    effects_.push_back(0);
    entrant_.reset();
  }
  const Eigen::Map<const Vector> signs(signs_.data(), std::ssize(signs_));
  direction_ = cholesky_.solve(signs.cwiseProduct(scales_(active_)));
  move_ = regression_.fitted({active_, {direction_.begin(), direction_.end()}});
}

/// Correlations are linear along a step. So a predictor that is below the penalty at some reach was
/// below it all the way there, and the knot is the nearest among those that are not.
LarsPath::Knot LarsPath::next_knot() {
  const Knot exit = nearest_exit({.length = penalty_});
  const double tie = kTie * penalty_;
  for (double horizon = kLookAhead * mean_length_ + 2 * tie;; horizon *= 3) {
    const double reach = std::min(horizon, exit.length + tie);
    for (std::vector<Knot> entries = entries_within(reach);;) {
      Knot knot = exit;
      for (const Knot& entry : entries) {
        if (precedes(entry.length, entry.predictor, knot)) knot = entry;
      }
      if (knot.length + tie > horizon) break;
      if (penalty_ - knot.length < kLastPenalty * first_penalty_) return {.length = penalty_};
      if (knot.sign == 0) return knot;
      Vector products(active_.size());
      regression_.cross_products(knot.predictor, active_, products.data());
      knot.cholesky_column =
          cholesky_.new_column(products, regression_.squared_norms()[knot.predictor]);
      if (knot.cholesky_column.size() > 0) return knot;
      watch_list_.ignore(knot.predictor);
      std::erase_if(entries, [&](const Knot& entry) { return entry.predictor == knot.predictor; });
      collinear_.push_back(knot.predictor);
    }
  }
}

bool LarsPath::precedes(double length, Index predictor, const Knot& other) const {
  const bool tied = std::abs(length - other.length) <= kTie * penalty_;
  return tied ? predictor < other.predictor : length < other.length;
}

LarsPath::Knot LarsPath::nearest_exit(Knot nearest) const {
  for (Index k = 0; k < direction_.size(); ++k) {
    if (signs_[k] * direction_[k] >= 0) continue;
    const double length = std::max(0.0, -effects_[k] / direction_[k]);
    const Index predictor = active_[k];
    if (precedes(length, predictor, nearest)) nearest = {.length = length, .predictor = predictor};
  }
  return nearest;
}

/// The watch list rules out most predictors, and single precision nearly all the others.
std::vector<LarsPath::Knot> LarsPath::entries_within(double reach) {
  Residual<double> ahead = residual_;
  ahead.add(-reach, move_);
  const double unit = 1 / record_spread_;
  std::vector<Knot> entries;
  for (const auto& [j, rough] :
       watch_list_.reaching(ahead.scaled<float>(unit), unit * (penalty_ - reach))) {
    const double correlation = regression_.correlation(j, residual_) / scales_[j];
    const double slope = regression_.correlation(j, move_) / scales_[j];
    const double sign = correlation - reach * slope > 0 ? 1 : -1, closing = 1 - sign * slope;
    if (closing <= kParallel) continue;
    entries.push_back({std::max(0.0, (penalty_ - sign * correlation) / closing), j, sign});
  }
  return entries;
}

void LarsPath::move_to(Knot knot) {
  penalty_ -= knot.length;
  mean_length_ += (knot.length - mean_length_) / 5;
  residual_.add(-knot.length, move_);
  for (Index k = 0; k < direction_.size(); ++k) effects_[k] += knot.length * direction_[k];
  if (knot.sign != 0) {
    entrant_ = std::move(knot);
  } else if (knot.predictor >= 0) {
    const Index position = std::ranges::find(active_, knot.predictor) - active_.begin();
    active_.erase(active_.begin() + position);
    cholesky_.remove(position);
    signs_.erase(signs_.begin() + position);
    effects_.erase(effects_.begin() + position);
    watch_list_.watch(knot.predictor);
    for (const Index j : std::exchange(collinear_, {})) watch_list_.watch(j);
  }
}

PenaltyPath lars_path(const Regression& regression, Index max_steps) {
  LarsPath path(regression);
  PenaltyPath knots;
  do {
    knots.penalties.push_back(path.penalty());
    knots.effects.push_back(path.effects());
  } while (path.steps() < max_steps && path.advance());
  return knots;
}

PenaltyPath lars_at_size(const Regression& regression, Index size, Index counted) {
  LarsPath path(regression);
  const auto counts = [&](Index j) { return j < counted; };
  while (std::ranges::count_if(path.effects().predictors, counts) < size && path.advance()) {
  }
  return {{path.penalty()}, {path.effects()}};
}

}  // namespace gebvkit
