#pragma once

#include <Eigen/Core>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "kernels/kernels.hpp"

namespace gebvkit {

template <class Real>
using VectorOf = Eigen::Matrix<Real, Eigen::Dynamic, 1>;
template <class Real>
using MatrixOf = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>;
using Vector = VectorOf<double>;
using Matrix = MatrixOf<double>;
using Indices = std::vector<Index>;
using IndexSpan = std::span<const Index>;

/// The data cannot be used, for the reason given to the user.
struct InputError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

constexpr Index divide_up(Index size, Index block) { return (size + block - 1) / block; }
constexpr Index round_up(Index size, Index block) { return divide_up(size, block) * block; }
constexpr double square(double value) { return value * value; }

/// begin, begin + 1, ..., end - 1.
inline Indices sequence(Index begin, Index end) {
  Indices indices(end - begin);
  std::iota(indices.begin(), indices.end(), begin);
  return indices;
}

/// `vector`, followed by zeros up to a whole number of row blocks.
template <class Real = double>
VectorOf<Real> padded(const Eigen::Ref<const Vector>& vector) {
  VectorOf<Real> result = VectorOf<Real>::Zero(round_up(vector.size(), kRowBlock));
  result.head(vector.size()) = vector.cast<Real>();
  return result;
}

}  // namespace gebvkit
