#pragma once

#include "runtime/types.hpp"

namespace gebvkit {

/// A positive semidefinite matrix S as Q B Q', with Q orthogonal and B banded.
///
/// Unlike a tridiagonal reduction or an eigendecomposition, this runs wholly at the speed of matrix
/// products. Afterwards S + ridge I is factored, for any ridge, in time linear in its size.
class BandReduction {
 public:
  /// Takes the lower triangle of S.
  explicit BandReduction(Matrix matrix);

  Vector rotate(Vector vector) const;       ///< Q' vector
  Vector rotate_back(Vector vector) const;  ///< Q vector

  struct Solution {
    Vector rotated;          ///< (B + ridge I)^-1 times the right side
    double log_determinant;  ///< of I + S / ridge; infinite unless that is positive definite
  };
  Solution solve(double ridge, const Vector& rotated_right_side) const;

 private:
  auto panel(Index k) const;

  Matrix reflectors_, band_;
  std::vector<Matrix> block_factors_;
};

}  // namespace gebvkit
