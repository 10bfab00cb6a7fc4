#pragma once

#include <optional>

#include "runtime/random.hpp"
#include "solvers/regression.hpp"
#include "solvers/reml.hpp"

namespace gebvkit {

struct BlupFit : RemlFit {
  Vector effects;  ///< of the markers and levels
  /// A kernel's genetic values are its ratio times K times these. Empty over predictors.
  Vector individual_weights;
};

/// Best linear unbiased prediction. The components are the markers, or else any relationship
/// matrices of the individuals, and then the random factors.
class Blup {
 public:
  using Kernels = std::vector<Eigen::Ref<const Matrix>>;

  /// With markers, `kernels` may hold their X X', if it is already known. Every row of the
  /// regression must have a record. `given` is as for Reml. With a seed for their probes, the
  /// equations of markers are solved by iteration.
  Blup(const Regression& regression, const Kernels& kernels, const Indices& factor_sizes,
       Vector given, const std::optional<Random::State>& seed);

  /// Whether equations held as matrices are over individuals rather than over predictors.
  static bool works_on_rows(const Regression& regression) {
    return regression.markers().cols() == 0 ||
           regression.markers().rows() <= regression.predictors();
  }

  /// `regression` may differ from the constructor's in the values of its records.
  BlupFit fit(const Regression& regression) const;

  /// With all ratios given and no seed, the matrix E for which c' E c is the variance of a
  /// predicted value, in units of the residual variance. Over rows, c holds the true value's
  /// covariances with the individuals' values, in the same units. Over predictors, c holds its
  /// marker calls.
  Matrix explained_variance(const Regression& regression) const;

 private:
  std::unique_ptr<MixedEquations> row_equations(const Regression& regression,
                                                const Kernels& kernels, Vector& given) const;
  std::unique_ptr<MixedEquations> marker_equations(const Regression& regression, Vector& given,
                                                   const std::optional<Random::State>& seed) const;

  bool on_rows_;
  Indices factor_sizes_;
  Vector given_;
  std::unique_ptr<Reml> reml_;
};

}  // namespace gebvkit
