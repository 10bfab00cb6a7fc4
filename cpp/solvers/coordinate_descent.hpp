#pragma once

#include "runtime/random.hpp"
#include "solvers/growing_cholesky.hpp"
#include "solvers/regression.hpp"

namespace gebvkit {

/// alpha sum_j weights_j (l1_ratio |b_j| + (1 - l1_ratio) b_j^2 / 2), beside half the weighted mean
/// squared error. b_j is the effect of predictor j, scaled to unit variance if `standardize`.
struct Penalty {
  double l1_ratio;
  Vector weights;
  bool standardize;
};

/// The elastic net at one penalty after another, each warm-started from those before (Friedman et
/// al. 2010). Sweeps keep the residual in `Real`.
template <class Real>
class CoordinateDescent {
 public:
  CoordinateDescent(const Regression& regression, const Penalty& penalty);

  /// The smallest alpha that leaves all penalised effects at 0. Valid before the first solve().
  double largest_alpha() const { return alpha_; }

  /// Returns when no predictor breaks its optimality condition by more than `tolerance` times the
  /// L1 penalty, or by more than `Real` can resolve.
  void solve(double alpha, double tolerance);

  /// Makes the next solve() start from these effects, which are nearly optimal at `alpha`.
  void restart_from(const SparseEffects& effects, double alpha);

  SparseEffects effects() const;

 private:
  void extrapolate_to(double alpha);
  void converge();
  double sweep();
  double newton_cost() const;
  void update_hessian();
  void newton_step();
  bool admit_violators();
  void refresh_residual() { residual_ = regression_.residual<Real>(effects()); }

  double l1(Index j) const { return alpha_ * l1_units_[j]; }
  double l2(Index j) const { return alpha_ * l2_units_[j]; }
  /// How far predictor j is from optimal at this correlation, as a share of what is tolerated.
  double violation(Index j, double correlation) const;

  const Regression& regression_;
  Vector l1_units_, l2_units_, tolerance_units_, resolution_;
  Indices candidates_;  ///< the predictors that may get an effect
  Indices working_;     ///< those that sweeps visit
  Vector effects_, correlations_, earlier_effects_, earlier_correlations_;
  double alpha_ = 0, earlier_alpha_ = 0, tolerance_ = 0;
  Residual<Real> residual_;
  Random random_;
  bool pure_lasso_;
  GrowingCholesky hessian_;  ///< of `factored_`; kept from one Newton step to the next
  Indices factored_;
};

}  // namespace gebvkit
