#pragma once

#include "runtime/random.hpp"
#include "solvers/growing_cholesky.hpp"
#include "solvers/watch_list.hpp"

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
  /// Everything that a sweep needs of one predictor, together in the cache.
  struct Coordinate {
    double effect = 0, earlier_effect = 0;
    double squared_norm, l1_unit, l2_unit, tolerance_unit, resolution;
    double correlation = 0;  ///< when it was last near its penalty
    Index last_check = 0;    ///< that found it near
  };

  void extrapolate_to(double alpha);
  void converge();
  bool sweep(Indices& visits, double relaxation);
  double newton_cost() const;
  void update_hessian();
  void newton_step();
  bool check_all();
  void refresh_residual() { residual_ = regression_.residual<Real>(effects()); }

  /// The objective's slope in an effect that is not 0, with its sign turned.
  double pull(const Coordinate& at, double correlation) const {
    return correlation - alpha_ * (at.l2_unit * at.effect + std::copysign(at.l1_unit, at.effect));
  }
  /// How far from its optimality condition a predictor is, and how far it may be.
  double gap(const Coordinate& at, double correlation) const {
    return at.effect == 0 ? std::abs(correlation) - alpha_ * at.l1_unit
                          : std::abs(pull(at, correlation));
  }
  double allowed_gap(const Coordinate& at, double share = 1) const {
    return std::max(share * tolerance_ * alpha_ * at.tolerance_unit, at.resolution);
  }

  const Regression& regression_;
  std::vector<Coordinate> coordinates_;
  std::unique_ptr<WatchList> watch_list_;
  Indices working_;                        ///< the predictors that sweeps visit
  std::vector<WatchList::Sighting> near_;  ///< those near their penalty at the last check
  Index checks_ = 0;
  double alpha_ = 0, earlier_alpha_ = 0, tolerance_ = 0;
  Residual<Real> residual_;
  Random random_;
  bool pure_lasso_;
  double sweep_share_;       ///< of the tolerance, that sweeps aim for
  GrowingCholesky hessian_;  ///< of `factored_`; kept from one Newton step to the next
  Indices factored_;
};

}  // namespace gebvkit
