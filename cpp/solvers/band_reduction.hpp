#pragma once

#include "runtime/lapack.hpp"

namespace gebvkit {

/// A positive semidefinite matrix S as Q B Q', with Q orthogonal and B banded.
///
/// Unlike a tridiagonal reduction or an eigendecomposition, this runs wholly at the speed of matrix
/// products. Afterwards S + ridge I is factored, for any ridge, in time linear in its size.
///
/// The reduction is done in `Real`, and everything on B in double precision.
template <class Real>
class BandReduction {
 public:
  /// Reads the lower triangle of S.
  explicit BandReduction(const Matrix& matrix);

  Vector rotate(const Vector& vector) const { return apply(lapack::kTransposed, vector); }
  Vector rotate_back(const Vector& vector) const { return apply(lapack::kAsIs, vector); }

  struct Solution {
    Vector rotated;          ///< (B + ridge I)^-1 times the right side
    double log_determinant;  ///< of I + S / ridge; infinite unless that is positive definite
  };
  Solution solve(double ridge, const Vector& rotated_right_side) const;

 private:
  /// op(Q) vector
  Vector apply(lapack::Transpose op, const Vector& vector) const;

  MatrixOf<Real> reflectors_;
  std::vector<MatrixOf<Real>> block_factors_;
  Matrix band_;
};

}  // namespace gebvkit
