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

}  // namespace

LarsPath::LarsPath(const Regression& regression) : regression_(regression), gram_(regression) {
  const auto usable = regression.squared_norms().array() > 0;
  units_ = usable.select(regression.variances().array().rsqrt() / regression.total_weight(), 0);
  may_enter_.assign(usable.begin(), usable.end());
  correlations_ = regression.correlations(regression.residual<double>()).cwiseProduct(units_);
  first_penalty_ = penalty_ = correlations_.cwiseAbs().maxCoeff();
  const double record_spread = std::sqrt(regression.total_squares() / regression.total_weight());
  if (penalty_ <= kTie * record_spread) penalty_ = 0;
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
  for (Index k = 0; k < std::ssize(effects_); ++k) sparse.push_back(gram_.active()[k], effects_[k]);
  return sparse;
}

void LarsPath::find_direction() {
  if (entrant_) {
    gram_.add(entrant_->predictor);
    cholesky_.append(entrant_->cholesky_column);
    may_enter_[entrant_->predictor] = 0;
    signs_.push_back(entrant_->sign);
    effects_.push_back(0);
    entrant_.reset();
  }
  const Eigen::Map<const Vector> signs(signs_.data(), std::ssize(signs_));
  direction_ = cholesky_.solve(signs.cwiseQuotient(units_(gram_.active())));
  gram_.multiply(direction_, slopes_);
  slopes_.head(units_.size()).array() *= units_.array();
}

LarsPath::Knot LarsPath::next_knot() {
  const Knot exit = nearest_exit({.length = penalty_});
  while (true) {
    Knot knot = nearest_entry(exit);
    if (penalty_ - knot.length < kLastPenalty * first_penalty_) return {.length = penalty_};
    if (knot.sign == 0) return knot;
    knot.cholesky_column = cholesky_.new_column(gram_.products_with_active(knot.predictor),
                                                regression_.squared_norms()[knot.predictor]);
    if (knot.cholesky_column.size() > 0) return knot;
    may_enter_[knot.predictor] = 0;
    collinear_.push_back(knot.predictor);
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
    const Index predictor = gram_.active()[k];
    if (precedes(length, predictor, nearest)) nearest = {.length = length, .predictor = predictor};
  }
  return nearest;
}

LarsPath::Knot LarsPath::nearest_entry(Knot nearest) const {
  double reach = nearest.length + kTie * penalty_;
  for (Index j = 0; j < correlations_.size(); ++j) {
    const double at_reach = correlations_[j] - reach * slopes_[j];
    if (std::abs(at_reach) < penalty_ - reach || may_enter_[j] == 0) continue;
    const double sign = at_reach > 0 ? 1 : -1, closing = 1 - sign * slopes_[j];
    if (closing <= kParallel) continue;
    const double length = std::max(0.0, (penalty_ - sign * correlations_[j]) / closing);
    if (!precedes(length, j, nearest)) continue;
    nearest = {.length = length, .predictor = j, .sign = sign};
    reach = length + kTie * penalty_;
  }
  return nearest;
}

void LarsPath::move_to(Knot knot) {
  penalty_ -= knot.length;
  correlations_ -= knot.length * slopes_.head(correlations_.size());
  for (Index k = 0; k < direction_.size(); ++k) effects_[k] += knot.length * direction_[k];
  if (knot.sign != 0) {
    entrant_ = std::move(knot);
  } else if (knot.predictor >= 0) {
    const Index position =
        std::ranges::find(gram_.active(), knot.predictor) - gram_.active().begin();
    gram_.remove(position);
    cholesky_.remove(position);
    signs_.erase(signs_.begin() + position);
    effects_.erase(effects_.begin() + position);
    may_enter_[knot.predictor] = 1;
    for (const Index j : std::exchange(collinear_, {})) may_enter_[j] = 1;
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
