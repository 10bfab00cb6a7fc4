// Exact sums over packed columns. Most look up half a byte, two calls, in a table of 16 entries.
// Only table.cpp includes this file.
#pragma once

#include "kernels/target.hpp"

namespace gebvkit {
namespace {

/// The table that sums, over the two calls of half a byte, the value given for each code.
inline Bytes pair_table(Byte v0, Byte v1, Byte v2, Byte v3) {
  const std::uint32_t row = v0 | v1 << 8U | v2 << 16U | v3 << 24U, each = 0x01010101;
  const std::uint32_t table[4] = {row + each * v0, row + each * v1, row + each * v2,
                                  row + each * v3};
  return repeat(table);
}

/// The high half of each byte, moved down. What lands in the high half is left for a mask to clear.
inline Bytes shift_down(Bytes bytes) { return (Bytes)((Words)bytes >> 4); }

inline Bytes lookup_both_halves(Bytes table, Bytes bytes) {
  return lookup_bytes(table, bytes & 15) + lookup_bytes(table, shift_down(bytes) & 15);
}

/// Runs step(offset, counters) over a column. A step may add up to 16 to each byte of each counter.
template <int kSums>
inline void accumulate(Index bytes, double* sums, auto&& step) {
  constexpr Index kBytesBeforeOverflow = 15 * kVectorBytes;
  Counts totals[kSums] = {};
  for (Index at = 0; at < bytes;) {
    const Index end = at + kBytesBeforeOverflow < bytes ? at + kBytesBeforeOverflow : bytes;
    Bytes counters[kSums] = {};
    for (; at < end; at += kVectorBytes) step(at, counters);
    for (int k = 0; k < kSums; ++k) totals[k] += sum_bytes(counters[k]);
  }
  for (int k = 0; k < kSums; ++k) {
    sums[k] = static_cast<double>(static_cast<std::int64_t>(sum_lanes<std::uint64_t>(totals[k])));
  }
}

inline void count_codes(const Byte* codes, Index bytes, double* counts) {
  const Bytes tables[3] = {pair_table(1, 0, 0, 0), pair_table(0, 1, 0, 0), pair_table(0, 0, 1, 0)};
  accumulate<3>(bytes, counts, [&](Index at, Bytes* counters) {
    for (int k = 0; k < 3; ++k) {
      counters[k] += lookup_both_halves(tables[k], load<Bytes>(codes + at));
    }
  });
}

/// The squared difference of two calls depends only on their exclusive or: 0^1, 0^2 and 1^2.
inline void squared_distances(const Byte* const* columns, const Index* which, Index count,
                              const Byte* target, Index bytes, double* out) {
  const Bytes table = pair_table(0, 1, 4, 1);
  for (Index k = 0; k < count; ++k) {
    const Byte* column = columns[which[k]];
    accumulate<1>(bytes, out + k, [&](Index at, Bytes* counters) {
      counters[0] += lookup_both_halves(table, load<Bytes>(column + at) ^ load<Bytes>(target + at));
    });
  }
}

/// Masks for the low and high half bytes: the target is observed, has a copy, has two copies.
inline void write_masks(const Byte* target, Index bytes, Byte* masks) {
  for (Index at = 0; at < bytes; at += kVectorBytes) {
    const Words low = load<Words>(target + at) & 0x55555555U;
    const Words high = load<Words>(target + at) >> 1 & 0x55555555U;
    const Words classes[3] = {(low & high) ^ 0x55555555U, low ^ high, high & ~low};
    for (Index k = 0; k < 3; ++k) {
      const auto mask = (Bytes)(classes[k] | classes[k] << 1);
      store(masks + kPairScratch * at + 2 * k * kVectorBytes, mask & 15);
      store(masks + kPairScratch * at + (2 * k + 1) * kVectorBytes, shift_down(mask) & 15);
    }
  }
}

inline void pair_sums(const Byte* const* columns, const Index* which, Index count,
                      const Byte* target, Index bytes, Byte* masks, PairSums* out) {
  write_masks(target, bytes, masks);
  const Bytes copies = pair_table(0, 1, 2, 0), missing = pair_table(0, 0, 0, 1);
  for (Index k = 0; k < count; ++k) {
    const Byte* column = columns[which[k]];
    double sums[4];
    accumulate<4>(bytes, sums, [&](Index at, Bytes* counters) {
      const Bytes halves[2] = {load<Bytes>(column + at), shift_down(load<Bytes>(column + at))};
      for (Index m = 0; m < kPairScratch; ++m) {
        const Bytes kept =
            halves[m % 2] & load<Bytes>(masks + kPairScratch * at + m * kVectorBytes);
        counters[m < 2 ? 2 : 0] += lookup_bytes(copies, kept);
        counters[m < 2 ? 3 : 1] += lookup_bytes(missing, kept);
      }
    });
    out[k] = {sums[0], sums[1], sums[2], sums[3]};
  }
}

}  // namespace
}  // namespace gebvkit
