#include "solvers/duplicates.hpp"

#include <algorithm>

#include "runtime/random.hpp"
#include "solvers/semidefinite.hpp"

namespace gebvkit {

Indices redundant_predictors(const Regression& regression, const Vector& penalties) {
  // Multiples have the same absolute correlation with any vector, so sorting brings them together.
  Residual<double> probe = regression.fitted({});
  Random random;
  for (Index i = 0; i < regression.markers().rows(); ++i) {
    probe.individuals[i] = regression.individual_weights()[i] * random.normal();
  }
  const Vector norms = regression.squared_norms().cwiseSqrt();
  const Vector products = regression.correlations(probe);
  std::vector<std::pair<double, Index>> keys;
  for (Index j = 0; j < regression.markers().cols(); ++j) {
    if (norms[j] > 0) keys.emplace_back(std::abs(products[j]) / norms[j], j);
  }
  std::ranges::sort(keys);

  constexpr double kRounding = 1e-11;
  const auto preferred = [&](Index a, Index b) {
    const double cost_a = penalties[a] / norms[a], cost_b = penalties[b] / norms[b];
    return std::abs(cost_a - cost_b) <= kRounding * cost_a ? a < b : cost_a < cost_b;
  };
  Indices redundant;
  for (Index k = 1; k < std::ssize(keys); ++k) {
    Index &kept = keys[k].second, other = keys[k - 1].second;
    if (keys[k].first - keys[k - 1].first > kRounding) continue;
    double product = 0;
    regression.cross_products(kept, {&other, 1}, &product);
    if (square(product / (norms[kept] * norms[other])) < 1 - kCollinear) continue;
    if (preferred(other, kept)) std::swap(kept, other);
    redundant.push_back(other);
  }
  return redundant;
}

}  // namespace gebvkit
