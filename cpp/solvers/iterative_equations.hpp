#pragma once

#include "runtime/random.hpp"
#include "solvers/conjugate_gradients.hpp"
#include "solvers/mixed_equations.hpp"
#include "solvers/regression.hpp"

namespace gebvkit {

/// The equations over the rows of Regression::rows(), solved by products with the genotypes, so
/// that no matrix is formed. Traces and the determinant are estimated from random probes of +-1
/// (Hutchinson 1990; Ubaru, Chen and Saad 2017).
class IterativeEquations final : public MixedEquations {
 public:
  /// The components are the markers, then factors of the given sizes. Without `random` there are no
  /// probes, and only solutions are right.
  IterativeEquations(const Regression& regression, const Indices& factor_sizes, Random* random);

  Vector traces() const override { return traces_; }
  Solution solve(const Vector& ratios, const RightSide& records) const override;
  Slopes slopes(const Vector& ratios, Solution& solution) const override;
  Profile profile(const RightSide& records, double ratio) const override;
  /// That of a step of a tenth of a standard error, which is well inside the Monte Carlo error.
  double smallest_gain() const override { return 0.02; }

 private:
  /// K_k vectors
  Matrix times(Index component, const Matrix& vectors) const;
  IterativeSolution solve_for(const Vector& ratios, const Matrix& right_sides,
                              double tolerance) const;
  Matrix beside_probes(const Vector& records) const;

  MarkerMatrix markers_;
  Vector root_weights_, traces_;
  Matrix fixed_basis_, probes_;
  std::vector<SparseMatrix> factors_;
};

}  // namespace gebvkit
