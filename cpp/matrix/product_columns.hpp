#pragma once

#include "matrix/marker_matrix.hpp"

namespace gebvkit {

/// Whole columns of X' X, for unweighted packed calls, from a copy with an individual in each
/// column.
///
/// Centred markers sum to 0, so a marker's products with all others follow from the sums of the
/// individuals that have each of its calls but the commonest. That skips over half of them, and
/// sums are cheaper than products.
class ProductColumns {
 public:
  explicit ProductColumns(const MarkerMatrix& markers)
      : markers_(markers), individuals_(markers.calls().transposed()) {}

  /// out[k] = x_j' x_k for every marker k.
  void compute(Index j, double* out) const;

 private:
  const MarkerMatrix& markers_;
  CallsPtr individuals_;
};

}  // namespace gebvkit
