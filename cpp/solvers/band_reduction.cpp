#include "solvers/band_reduction.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/lapack.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

constexpr Index kBandwidth = 48;

}  // namespace

using lapack::kAsIs;
using lapack::kTransposed;

BandReduction::BandReduction(Matrix matrix) : reflectors_(std::move(matrix)) {
  const Index n = reflectors_.rows();
  for (Index first = 0; first + kBandwidth + 1 < n; first += kBandwidth) {
    check_interrupt();
    const Index below = n - first - kBandwidth;
    auto columns = reflectors_.block(n - below, first, below, kBandwidth);
    auto rest = reflectors_.bottomRightCorner(below, below);
    const Matrix& t = block_factors_.emplace_back(lapack::factor_qr(columns));
    const Matrix v = columns.leftCols(t.rows()).triangularView<Eigen::UnitLower>();

    // Q' A Q = A - V W' - W V', with W = A V T - V (T' V' A V T) / 2.
    Matrix vt(below, t.rows()), w(below, t.rows()), middle(t.rows(), t.rows());
    lapack::multiply(1, v, kAsIs, t, kAsIs, 0, vt);
    lapack::multiply_symmetric(rest, vt, w);
    lapack::multiply(1, vt, kTransposed, w, kAsIs, 0, middle);
    lapack::multiply(-0.5, v, kAsIs, middle, kAsIs, 1, w);
    lapack::rank_update(-1, v, w, rest);
  }
  band_ = Matrix::Zero(kBandwidth + 1, n);
  for (Index j = 0; j < n; ++j) {
    const Index height = std::min(kBandwidth + 1, n - j);
    band_.col(j).head(height) = reflectors_.col(j).segment(j, height);
  }
}

auto BandReduction::panel(Index k) const {
  const Index first = k * kBandwidth, below = reflectors_.rows() - first - kBandwidth;
  return reflectors_.block(first + kBandwidth, first, below, kBandwidth);
}

Vector BandReduction::rotate(Vector vector) const {
  for (Index k = 0; k < std::ssize(block_factors_); ++k) {
    lapack::apply_q(panel(k), block_factors_[k], kTransposed, vector.tail(panel(k).rows()));
  }
  return vector;
}

Vector BandReduction::rotate_back(Vector vector) const {
  for (Index k = std::ssize(block_factors_) - 1; k >= 0; --k) {
    lapack::apply_q(panel(k), block_factors_[k], kAsIs, vector.tail(panel(k).rows()));
  }
  return vector;
}

BandReduction::Solution BandReduction::solve(double ridge, const Vector& rotated_right_side) const {
  Matrix factor = band_ / ridge;
  factor.row(0).array() += 1;
  if (!lapack::factor_band(factor))
    return {rotated_right_side, std::numeric_limits<double>::infinity()};
  Solution solution{rotated_right_side / ridge, 2 * factor.row(0).array().log().sum()};
  lapack::solve_band(factor, solution.rotated);
  return solution;
}

}  // namespace gebvkit
