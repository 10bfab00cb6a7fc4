#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "matrix/calls.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {

/// Dosages and other numeric predictors. Missing values and padding are NaN.
template <class Stored>
class DenseCalls final : public Calls {
 public:
  using Calls::Calls;

  /// Null if a value would be rounded.
  template <class T>
  static CallsPtr copy_of(const ArrayView<T>& array) {
    std::atomic<bool> exact = true;
    const CallsPtr copy = build(array.rows, array.cols, [&](Index j, Stored* out) {
      for (Index i = 0; i < array.rows && exact.load(std::memory_order_relaxed); ++i) {
        const double value = array(i, j);
        if (std::isinf(value)) throw InputError("The genotypes hold an infinite value (inf).");
        out[i] = static_cast<Stored>(value);
        if (out[i] != value && !std::isnan(value)) exact = false;
      }
    });
    return exact ? copy : nullptr;
  }

  static CallsPtr copy_of(const Calls& calls) {
    return build(calls.rows(), calls.cols(), [&](Index j, Stored* out) {
      Vector values(calls.rows());
      calls.decode(j, values.data());
      std::copy(values.begin(), values.end(), out);
    });
  }

  Form form() const override { return sizeof(Stored) == 4 ? Form::kFloat32 : Form::kFloat64; }

  void decode(Index j, double* out) const override { std::copy_n(column(j), rows(), out); }

  CallsPtr select_rows(IndexSpan chosen) const override {
    return build(std::ssize(chosen), cols(), [&](Index j, Stored* out) {
      for (const Index i : chosen) *out++ = column(j)[i];
    });
  }

  CallsPtr transposed() const override {
    return build(cols(), rows(), [&](Index i, Stored* out) {
      for (Index j = 0; j < cols(); ++j) out[j] = column(j)[i];
    });
  }

  Moments moments(Index j, const double* weights) const override {
    const Stored* x = column(j);
    const auto weight = [&](Index i) {
      return std::isnan(x[i]) ? 0.0 : (weights == nullptr ? 1.0 : weights[i]);
    };
    Index first = 0;
    while (first < rows() && weight(first) == 0) ++first;
    if (first == rows()) return {};
    // Sums about one of the values are exactly 0 for a constant column, and lose little otherwise.
    const double origin = x[first];
    double total = 0, sum = 0, squares = 0;
    for (Index i = first; i < rows(); ++i) {
      const double w = weight(i), deviation = w > 0 ? x[i] - origin : 0.0;
      total += w;
      sum += w * deviation;
      squares += w * square(deviation);
    }
    return {origin + sum / total, std::max(0.0, squares - square(sum) / total), total};
  }

  float dot(Index j, RowRange range, double mean, const float* vector) const override {
    return table<float>().dot(column(j) + range.first, mean, vector, range.count);
  }
  double dot(Index j, RowRange range, double mean, const double* vector) const override {
    return table<double>().dot(column(j) + range.first, mean, vector, range.count);
  }
  void add(Index j, RowRange range, double mean, double factor, const float* weights,
           float* vector) const override {
    table<float>().add(column(j) + range.first, mean, factor, weights, vector, range.count);
  }
  void add(Index j, RowRange range, double mean, double factor, const double* weights,
           double* vector) const override {
    table<double>().add(column(j) + range.first, mean, factor, weights, vector, range.count);
  }

 private:
  const Stored* column(Index j) const { return reinterpret_cast<const Stored*>(store()[j]); }

  template <class Real>
  static const DenseKernels<Stored, Real>& table() {
    if constexpr (sizeof(Stored) == 4) {
      return real_kernels<Real>().dense32;
    } else {
      return real_kernels<Real>().dense64;
    }
  }

  /// fill(j, out) writes the values of column j.
  static CallsPtr build(Index rows, Index cols, auto&& fill) {
    const Index length = round_up(rows, kRowBlock);
    ColumnStore store(length * sizeof(Stored), cols);
    parallel_items(cols, 8 * rows, [&](Index j) {
      auto* out = reinterpret_cast<Stored*>(store[j]);
      fill(j, out);
      std::fill(out + rows, out + length, std::numeric_limits<Stored>::quiet_NaN());
    });
    return std::make_shared<DenseCalls>(rows, std::move(store));
  }
};

}  // namespace gebvkit
