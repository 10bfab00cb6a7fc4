#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "runtime/types.hpp"

namespace gebvkit {

/// xoshiro256++ (Blackman and Vigna 2021), with distributions of our own, because those of the
/// standard library differ between its implementations.
class Random {
 public:
  using State = std::array<std::uint64_t, 4>;

  /// The state must be well mixed and not all zero. The default serves where any order will do.
  explicit Random(const State& state = {0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9, 0x94d049bb133111eb,
                                        0x2545f4914f6cdd1d})
      : state_(state) {}

  const State& state() const { return state_; }

  std::uint64_t bits() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t result = std::rotl(a + d, 23) + a, shifted = b << 17U;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return result;
  }

  /// The state of another generator. It is scrambled, so that its stream is not this one's.
  State spawn() { return {bits() | 1U, bits(), bits(), bits()}; }

  /// In (0, 1).
  double uniform() { return (static_cast<std::int64_t>(bits() >> 12U) + 0.5) * 0x1p-52; }

  /// In [0, count), for counts below 2^32.
  Index below(Index count) { return static_cast<Index>((bits() >> 32U) * count >> 32U); }

  double normal();
  double gamma(double shape);
  double chi_squared(double df) { return 2 * gamma(df / 2); }
  double beta(double a, double b);
  double inverse_gaussian(double mean, double shape);

  void shuffle(std::span<Index> items) {
    for (Index k = std::ssize(items); k > 1; --k) std::swap(items[k - 1], items[below(k)]);
  }

 private:
  State state_;
};

}  // namespace gebvkit
