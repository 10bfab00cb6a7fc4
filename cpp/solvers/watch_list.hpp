#pragma once

#include "solvers/regression.hpp"

namespace gebvkit {

/// Spares a path most of its passes over all markers, without missing any that wants an effect.
///
/// By Cauchy and Schwarz, a marker's correlation with the residual's direction changes by no more
/// than the distance that this direction travels. So a marker that was far below its penalty needs
/// no new look until the direction has travelled that far, or the penalty has come down to it.
class WatchList {
 public:
  /// A predictor's L1 penalty is alpha times its entry of `l1_units`.
  WatchList(const Regression& regression, Indices candidates, const Vector& l1_units);

  /// Those whose correlation may reach their penalty at `alpha`, in order.
  template <class Real>
  const Indices& update(const Residual<Real>& residual, double alpha);

  bool watches(Index predictor) const { return last_watched_[predictor] == updates_; }

  /// Tells the correlation of the k-th of those.
  void observe(Index k, double correlation) {
    const Index position = positions_[k];
    bounds_[position] = std::abs(correlation) * inverse_norms_[position] / length_ - travelled_;
  }

 private:
  Indices candidates_, watched_, positions_;
  Vector inverse_roots_, direction_;
  Vector inverse_norms_, limits_, bounds_;  ///< of each candidate; a bound leaves out `travelled_`
  std::vector<int> last_watched_;
  int updates_ = 0;
  double length_ = 1, travelled_ = 0;
};

}  // namespace gebvkit
