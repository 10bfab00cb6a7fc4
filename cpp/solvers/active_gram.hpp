#pragma once

#include "matrix/product_columns.hpp"
#include "solvers/regression.hpp"

namespace gebvkit {

/// Products of all predictors with a combination of a few active ones.
///
/// While they are few, each active predictor's cross-products with all others are kept, and a
/// product never touches the genotypes. Once reading those columns would take longer than a pass
/// over the genotypes, or too much memory, they are let go.
class ActiveGram {
 public:
  explicit ActiveGram(const Regression& regression);

  const Indices& active() const { return active_; }
  void add(Index predictor);
  void remove(Index position);

  /// x_j' M X_active
  Vector products_with_active(Index j) const;
  /// out = X' M X_active coefficients, padded.
  void multiply(const Vector& coefficients, Vector& out) const;

 private:
  void compute_column(Index predictor, double* column) const;

  const Regression& regression_;
  std::unique_ptr<ProductColumns> product_columns_;
  Indices all_, active_;
  Index padded_size_, most_columns_;
  bool keeping_columns_ = true;
  std::vector<Matrix> slabs_;  ///< the memory behind the columns, in few large pieces
  std::vector<double*> columns_, spare_;
};

}  // namespace gebvkit
