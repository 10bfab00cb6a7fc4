#pragma once

#include <memory>

#include "matrix/column_store.hpp"

namespace gebvkit {

/// One column's weighted moments over its observed rows.
struct Moments {
  double mean = 0;
  double squared_norm = 0;  ///< about the mean; exactly 0 for a constant column
  double observed = 0;      ///< total weight
};

/// How the columns are centred, and the rows weighted.
struct Centring {
  Vector weights;  ///< padded; empty when all are 1
  Vector means, squared_norms, observed;

  const double* weights_or_null() const { return weights.size() > 0 ? weights.data() : nullptr; }
};

/// Rows of a column, in whole row blocks.
struct RowRange {
  Index first, count;
};

class Calls;
using CallsPtr = std::shared_ptr<const Calls>;

/// Individuals by markers, immutable: the one interface over the packed and the dense form.
///
/// In products a column x is taken about a given mean, and a missing call equals that mean. Vectors
/// are padded with zeros to padded_rows().
class Calls {
 public:
  enum class Form { kPacked, kFloat32, kFloat64 };

  Calls(Index rows, ColumnStore store) : rows_(rows), store_(std::move(store)) {}
  virtual ~Calls() = default;

  Index rows() const { return rows_; }
  Index padded_rows() const { return round_up(rows_, kRowBlock); }
  Index cols() const { return store_.size(); }
  const ColumnStore& store() const { return store_; }
  virtual Form form() const = 0;

  /// Writes the rows() values of column j, NaN where missing.
  virtual void decode(Index j, double* out) const = 0;
  virtual CallsPtr select_rows(IndexSpan rows) const = 0;
  /// Markers as rows and individuals as columns.
  virtual CallsPtr transposed() const = 0;

  /// Null weights are all 1.
  virtual Moments moments(Index j, const double* weights) const = 0;
  Centring centre(const Vector& weights) const;
  /// How many calls each row lacks.
  virtual Vector missing_by_row() const;

  /// Vectors start at the first row of the range.
  virtual float dot(Index j, RowRange range, double mean, const float* vector) const = 0;
  virtual double dot(Index j, RowRange range, double mean, const double* vector) const = 0;
  /// vector += factor * weights * x, row by row.
  virtual void add(Index j, RowRange range, double mean, double factor, const float* weights,
                   float* vector) const = 0;
  virtual void add(Index j, RowRange range, double mean, double factor, const double* weights,
                   double* vector) const = 0;

  template <class Real>
  Real dot(Index j, double mean, const Real* vector) const {
    return dot(j, {0, padded_rows()}, mean, vector);
  }
  template <class Real>
  void add(Index j, double mean, double factor, const std::type_identity_t<Real>* weights,
           Real* vector) const {
    add(j, {0, padded_rows()}, mean, factor, weights, vector);
  }

  /// Starts loading a column from this row on. Past a few lines the processor continues by itself.
  void prefetch(Index j, Index row = 0) const {
    constexpr Index kLine = 64, kMostBytes = 8 * kLine;
    const Index bytes = store_.bytes_per_column(), first = row == 0 ? 0 : row * bytes / rows_;
    for (Index at = first; at < bytes && at < first + kMostBytes; at += kLine)
      __builtin_prefetch(store_[j] + at);
  }

  /// X, taken about `means`.
  Matrix decode_about(const Vector& means) const;

  /// X effects, with X taken about `means`. A few columns of effects cost only their entries that
  /// are not 0, and many go through BLAS.
  Matrix times(const Vector& means, const Eigen::Ref<const Matrix>& effects) const;

  // These three work for any form. The packed form does them in integers where it can.

  /// out[k] = x_j' W x_others[k]
  virtual void cross_products(const Centring& centring, Index j, IndexSpan others,
                              double* out) const;
  /// The lower triangle of X' W X.
  virtual void column_gram(const Centring& centring, Eigen::Ref<Matrix> gram) const;
  /// The lower triangle of X X', without weights.
  virtual void row_gram(const Vector& means, Eigen::Ref<Matrix> gram) const;

 private:
  Index rows_;
  ColumnStore store_;
};

/// A view of someone else's matrix. Strides count elements and may be negative.
template <class T>
struct ArrayView {
  const T* data;
  Index rows, cols, row_stride, col_stride;
  T operator()(Index i, Index j) const { return data[i * row_stride + j * col_stride]; }
};

}  // namespace gebvkit
