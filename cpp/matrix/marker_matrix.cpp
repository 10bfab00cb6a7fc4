#include "matrix/marker_matrix.hpp"

#include "runtime/parallel.hpp"

namespace gebvkit {

MarkerMatrix::MarkerMatrix(CallsPtr calls, const Vector& weights)
    : calls_(std::move(calls)),
      centring_(calls_->centre(weights)),
      float_weights_(centring_.weights.cast<float>()),
      complete_(centring_.weights.size() == 0 && (centring_.observed.array() == rows()).all()) {}

Vector MarkerMatrix::transpose_times(const Vector& vector) const {
  const Vector whole_blocks = padded(vector);
  Vector products(cols());
  parallel_items(cols(), rows(), [&](Index j) { products[j] = dot(j, whole_blocks.data()); });
  return products;
}

Matrix MarkerMatrix::products_with(const SparseMatrix& columns) const {
  // A stored entry costs about as much as this many rows of the vector kernel.
  constexpr Index kSparseCost = 8;
  std::vector<Vector> dense(columns.cols());
  bool any_sparse = false;
  for (Index k = 0; k < columns.cols(); ++k) {
    if (kSparseCost * columns.col(k).nonZeros() > rows()) {
      dense[k] = padded(Vector(columns.col(k)));
    } else {
      any_sparse = true;
    }
  }
  Matrix products = allocate(columns.cols(), cols(), "The products of markers and effects");
  parallel_ranges(cols(), grain_for(kSparseCost * columns.nonZeros()), [&](Index begin, Index end) {
    Vector marker(calls_->padded_rows());
    for (Index j = begin; j < end; ++j) {
      if (any_sparse) calls_->add(j, centring_.means[j], 1, nullptr, marker.setZero().data());
      for (Index k = 0; k < columns.cols(); ++k) {
        products(k, j) =
            dense[k].size() > 0 ? dot(j, dense[k].data()) : columns.col(k).dot(marker.head(rows()));
      }
    }
  });
  return products;
}

}  // namespace gebvkit
