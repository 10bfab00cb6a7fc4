#include "matrix/marker_matrix.hpp"

#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

/// Products over many rows are cut into tiles whose part of the vectors stays in the first cache.
constexpr Index kTileBytes = Index{28} << 10, kTileColumns = 512, kPrefetchDistance = 4;

/// Some rows of several vectors, side by side in memory.
template <class Real>
using Tile = MatrixOf<Real>;

template <class Real>
std::vector<RowRange> tile_rows(const Calls& calls, Index vectors) {
  const Index height =
      round_up(kTileBytes / 4 / std::max<Index>(vectors * sizeof(Real) / 4, 2), kRowBlock);
  std::vector<RowRange> ranges;
  for (Index first = 0; first < calls.padded_rows(); first += height) {
    ranges.push_back({first, std::min(height, calls.padded_rows() - first)});
  }
  return ranges;
}

/// vectors' X
template <class Real>
Matrix tiled_products(const Calls& calls, const Vector& means, const Matrix& vectors) {
  const std::vector<RowRange> ranges = tile_rows<Real>(calls, vectors.cols());
  std::vector<Tile<Real>> tiles;
  for (const auto [first, count] : ranges) {
    const Index filled = std::min(count, calls.rows() - first);
    tiles.emplace_back(Tile<Real>::Zero(count, vectors.cols())).topRows(filled) =
        vectors.middleRows(first, filled).template cast<Real>();
  }
  Matrix products = Matrix::Zero(vectors.cols(), calls.cols());
  const Index grain = std::max(kTileColumns, grain_for(calls.rows()));
  parallel_ranges(calls.cols(), grain, [&](Index begin, Index end) {
    for (Index t = 0; t < std::ssize(ranges); ++t) {
      for (Index j = begin; j < end; ++j) {
        calls.prefetch(std::min(j + kPrefetchDistance, end - 1), ranges[t].first);
        for (Index k = 0; k < vectors.cols(); ++k)
          products(k, j) += calls.dot(j, ranges[t], means[j], tiles[t].col(k).data());
      }
    }
  });
  return products;
}

}  // namespace

MarkerMatrix::MarkerMatrix(CallsPtr calls, const Vector& weights)
    : calls_(std::move(calls)),
      centring_(calls_->centre(weights)),
      float_weights_(centring_.weights.cast<float>()) {}

Vector MarkerMatrix::transpose_times(const Vector& vector) const {
  return tiled_products<double>(*calls_, means(), vector).transpose();
}

Matrix MarkerMatrix::row_gram_times(const Matrix& vectors) const {
  const double size = vectors.cwiseAbs().maxCoeff();  // taken out, to stay in range
  if (size == 0) return vectors;
  const Matrix effects = tiled_products<float>(*calls_, means(), vectors / size);
  const std::vector<RowRange> ranges = tile_rows<float>(*calls_, vectors.cols());
  Matrix sums = Matrix::Zero(calls_->padded_rows(), vectors.cols());
  parallel_for(std::ssize(ranges), [&](Index t) {
    const RowRange range = ranges[t];
    Tile<float> tile(range.count, vectors.cols());
    for (Index begin = 0; begin < cols(); begin += kTileColumns) {  // sums are widened in between
      tile.setZero();
      for (Index j = begin; j < std::min(cols(), begin + kTileColumns); ++j) {
        calls_->prefetch(std::min(j + kPrefetchDistance, cols() - 1), range.first);
        for (Index k = 0; k < vectors.cols(); ++k)
          calls_->add(j, range, means()[j], effects(k, j), nullptr, tile.col(k).data());
      }
      sums.middleRows(range.first, range.count) += tile.cast<double>();
    }
  });
  return size * sums.topRows(rows());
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
