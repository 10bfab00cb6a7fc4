// Products and sums of columns in floating point. Only table.cpp includes this file.
#pragma once

#include "kernels/target.hpp"

#define GEBVKIT_UNROLL _Pragma("GCC unroll 16")

namespace gebvkit {
namespace {

template <class Real>
constexpr Index kBlockVectors = kRowBlock / kLanes<Real>;

// A column is anything with visit(row, use), which calls use(k, values) for the k-th vector of the
// row block that starts at `row`.

template <class Real>
struct PackedColumn;

template <>
struct PackedColumn<float> {
  static constexpr int kParts = 16 / kLanes<float>;
  const Byte* codes;
  Bytes table;

  PackedColumn(const Byte* codes, float v0, float v1, float v2, float v3) : codes(codes) {
    const VectorOf<float, 16>::Type values = {v0, v1, v2, v3};
    table = repeat(&values);
  }

  void visit(Index row, auto&& use) const {
    GEBVKIT_UNROLL
    for (int k = 0; k < kBlockVectors<float>; ++k) {
      const Words selector = select_words(codes + (row >> 2) + k / kParts * 4, k % kParts);
      use(k, (Simd<float>)lookup_words(table, selector));
    }
  }
};

/// No instruction looks up four doubles, so their low and high words are looked up apart.
template <>
struct PackedColumn<double> {
  static constexpr int kParts = PackedColumn<float>::kParts;
  const Byte* codes;
  Bytes low_table, high_table;

  PackedColumn(const Byte* codes, double v0, double v1, double v2, double v3) : codes(codes) {
    using Pair = VectorOf<double, 16>::Type;
    using Quad = VectorOf<std::uint32_t, 16>::Type;
    const auto first = (Quad)Pair{v0, v1}, second = (Quad)Pair{v2, v3};
    const Quad low = __builtin_shufflevector(first, second, 0, 2, 4, 6);
    const Quad high = __builtin_shufflevector(first, second, 1, 3, 5, 7);
    low_table = repeat(&low);
    high_table = repeat(&high);
  }

  void visit(Index row, auto&& use) const {
    GEBVKIT_UNROLL
    for (int k = 0; k < kBlockVectors<float>; ++k) {
      const Words selector = select_pairs(codes + (row >> 2) + k / kParts * 4, k % kParts);
      const Words low = lookup_words(low_table, selector);
      const Words high = lookup_words(high_table, selector);
      use(2 * k, (Simd<double>)low_pairs(low, high));
      use(2 * k + 1, (Simd<double>)high_pairs(low, high));
    }
  }
};

template <class Stored, class Real>
struct DenseColumn {
  const Stored* values;
  double mean;
  Real factor;

  void visit(Index row, auto&& use) const {
    using Loaded = typename VectorOf<Stored, kLanes<Real> * sizeof(Stored)>::Type;
    GEBVKIT_UNROLL
    for (int k = 0; k < kBlockVectors<Real>; ++k) {
      Loaded stored;
      __builtin_memcpy(&stored, values + row + k * kLanes<Real>, sizeof stored);
      Simd<Real> centred;  // in the wider of the two types, or a large mean would swamp the value
      if constexpr (sizeof(Stored) > sizeof(Real)) {
        centred = __builtin_convertvector(stored - mean, Simd<Real>);
      } else {
        centred = __builtin_convertvector(stored, Simd<Real>) - static_cast<Real>(mean);
      }
      const auto observed = centred == centred;  // NOLINT(misc-redundant-expression)
      use(k, (Simd<Real>)((decltype(observed))(centred * factor) & observed));
    }
  }
};

template <class Real>
inline Real dot(const auto& column, const Real* vector, Index rows) {
  constexpr int kSums = 4;
  Simd<Real> sums[kSums] = {};
  for (Index row = 0; row < rows; row += kRowBlock) {
    column.visit(row, [&](int k, Simd<Real> values) {
      sums[k % kSums] += values * load<Simd<Real>>(vector + row + k * kLanes<Real>);
    });
  }
  return sum_lanes<Real>((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

template <class Real>
inline void add(const auto& column, const Real* weights, Real* vector, Index rows) {
  const auto add_each = [&](auto weigh) {
    for (Index row = 0; row < rows; row += kRowBlock) {
      column.visit(row, [&](int k, Simd<Real> values) {
        const Index at = row + k * kLanes<Real>;
        store(vector + at, load<Simd<Real>>(vector + at) + weigh(values, at));
      });
    }
  };
  if (weights == nullptr) {
    add_each([](Simd<Real> values, Index) { return values; });
  } else {
    add_each([&](Simd<Real> values, Index at) { return values * load<Simd<Real>>(weights + at); });
  }
}

template <class Real>
Real packed_dot(const Byte* codes, Real v0, Real v1, Real v2, const Real* vector, Index rows) {
  return dot(PackedColumn<Real>(codes, v0, v1, v2, 0), vector, rows);
}

template <class Real>
void packed_add(const Byte* codes, Real v0, Real v1, Real v2, Real missing, const Real* weights,
                Real* vector, Index rows) {
  add(PackedColumn<Real>(codes, v0, v1, v2, missing), weights, vector, rows);
}

template <class Stored, class Real>
Real dense_dot(const Stored* column, double mean, const Real* vector, Index rows) {
  return dot(DenseColumn<Stored, Real>{column, mean, 1}, vector, rows);
}

template <class Stored, class Real>
void dense_add(const Stored* column, double mean, Real factor, const Real* weights, Real* vector,
               Index rows) {
  add(DenseColumn<Stored, Real>{column, mean, factor}, weights, vector, rows);
}

template <class Real>
constexpr RealKernels<Real> kRealKernels = {
    {packed_dot<Real>, packed_add<Real>},
    {dense_dot<float, Real>, dense_add<float, Real>},
    {dense_dot<double, Real>, dense_add<double, Real>},
};

}  // namespace
}  // namespace gebvkit
