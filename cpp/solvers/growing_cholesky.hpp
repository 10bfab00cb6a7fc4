#pragma once

#include <Eigen/Jacobi>
#include <cmath>

#include "solvers/semidefinite.hpp"

namespace gebvkit {

/// The factor R of a cross-product matrix R' R whose columns come and go.
class GrowingCholesky {
 public:
  Index size() const { return size_; }

  /// The column that R would gain for a predictor with these cross-products and squared norm; empty
  /// if the predictor is a combination of those present.
  Vector new_column(const Vector& cross_products, double squared_norm) const {
    Vector column(size_ + 1);
    column.head(size_) = factor().transpose().solve(cross_products);
    const double remainder = squared_norm - column.head(size_).squaredNorm();
    if (remainder <= kCollinear * squared_norm) return {};
    column[size_] = std::sqrt(remainder);
    return column;
  }

  void append(const Vector& column) {
    if (size_ == upper_.cols()) upper_.conservativeResize(2 * size_ + 40, 2 * size_ + 40);
    upper_.col(size_).head(size_ + 1) = column;
    ++size_;
  }

  /// Later columns move up, and rotations make R triangular again.
  void remove(Index position) {
    --size_;
    std::vector<Eigen::JacobiRotation<double>> rotations;
    for (Index k = position; k < size_; ++k) {
      auto column = upper_.col(k);
      column.head(k + 2) = upper_.col(k + 1).head(k + 2);
      const auto rotate = [&](Index row) {
        const auto& rotation = rotations[row - position];
        const double above = column[row], below = column[row + 1];
        column[row] = rotation.c() * above - rotation.s() * below;
        column[row + 1] = rotation.s() * above + rotation.c() * below;
      };
      for (Index row = position; row < k; ++row) rotate(row);
      rotations.emplace_back().makeGivens(column[k], column[k + 1]);
      rotate(k);
    }
  }

  Vector solve(const Vector& right_side) const {
    return factor().solve(factor().transpose().solve(right_side));
  }

 private:
  Eigen::TriangularView<const Eigen::Block<const Matrix>, Eigen::Upper> factor() const {
    return upper_.topLeftCorner(size_, size_).triangularView<Eigen::Upper>();
  }

  Matrix upper_;
  Index size_ = 0;
};

}  // namespace gebvkit
