#pragma once

#include <Eigen/SparseCore>

#include "matrix/calls.hpp"

namespace gebvkit {

using SparseMatrix = Eigen::SparseMatrix<double>;

/// X: calls about their weighted means, with missing calls at the mean. W holds the row weights.
class MarkerMatrix {
 public:
  MarkerMatrix(CallsPtr calls, const Vector& weights);

  Index rows() const { return calls_->rows(); }
  Index cols() const { return calls_->cols(); }
  const Calls& calls() const { return *calls_; }
  const Vector& means() const { return centring_.means; }
  /// The diagonal of X' W X.
  const Vector& squared_norms() const { return centring_.squared_norms; }

  /// x_j' vector
  template <class Real>
  Real dot(Index j, const Real* vector) const {
    return calls_->dot(j, centring_.means[j], vector);
  }

  /// vector += factor W x_j
  void add_weighted(Index j, double factor, float* vector) const {
    const float* weights = float_weights_.size() > 0 ? float_weights_.data() : nullptr;
    calls_->add(j, centring_.means[j], factor, weights, vector);
  }
  void add_weighted(Index j, double factor, double* vector) const {
    calls_->add(j, centring_.means[j], factor, centring_.weights_or_null(), vector);
  }

  Vector transpose_times(const Vector& vector) const;
  /// X X' vectors, without weights and in single precision.
  Matrix row_gram_times(const Matrix& vectors) const;
  /// columns' X
  Matrix products_with(const SparseMatrix& columns) const;

  bool has_integer_products() const {
    return calls_->form() == Calls::Form::kPacked && centring_.weights.size() == 0;
  }
  void cross_products(Index j, IndexSpan others, double* out) const {
    calls_->cross_products(centring_, j, others, out);
  }
  void column_gram(const Eigen::Ref<Matrix>& gram) const { calls_->column_gram(centring_, gram); }
  void row_gram(const Eigen::Ref<Matrix>& gram) const { calls_->row_gram(centring_.means, gram); }

 private:
  CallsPtr calls_;
  Centring centring_;
  VectorOf<float> float_weights_;
};

}  // namespace gebvkit
