// Vector primitives on raw memory, chosen at run time for the processor.
//
// A packed column holds four calls a byte, low bits first: 0, 1 or 2 copies, or kMissingCode. Every
// column is padded with missing calls, which all kernels pass over.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gebvkit {

using Index = std::ptrdiff_t;
using Byte = std::uint8_t;

constexpr int kMissingCode = 3;
constexpr Index kRowBlock = 32;   ///< Vectors are padded to a multiple of this many entries,
constexpr Index kByteBlock = 32;  ///< and packed columns to a multiple of this many bytes.

/// `values` is what each of the four codes stands for, so decoding also centres and imputes.
template <class Real>
struct PackedKernels {
  Real (*dot)(const Byte* codes, const Real* values, const Real* vector, Index rows);
  /// vector += column, times `weights` row by row unless they are null.
  void (*add)(const Byte* codes, const Real* values, const Real* weights, Real* vector, Index rows);
};

/// The same for a column of numbers, taken about `mean`. NaN counts as the mean.
template <class Stored, class Real>
struct DenseKernels {
  Real (*dot)(const Stored* column, double mean, const Real* vector, Index rows);
  void (*add)(const Stored* column, double mean, Real factor, const Real* weights, Real* vector,
              Index rows);
};

template <class Real>
struct RealKernels {
  PackedKernels<Real> packed;
  DenseKernels<float, Real> dense32;
  DenseKernels<double, Real> dense64;
  /// vector += sum of factors[k] * columns[k], over rows [begin, end) of whole row blocks.
  void (*add_columns)(const Real* const* columns, const Real* factors, Index count, Real* vector,
                      Index begin, Index end);
};

/// Sums over the rows of a packed column x against another, y. A missing call has 0 copies.
struct PairSums {
  double copies_by_copies;     ///< sum of x y
  double missing_by_copies;    ///< sum of y where x is missing
  double copies_by_observed;   ///< sum of x where y is observed
  double missing_by_observed;  ///< rows where x is missing and y is observed
};

/// Bytes of scratch space that `pair_sums` needs for each byte of a column.
constexpr Index kPairScratch = 6;

/// The most bytes of each column that one call of `sum_codes` takes.
constexpr Index kStripBytes = 1024;

struct Kernels {
  const char* name;
  RealKernels<float> float32;
  RealKernels<double> float64;
  /// How often each of the codes 0, 1 and 2 occurs.
  void (*count_codes)(const Byte* codes, Index bytes, double* counts);
  /// out[k] = |columns[which[k]] - target|^2, for columns whose only missing calls are padding.
  void (*squared_distances)(const Byte* const* columns, const Index* which, Index count,
                            const Byte* target, Index bytes, double* out);
  /// out[k] = the sums of columns[which[k]] against `target`.
  void (*pair_sums)(const Byte* const* columns, const Index* which, Index count, const Byte* target,
                    Index bytes, Byte* scratch, PairSums* out);
  /// For each call in `bytes` bytes from `offset`, adds `factor` times the sum of its codes over
  /// the columns to `codes` and, unless that is null, times the number of missing ones to
  /// `missing`.
  void (*sum_codes)(const Byte* const* columns, Index count, Index offset, Index bytes,
                    double factor, double* codes, double* missing);
};

extern const Kernels baseline_kernels;
extern const Kernels avx2_kernels;

/// The best kernels that this processor runs, or those that GEBVKIT_ISA names.
const Kernels& kernels();

template <class Real>
const RealKernels<Real>& real_kernels();

}  // namespace gebvkit
