#pragma once

#include <limits>

#include "solvers/regression.hpp"

namespace gebvkit {

/// Spares a path most of its passes over all markers, without missing any that wants an effect.
///
/// By Cauchy and Schwarz, a marker's correlation with the residual's direction changes by no more
/// than the distance that this direction travels. So a marker that was far below its penalty needs
/// no new look until the direction has travelled that far, or the penalty has come down to it.
class WatchList {
 public:
  /// A predictor's L1 penalty is alpha times its entry of `l1_units`. All that vary are watched.
  WatchList(const Regression& regression, const Vector& l1_units);

  void watch(Index predictor) { bounds_[predictor] = kInfinity; }
  void ignore(Index predictor) { bounds_[predictor] = -kInfinity; }

  struct Sighting {
    Index predictor;
    double correlation;
  };
  /// In order, the watched predictors that reach their penalty at `alpha`, to within rounding.
  template <class Real>
  std::vector<Sighting> reaching(const Residual<Real>& residual, double alpha);

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  /// Follows the residual's direction, and returns its length.
  template <class Real>
  double travel_to(const Residual<Real>& residual);

  const Regression& regression_;
  Vector inverse_roots_, direction_;
  Vector inverse_norms_, limits_;
  Vector bounds_;  ///< on each correlation of unit vectors, less `travelled_`
  double travelled_ = 0;
};

}  // namespace gebvkit
