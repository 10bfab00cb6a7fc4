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
// Model files hold padded columns, so these two are part of their format.
constexpr Index kRowBlock = 64;   ///< Vectors are padded to a multiple of this many entries,
constexpr Index kByteBlock = 64;  ///< and packed columns to a multiple of this many bytes.

/// Each code stands for a given value, so decoding also centres and imputes. The values are
/// separate arguments because those stay in registers: a table in memory would stall every call.
template <class Real>
struct PackedKernels {
  /// A missing call is 0.
  Real (*dot)(const Byte* codes, Real v0, Real v1, Real v2, const Real* vector, Index rows);
  /// vector += column, times `weights` row by row unless they are null.
  void (*add)(const Byte* codes, Real v0, Real v1, Real v2, Real missing, const Real* weights,
              Real* vector, Index rows);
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
};

extern const Kernels baseline_kernels;
extern const Kernels avx2_kernels;
extern const Kernels avx512_kernels;

/// Those that this processor runs, from the slowest to the fastest, and then null.
const Kernels* const* supported_kernels();

/// The best kernels that this processor runs, or those that GEBVKIT_ISA names.
const Kernels& kernels();

template <class Real>
const RealKernels<Real>& real_kernels();

}  // namespace gebvkit
