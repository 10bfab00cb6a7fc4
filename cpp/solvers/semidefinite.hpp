#pragma once

#include <cmath>

#include "runtime/types.hpp"

namespace gebvkit {

/// A column whose squared norm falls below this share of itself, once others are projected out of
/// it, is taken to be a combination of them.
constexpr double kCollinear = 1e-10;

/// gram = root' root, with one row of `root` for each column that is independent of those before
/// it.
struct SemidefiniteRoot {
  Indices independent;
  Matrix root;

  /// `sizes` are the squared norms by which what is left of each column is judged.
  SemidefiniteRoot(const Matrix& gram, const Vector& sizes) {
    const Index n = gram.rows();
    Matrix lower = Matrix::Zero(n, n);
    for (Index j = 0; j < n; ++j) {
      const Index rank = std::ssize(independent);
      const auto earlier = lower.bottomLeftCorner(n - j, rank);
      if (gram(j, j) - earlier.row(0).squaredNorm() <= kCollinear * sizes[j]) continue;
      const Vector column = gram.col(j).tail(n - j) - earlier * earlier.row(0).transpose();
      lower.col(rank).tail(n - j) = column / std::sqrt(column[0]);
      independent.push_back(j);
    }
    root = lower.leftCols(std::ssize(independent)).transpose();
  }
};

}  // namespace gebvkit
