// The few operations that differ between instruction sets. Only table.cpp includes this file.
// Everything has internal linkage, so the linker can never mix code built for different sets.
#pragma once

#include "kernels/kernels.hpp"

#if defined(__SSSE3__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace gebvkit {
namespace {

#if defined(__AVX512BW__)
constexpr const char* kTargetName = "avx512";
constexpr Index kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr const char* kTargetName = "avx2";
constexpr Index kVectorBytes = 32;
#else
constexpr const char* kTargetName = "baseline";
constexpr Index kVectorBytes = 16;
#endif

template <class T, Index kBytes = kVectorBytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kBytes)));  // NOLINT(modernize-use-using)
};
template <class T>
using Simd = typename VectorOf<T>::Type;
using Bytes = Simd<Byte>;
using Words = Simd<std::uint32_t>;
using Counts = Simd<std::uint64_t>;

template <class T>
constexpr Index kLanes = kVectorBytes / sizeof(T);

template <class Value>
inline Value load(const void* from) {
  Value value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class Value>
inline void store(void* to, Value value) {
  __builtin_memcpy(to, &value, sizeof value);
}

/// Folds a vector in halves, which takes far fewer steps than adding lane by lane.
template <class T, Index kBytes = kVectorBytes>
inline T sum_lanes(typename VectorOf<T, kBytes>::Type vector) {
  if constexpr (kBytes == 2 * sizeof(T)) {
    return vector[0] + vector[1];
  } else {
    typename VectorOf<T, kBytes / 2>::Type halves[2];
    __builtin_memcpy(halves, &vector, kBytes);
    return sum_lanes<T, kBytes / 2>(halves[0] + halves[1]);
  }
}

// What each target provides:
//   repeat(table)             16 bytes, in each 16-byte part of a vector
//   lookup_bytes(table, i)    table[i] for bytes i < 16
//   sum_bytes(v)              the sum of v, spread over 64-bit lanes
//   select_words(codes, part) a selector for the part-th vector of the 16 calls at `codes`
//   select_pairs(codes, part) the same, in the order that low_pairs and high_pairs restore
//   lookup_words(table, s)    the 32-bit entries of a four-entry table that s selects
//   low_pairs, high_pairs     doubles from their low and high words

#if defined(__AVX512BW__)

// The masked forms keep GCC 12 from warning about the undefined vector inside the plain ones.
constexpr __mmask16 kAllWords = 0xffff;

inline Bytes repeat(const void* table) {
  const __m512i first = _mm512_zextsi128_si512(load<__m128i>(table));
  return (Bytes)_mm512_maskz_shuffle_i32x4(kAllWords, first, first, 0);
}
inline Bytes lookup_bytes(Bytes table, Bytes index) {
  return (Bytes)_mm512_shuffle_epi8((__m512i)table, (__m512i)index);
}
inline Counts sum_bytes(Bytes bytes) { return (Counts)_mm512_sad_epu8((__m512i)bytes, __m512i{}); }
inline Words select_words(const Byte* codes, int) {
  return (Words{} + load<std::uint32_t>(codes)) >>
         Words{0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
}
inline Words select_pairs(const Byte* codes, int) {
  return (Words{} + load<std::uint32_t>(codes)) >>
         Words{0, 2, 16, 18, 4, 6, 20, 22, 8, 10, 24, 26, 12, 14, 28, 30};
}
inline Words lookup_words(Bytes table, Words selector) {
  return (Words)_mm512_maskz_permutevar_ps(kAllWords, (__m512)table, (__m512i)selector);
}
inline Words low_pairs(Words low, Words high) {
  return (Words)_mm512_maskz_unpacklo_epi32(kAllWords, (__m512i)low, (__m512i)high);
}
inline Words high_pairs(Words low, Words high) {
  return (Words)_mm512_maskz_unpackhi_epi32(kAllWords, (__m512i)low, (__m512i)high);
}

#elif defined(__AVX2__)

inline Bytes repeat(const void* table) {
  return (Bytes)_mm256_set_m128i(load<__m128i>(table), load<__m128i>(table));
}
inline Bytes lookup_bytes(Bytes table, Bytes index) {
  return (Bytes)_mm256_shuffle_epi8((__m256i)table, (__m256i)index);
}
inline Counts sum_bytes(Bytes bytes) { return (Counts)_mm256_sad_epu8((__m256i)bytes, __m256i{}); }
inline Words shifted_calls(const Byte* codes, Words shifts, int part) {
  return (Words{} + load<std::uint32_t>(codes)) >> (shifts + 16U * part);
}
inline Words select_words(const Byte* codes, int part) {
  return shifted_calls(codes, Words{0, 2, 4, 6, 8, 10, 12, 14}, part);
}
inline Words select_pairs(const Byte* codes, int part) {
  return shifted_calls(codes, Words{0, 2, 8, 10, 4, 6, 12, 14}, part);
}
inline Words lookup_words(Bytes table, Words selector) {
  return (Words)_mm256_permutevar_ps((__m256)table, (__m256i)selector);
}
inline Words low_pairs(Words low, Words high) {
  return __builtin_shufflevector(low, high, 0, 8, 1, 9, 4, 12, 5, 13);
}
inline Words high_pairs(Words low, Words high) {
  return __builtin_shufflevector(low, high, 2, 10, 3, 11, 6, 14, 7, 15);
}

#else

inline Bytes repeat(const void* table) { return load<Bytes>(table); }

#if defined(__SSSE3__)
inline Bytes lookup_bytes(Bytes table, Bytes index) {
  return (Bytes)_mm_shuffle_epi8((__m128i)table, (__m128i)index);
}
inline Counts sum_bytes(Bytes bytes) { return (Counts)_mm_sad_epu8((__m128i)bytes, __m128i{}); }
#elif defined(__aarch64__)
inline Bytes lookup_bytes(Bytes table, Bytes index) {
  return (Bytes)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)index);
}
inline Counts sum_bytes(Bytes bytes) {
  return (Counts)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8((uint8x16_t)bytes)));
}
#else
#error "gebvkit needs an x86-64 or 64-bit Arm processor."
#endif

/// For each byte of four calls, the byte positions of their entries in a table of four words.
struct WordSelectors {
  alignas(16) std::uint32_t of_byte[256][4] = {};
  constexpr WordSelectors() {
    for (unsigned byte = 0; byte < 256; ++byte) {
      for (unsigned k = 0; k < 4; ++k) {
        of_byte[byte][k] = 0x03020100U + 0x04040404U * (byte >> 2 * k & 3U);
      }
    }
  }
};
constexpr WordSelectors kWordSelectors;

inline Words select_words(const Byte* codes, int part) {
  return load<Words>(kWordSelectors.of_byte[codes[part]]);
}
inline Words select_pairs(const Byte* codes, int part) { return select_words(codes, part); }
inline Words lookup_words(Bytes table, Words selector) {
  return (Words)lookup_bytes(table, (Bytes)selector);
}
inline Words low_pairs(Words low, Words high) {
  return __builtin_shufflevector(low, high, 0, 4, 1, 5);
}
inline Words high_pairs(Words low, Words high) {
  return __builtin_shufflevector(low, high, 2, 6, 3, 7);
}

#endif

}  // namespace
}  // namespace gebvkit
