#include "matrix/calls.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/lapack.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

/// Rows or columns decoded at a time for a BLAS product.
constexpr Index kPanel = 512;

/// Columns [first, first + panel.cols()) about their means, each row times its scale if given.
void decode_centred(const Calls& calls, const Vector& means, Index first, const double* scales,
                    Eigen::Ref<Matrix> panel) {
  parallel_items(panel.cols(), 4 * calls.rows(), [&](Index k) {
    panel.col(k).setZero();
    calls.add(first + k, means[first + k], 1, scales, panel.col(k).data());
  });
}

/// Calls use(first, panel) on consecutive panels of centred columns.
void for_panels(const Calls& calls, const Vector& means, auto&& use) {
  Matrix panel =
      allocate(calls.padded_rows(), std::min(kPanel, calls.cols()), "A panel of the genotypes");
  for (Index first = 0; first < calls.cols(); first += kPanel) {
    const Index width = std::min(kPanel, calls.cols() - first);
    decode_centred(calls, means, first, nullptr, panel.leftCols(width));
    use(first, panel.topLeftCorner(calls.rows(), width));
  }
}

Vector sum_columns(const Calls& calls, const Vector& means,
                   const Eigen::Ref<const Vector>& effects) {
  constexpr Index kMostPartialSums = 64;
  Indices used;
  for (Index j = 0; j < calls.cols(); ++j) {
    if (effects[j] != 0) used.push_back(j);
  }
  const Index count = std::ssize(used);
  const Index grain = std::max(grain_for(calls.rows()), divide_up(count, kMostPartialSums));
  Matrix sums = Matrix::Zero(calls.padded_rows(), divide_up(count, grain));
  parallel_ranges(count, grain, [&](Index begin, Index end) {
    for (const Index j : IndexSpan(used).subspan(begin, end - begin)) {
      calls.add(j, means[j], effects[j], nullptr, sums.col(begin / grain).data());
    }
  });
  return sums.topRows(calls.rows()).rowwise().sum();
}

}  // namespace

Centring Calls::centre(const Vector& weights) const {
  Centring centring{(weights.array() == 1).all() ? Vector() : padded(weights), Vector(cols()),
                    Vector(cols()), Vector(cols())};
  parallel_items(cols(), rows_, [&](Index j) {
    const Moments column = moments(j, centring.weights_or_null());
    centring.means[j] = column.mean;
    centring.squared_norms[j] = column.squared_norm;
    centring.observed[j] = column.observed;
  });
  return centring;
}

Vector Calls::missing_by_row() const {
  Vector counts = Vector::Zero(rows_), column(rows_);
  for (Index j = 0; j < cols(); ++j) {
    decode(j, column.data());
    counts.array() += column.array().isNaN().cast<double>();
  }
  return counts;
}

Matrix Calls::decode_about(const Vector& means) const {
  Matrix values = allocate(rows_, cols(), "The genotypes, unpacked,");
  for_panels(*this, means, [&](Index first, lapack::In panel) {
    values.middleCols(first, panel.cols()) = panel;
  });
  return values;
}

Matrix Calls::times(const Vector& means, const Eigen::Ref<const Matrix>& effects) const {
  constexpr Index kFewColumns = 4;
  Matrix product = allocate(rows_, effects.cols(), "The predictions");
  if (effects.cols() <= kFewColumns) {
    for (Index k = 0; k < effects.cols(); ++k)
      product.col(k) = sum_columns(*this, means, effects.col(k));
    return product;
  }
  product.setZero();
  for_panels(*this, means, [&](Index first, lapack::In panel) {
    lapack::Dense<double>::multiply(1, panel, lapack::kAsIs,
                                    effects.middleRows(first, panel.cols()), lapack::kAsIs, 1,
                                    product);
  });
  return product;
}

void Calls::cross_products(const Centring& centring, Index j, IndexSpan others, double* out) const {
  Vector column = Vector::Zero(padded_rows());
  add(j, centring.means[j], 1, centring.weights_or_null(), column.data());
  for (const Index k : others) *out++ = dot(k, centring.means[k], column.data());
}

void Calls::column_gram(const Centring& centring, Eigen::Ref<Matrix> gram) const {
  gram.triangularView<Eigen::Lower>().setZero();
  Matrix panel = allocate(kPanel, cols(), "A panel of the genotypes");
  for (Index first = 0; first < rows_; first += kPanel) {
    const CallsPtr part = select_rows(sequence(first, std::min(rows_, first + kPanel)));
    Vector scales = Vector::Ones(part->padded_rows());
    if (centring.weights.size() > 0) {
      scales = centring.weights.segment(first, scales.size()).cwiseSqrt();
    }
    decode_centred(*part, centring.means, 0, scales.data(), panel);
    lapack::rank_update(1, panel.topRows(part->rows()), lapack::kTransposed, gram);
  }
}

void Calls::row_gram(const Vector& means, Eigen::Ref<Matrix> gram) const {
  gram.triangularView<Eigen::Lower>().setZero();
  for_panels(*this, means,
             [&](Index, lapack::In panel) { lapack::rank_update(1, panel, lapack::kAsIs, gram); });
}

}  // namespace gebvkit
