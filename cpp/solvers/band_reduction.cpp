#include "solvers/band_reduction.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/memory.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

constexpr Index kBandwidth = 32;

}  // namespace

using lapack::kAsIs;
using lapack::kTransposed;

template <class Real>
BandReduction<Real>::BandReduction(const Matrix& matrix)
    : reflectors_(allocate<Real>(matrix.rows(), matrix.cols(), "The reduction to band form")) {
  using Blas = lapack::Dense<Real>;
  const Index n = matrix.rows();
  const double unit = matrix.diagonal().maxCoeff();  // taken out, to stay in the range of Real
  for (Index j = 0; j < n; ++j)
    reflectors_.col(j).tail(n - j) = (matrix.col(j).tail(n - j) * (1 / unit)).template cast<Real>();
  for (Index first = 0; first + kBandwidth + 1 < n; first += kBandwidth) {
    check_interrupt();
    const Index below = n - first - kBandwidth;
    auto columns = reflectors_.block(n - below, first, below, kBandwidth);
    auto rest = reflectors_.bottomRightCorner(below, below);
    const MatrixOf<Real>& t = block_factors_.emplace_back(Blas::factor_qr(columns));
    const MatrixOf<Real> v = columns.leftCols(t.rows()).template triangularView<Eigen::UnitLower>();

    // Q' A Q = A - V W' - W V', with W = A V T - V (T' V' A V T) / 2.
    MatrixOf<Real> vt(below, t.rows()), w(below, t.rows()), middle(t.rows(), t.rows());
    Blas::multiply(1, v, kAsIs, t, kAsIs, 0, vt);
    Blas::multiply_symmetric(rest, vt, w);
    Blas::multiply(1, vt, kTransposed, w, kAsIs, 0, middle);
    Blas::multiply(-0.5, v, kAsIs, middle, kAsIs, 1, w);
    Blas::rank_update(-1, v, w, rest);
  }
  band_ = Matrix::Zero(kBandwidth + 1, n);
  for (Index j = 0; j < n; ++j) {
    const Index height = std::min(kBandwidth + 1, n - j);
    band_.col(j).head(height) =
        unit * reflectors_.col(j).segment(j, height).template cast<double>();
  }
}

template <class Real>
Vector BandReduction<Real>::apply(lapack::Transpose op, const Vector& vector) const {
  const Index panels = std::ssize(block_factors_);
  VectorOf<Real> turned = vector.normalized().cast<Real>();
  for (Index turn = 0; turn < panels; ++turn) {
    const Index k = op == kTransposed ? turn : panels - 1 - turn;
    const Index first = k * kBandwidth, below = turned.size() - first - kBandwidth;
    lapack::Dense<Real>::apply_q(reflectors_.block(first + kBandwidth, first, below, kBandwidth),
                                 block_factors_[k], op, turned.tail(below));
  }
  return vector.norm() * turned.template cast<double>().normalized();
}

template <class Real>
auto BandReduction<Real>::solve(double ridge, const Vector& rotated_right_side) const -> Solution {
  Matrix factor = band_ / ridge;
  factor.row(0).array() += 1;
  if (!lapack::factor_band(factor))
    return {rotated_right_side, std::numeric_limits<double>::infinity()};
  Solution solution{rotated_right_side / ridge, 2 * factor.row(0).array().log().sum()};
  lapack::solve_band(factor, solution.rotated);
  return solution;
}

template class BandReduction<float>;
template class BandReduction<double>;

}  // namespace gebvkit
