#pragma once

#include <memory>

#include "solvers/mixed_equations.hpp"

namespace gebvkit {

struct RemlFit {
  Vector ratios;  ///< each component's variance over the residual variance
  double residual_variance;
  Matrix covariance;              ///< of the ratios' estimates; 0 for those given or at a boundary
  Matrix monte_carlo_covariance;  ///< of their distance from the exact estimates
  Indices at_boundary;
  Vector solution;
};

/// Restricted maximum likelihood for the variances of a mixed model.
class Reml {
 public:
  /// `given` has each component's ratio, or NaN where it is to be estimated.
  Reml(std::unique_ptr<MixedEquations> equations, double degrees_of_freedom, const Vector& given);

  /// The costly part for a single component is kept, so traits can share one Reml, in turn.
  RemlFit fit(const RightSide& records) const;

  const MixedEquations& equations() const { return *equations_; }

 private:
  /// -2 log likelihood, at the best residual variance and up to a constant.
  double deviance(const MixedEquations::Solution& solution) const;
  bool has_profile() const { return start_.size() == 1 && free_.size() == 1; }
  RemlFit search_profile(const RightSide& records) const;
  RemlFit average_information(const RightSide& records) const;

  std::unique_ptr<MixedEquations> equations_;
  double df_;
  Vector start_;  ///< the given ratios; for the others, the ratio that equals the residual in size
  Indices free_;
};

}  // namespace gebvkit
