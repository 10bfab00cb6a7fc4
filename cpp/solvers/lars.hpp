#pragma once

#include <optional>

#include "solvers/growing_cholesky.hpp"
#include "solvers/watch_list.hpp"

namespace gebvkit {

/// The LASSO path by least angle regression with the LASSO modification (Efron et al. 2004, section
/// 3.1), on predictors scaled to unit variance.
///
/// Of predictors that reach the penalty together, the first in order goes first. One that is a
/// combination of the active ones (a duplicate, a mirror image) stays out for as long as that
/// holds, which leaves the solution optimal. A constant one never enters.
class LarsPath {
 public:
  explicit LarsPath(const Regression& regression);

  /// Moves to the next knot. False at the end of the path, where the penalty is 0.
  bool advance();

  Index steps() const { return steps_; }
  double penalty() const { return penalty_; }
  /// Per unit of each predictor, not of its scaled form.
  SparseEffects effects() const;

 private:
  /// What ends a step, after the penalty has fallen by `length`.
  struct Knot {
    double length;
    Index predictor = -1;  ///< none at the end of the path
    double sign = 0;       ///< of the predictor that enters; 0 if it leaves
    Vector cholesky_column = {};
  };

  void find_direction();
  Knot next_knot();
  /// Where predictors meet the penalty, for all that do so before it has fallen by `reach`.
  std::vector<Knot> entries_within(double reach);
  Knot nearest_exit(Knot nearest) const;
  bool precedes(double length, Index predictor, const Knot& other) const;
  void move_to(Knot knot);

  const Regression& regression_;
  Vector scales_;  ///< a predictor enters when its correlation reaches the penalty times its scale
  WatchList watch_list_;
  GrowingCholesky cholesky_;
  Residual<double> residual_;
  Residual<double> move_;  ///< the residual's fall for each unit that the penalty falls
  Indices active_, collinear_;
  std::vector<double> signs_, effects_;  ///< of the active predictors
  Vector direction_;             ///< their effects' rise for each unit that the penalty falls
  std::optional<Knot> entrant_;  ///< joins when the next step starts
  double record_spread_, first_penalty_, penalty_;
  double mean_length_;  ///< of the latest steps
  Index steps_ = 0;
};

/// The first `max_steps` steps, with the knot that they start from.
PenaltyPath lars_path(const Regression& regression, Index max_steps);

/// The first knot at which `size` of the first `counted` predictors have an effect, or the last.
PenaltyPath lars_at_size(const Regression& regression, Index size, Index counted);

}  // namespace gebvkit
