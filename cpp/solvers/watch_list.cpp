#include "solvers/watch_list.hpp"

#include <limits>

namespace gebvkit {

/// A marker's correlation is a plain inner product: of its calls and loadings, with the residual's
/// sums and fixed coordinates. Levels also reach within individuals, and are always watched.
WatchList::WatchList(const Regression& regression, Indices candidates, const Vector& l1_units)
    : candidates_(std::move(candidates)), last_watched_(regression.predictors()) {
  const auto weights = regression.individual_weights().array();
  inverse_roots_ = (weights > 0).select(weights.rsqrt(), 0);
  const Vector squared_norms =
      2 * regression.total_weight() * regression.variances() - regression.squared_norms();
  inverse_norms_ = squared_norms(candidates_).array().rsqrt();
  limits_ = l1_units(candidates_).cwiseProduct(inverse_norms_);
  for (Index k = 0; k < limits_.size(); ++k) {
    if (candidates_[k] >= regression.markers().cols()) limits_[k] = 0;
  }
  bounds_ = Vector::Constant(limits_.size(), std::numeric_limits<double>::infinity());
}

template <class Real>
const Indices& WatchList::update(const Residual<Real>& residual, double alpha) {
  Vector direction(inverse_roots_.size() + residual.fixed.size());
  direction << residual.individuals.head(inverse_roots_.size())
                   .template cast<double>()
                   .cwiseProduct(inverse_roots_),
      residual.fixed;
  length_ = std::max(direction.norm(), std::numeric_limits<double>::min());
  direction /= length_;
  if (direction_.size() > 0) travelled_ += (direction - direction_).norm();
  direction_ = std::move(direction);

  const double reach = alpha / length_;
  positions_.resize(candidates_.size());
  Index count = 0;
  for (Index k = 0; k < bounds_.size(); ++k) {
    positions_[count] = k;
    count += bounds_[k] + travelled_ >= reach * limits_[k] ? 1 : 0;
  }
  watched_.resize(count);
  ++updates_;
  for (Index k = 0; k < count; ++k)
    last_watched_[watched_[k] = candidates_[positions_[k]]] = updates_;
  return watched_;
}

template const Indices& WatchList::update(const Residual<float>&, double);
template const Indices& WatchList::update(const Residual<double>&, double);

}  // namespace gebvkit
