// The BLAS and LAPACK routines in use, on Eigen matrices. They come from SciPy at run time, so
// nothing is linked. They have threads of their own: never call them inside parallel_for.
// Symmetric matrices are read and written in their lower triangle only.
#pragma once

#include <functional>

#include "runtime/types.hpp"

namespace gebvkit::lapack {

using In = const Eigen::Ref<const Matrix>&;
using Out = Eigen::Ref<Matrix>;
enum Transpose : char { kAsIs = 'N', kTransposed = 'T' };

/// Fills the table of routines. `find` returns the address of the routine with a given name.
void load(const std::function<void*(const char*)>& find);

/// c += alpha op(a) op(a)'
void rank_update(double alpha, In a, Transpose op, Out c);

/// The routines that are used in single precision too.
template <class Real>
struct Dense {
  using In = const Eigen::Ref<const MatrixOf<Real>>&;
  using Out = Eigen::Ref<MatrixOf<Real>>;

  /// c = alpha op(a) op(b) + beta c
  static void multiply(Real alpha, In a, Transpose op_a, In b, Transpose op_b, Real beta, Out c);
  /// c = a b, for symmetric a
  static void multiply_symmetric(In a, In b, Out c);
  /// c += alpha (a b' + b a')
  static void rank_update(Real alpha, In a, In b, Out c);
  /// Overwrites `a` with R and the reflectors V of its QR factorisation, Q = I - V T V'. Returns T.
  static MatrixOf<Real> factor_qr(Out a);
  /// c = op(Q) c
  static void apply_q(In reflectors, In t, Transpose op, Out c);
};

/// In place. False if the matrix is not positive definite.
[[nodiscard]] bool factor_cholesky(Out matrix);
void solve_cholesky(In factor, Out right_sides);
/// Turns the factor into the inverse of its matrix.
void invert_cholesky(Out factor);

/// The Cholesky factor, in place, of a matrix whose k-th subdiagonal is row k of `band`.
/// False if the matrix is not positive definite.
[[nodiscard]] bool factor_band(Out band);
void solve_band(In factor, Out right_sides);

/// The eigenvectors of a symmetric tridiagonal matrix. Its eigenvalues replace `diagonal`.
Matrix diagonalise_tridiagonal(Eigen::Ref<Vector> diagonal, Vector beside);

}  // namespace gebvkit::lapack
