#include "runtime/random.hpp"

namespace gebvkit {
namespace {

double bell(double x) { return std::exp(-x * x / 2); }

/// 256 layers of equal area under the bell curve (Marsaglia and Tsang 2000, "The ziggurat method").
/// Layer k reaches to edges[k], and lies wholly under the curve up to edges[k + 1].
struct Ziggurat {
  static constexpr int kLayers = 256;
  static constexpr double kTailStart = 3.6541528853610088, kArea = 4.92867323399e-3;
  std::array<double, kLayers + 1> edges{}, heights{};

  Ziggurat() noexcept {
    edges[0] = kArea / bell(kTailStart);
    edges[1] = kTailStart;
    for (int k = 2; k < kLayers; ++k) {
      edges[k] = std::sqrt(-2 * std::log(kArea / edges[k - 1] + bell(edges[k - 1])));
    }
    for (int k = 0; k <= kLayers; ++k) heights[k] = bell(edges[k]);
  }
};
const Ziggurat ziggurat;

}  // namespace

double Random::normal() {
  while (true) {
    const std::uint64_t drawn = bits();
    const auto layer = drawn % Ziggurat::kLayers;
    const double x = (static_cast<std::int64_t>(drawn) >> 11) * 0x1p-52 * ziggurat.edges[layer];
    if (std::abs(x) < ziggurat.edges[layer + 1]) return x;
    if (layer == 0) {
      double beyond = 0;
      do {
        beyond = -std::log(uniform()) / Ziggurat::kTailStart;
      } while (-2 * std::log(uniform()) < square(beyond));
      return std::copysign(Ziggurat::kTailStart + beyond, x);
    }
    const double low = ziggurat.heights[layer], high = ziggurat.heights[layer + 1];
    if (low + uniform() * (high - low) < bell(x)) return x;
  }
}

/// Marsaglia and Tsang (2000), "A simple method for generating gamma variables".
double Random::gamma(double shape) {
  if (shape < 1) {
    const double raised = gamma(shape + 1);
    return raised * std::pow(uniform(), 1 / shape);
  }
  const double d = shape - 1.0 / 3, c = 1 / std::sqrt(9 * d);
  while (true) {
    const double z = normal(), root = 1 + c * z, v = root * root * root;
    if (v <= 0) continue;
    const double u = uniform();
    if (u < 1 - 0.0331 * square(z * z) || std::log(u) < z * z / 2 + d * (1 - v + std::log(v))) {
      return d * v;
    }
  }
}

double Random::beta(double a, double b) {
  const double first = gamma(a);
  return first / (first + gamma(b));
}

/// Michael, Schucany and Haas (1976), with the smaller root in a form that does not cancel.
double Random::inverse_gaussian(double mean, double shape) {
  const double half = mean * square(normal()) / (2 * shape);
  const double ratio = 1 + half + std::sqrt(half * (half + 2));
  return uniform() * (1 + ratio) <= ratio ? mean / ratio : mean * ratio;
}

}  // namespace gebvkit
