#pragma once

#include "matrix/calls.hpp"

namespace gebvkit {

/// Calls of 0, 1 or 2 copies at two bits each. kernels.hpp gives the layout.
class PackedCalls final : public Calls {
 public:
  using Calls::Calls;

  /// Columns for `rows` individuals, uninitialised.
  static ColumnStore new_store(Index rows, Index cols) {
    return {round_up(divide_up(rows, 4), kByteBlock), cols};
  }

  /// Null unless every value is 0, 1, 2 or NaN.
  template <class T>
  static CallsPtr pack(const ArrayView<T>& array);

  /// From whole records of a PLINK .bed file, counting allele A1.
  static CallsPtr from_bed(const Byte* records, Index rows, Index cols);

  CallsPtr transposed() const override;

  Form form() const override { return Form::kPacked; }
  void decode(Index j, double* out) const override;
  CallsPtr select_rows(IndexSpan rows) const override;
  Moments moments(Index j, const double* weights) const override;
  Vector missing_by_row() const override;

  float dot(Index j, RowRange range, double mean, const float* vector) const override;
  double dot(Index j, RowRange range, double mean, const double* vector) const override;
  void add(Index j, RowRange range, double mean, double factor, const float* weights,
           float* vector) const override;
  void add(Index j, RowRange range, double mean, double factor, const double* weights,
           double* vector) const override;

  void cross_products(const Centring& centring, Index j, IndexSpan others,
                      double* out) const override;
  void column_gram(const Centring& centring, Eigen::Ref<Matrix> gram) const override;
  void row_gram(const Vector& means, Eigen::Ref<Matrix> gram) const override;

 private:
  Index column_bytes() const { return store().bytes_per_column(); }
  const Byte* codes(Index j, RowRange range) const { return store()[j] + (range.first >> 2); }

  const Kernels& kernels_ = kernels();
};

}  // namespace gebvkit
