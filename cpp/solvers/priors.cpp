#include "solvers/priors.hpp"

#include <algorithm>

namespace gebvkit {
namespace {

/// Meuwissen, Hayes and Goddard (2001).
class OwnVariances final : public Prior {
 public:
  using Prior::Prior;

  EffectVariance draw_variance(const Hyperparameters& shared, Random& random) const override {
    return {df() * shared.scale / random.chi_squared(df())};
  }
  EffectVariance draw_variance_given(double effect, const Hyperparameters& shared,
                                     Random& random) const override {
    return {(df() * shared.scale + square(effect)) / random.chi_squared(df() + 1)};
  }

 private:
  void update_slab(Hyperparameters& shared, const Tally& tally, Random& random) const override {
    update_scale(shared, tally.count, tally.precisions, random);
  }
};

/// Habier et al. (2011).
class SharedVariance : public Prior {
 public:
  using Prior::Prior;

  EffectVariance draw_variance(const Hyperparameters& shared, Random&) const override {
    return {shared.shared_variance};
  }
  EffectVariance draw_variance_given(double, const Hyperparameters& shared,
                                     Random&) const override {
    return {shared.shared_variance};
  }

 protected:
  void update_slab(Hyperparameters& shared, const Tally& tally, Random& random) const override {
    const double squares = shared.shared_variance * tally.standardised_squares;
    shared.shared_variance =
        (df() * shared.scale + squares) / random.chi_squared(df() + tally.count);
    update_scale(shared, 1, 1 / shared.shared_variance, random);
  }
};

/// Erbe et al. (2012). The classes' shares of the effects that are not 0 have a uniform prior.
class VarianceClasses final : public SharedVariance {
 public:
  using SharedVariance::SharedVariance;

  EffectVariance draw_variance(const Hyperparameters& shared, Random& random) const override {
    return draw_class(shared.class_shares, shared, random);
  }
  EffectVariance draw_variance_given(double effect, const Hyperparameters& shared,
                                     Random& random) const override {
    const double half_square = square(effect) / (2 * shared.shared_variance);
    std::array<double, kClasses> chances = shared.class_shares;
    for (int k = 0; k < kClasses - 1; ++k) {  // densities relative to the widest class
      chances[k] *= std::exp(half_square * (1 - 1 / kSizes[k])) / std::sqrt(kSizes[k]);
    }
    return draw_class(chances, shared, random);
  }

 private:
  static constexpr std::array<double, kClasses> kSizes = {0.01, 0.1, 1};

  static EffectVariance draw_class(const std::array<double, kClasses>& chances,
                                   const Hyperparameters& shared, Random& random) {
    const double drawn = random.uniform() * (chances[0] + chances[1] + chances[2]);
    const int chosen = int{drawn >= chances[0]} + int{drawn >= chances[0] + chances[1]};
    return {kSizes[chosen] * shared.shared_variance, chosen};
  }

  double mean_variance_over_scale(const Hyperparameters& shared) const override {
    return Prior::mean_variance_over_scale(shared) *
           std::inner_product(kSizes.begin(), kSizes.end(), shared.class_shares.begin(), 0.0);
  }

  void update_slab(Hyperparameters& shared, const Tally& tally, Random& random) const override {
    SharedVariance::update_slab(shared, tally, random);
    Hyperparameters proposed = shared;
    double total = 0;
    for (int k = 0; k < kClasses; ++k) {
      total += proposed.class_shares[k] = random.gamma(1 + tally.class_counts[k]);
    }
    for (double& share : proposed.class_shares) share /= total;
    accept_under_scale_prior(shared, proposed, random);
  }
};

/// Park and Casella (2008), except that effects do not scale with the residual variance.
class Exponential final : public Prior {
 public:
  using Prior::Prior;

  EffectVariance draw_variance(const Hyperparameters& shared, Random& random) const override {
    return {-shared.scale * std::log(random.uniform())};
  }
  EffectVariance draw_variance_given(double effect, const Hyperparameters& shared,
                                     Random& random) const override {
    const double shape = 2 / shared.scale;
    return {1 / random.inverse_gaussian(std::sqrt(shape) / std::abs(effect), shape)};
  }

 private:
  double mean_variance_over_scale(const Hyperparameters&) const override { return 1; }

  /// The proposal is the conditional without the prior's exponential factor.
  void update_slab(Hyperparameters& shared, const Tally& tally, Random& random) const override {
    if (!estimates_scale() || tally.count == 0) return;
    const double proposed = tally.variances / random.gamma(tally.count - 0.5);
    if (std::log(random.uniform()) < scale_rate(shared) * (shared.scale - proposed))
      shared.scale = proposed;
  }
};

}  // namespace

std::unique_ptr<const Prior> Prior::create(const PriorSettings& settings) {
  switch (settings.slab) {
    case Slab::kOwnVariances:
      return std::make_unique<OwnVariances>(settings);
    case Slab::kSharedVariance:
      return std::make_unique<SharedVariance>(settings);
    case Slab::kVarianceClasses:
      return std::make_unique<VarianceClasses>(settings);
    default:
      return std::make_unique<Exponential>(settings);
  }
}

Hyperparameters Prior::start(Random& random) const {
  Hyperparameters shared{};
  shared.class_shares.fill(1.0 / kClasses);
  shared.pi = settings_.pi.value_or(1 - 0.3 * std::pow(0.1, random.uniform()));
  shared.scale =
      settings_.scale.value_or(std::pow(0.25, random.uniform()) / (2 * scale_rate(shared)));
  shared.shared_variance = shared.scale;
  return shared;
}

void Prior::update(Hyperparameters& shared, const Tally& tally, Index size, Random& random) const {
  update_slab(shared, tally, random);
  if (settings_.pi) return;
  Hyperparameters proposed = shared;
  proposed.pi = random.beta(1 + size - tally.count, 1 + tally.count);
  accept_under_scale_prior(shared, proposed, random);
}

/// With df of 2 or less the variance has no mean, and the ratio is only nominal.
double Prior::mean_variance_over_scale(const Hyperparameters&) const {
  return df() / std::max(df() - 2, 1.0);
}

void Prior::accept_under_scale_prior(Hyperparameters& shared, const Hyperparameters& proposed,
                                     Random& random) const {
  const auto log_density = [&](const Hyperparameters& at) {
    return std::log(scale_rate(at)) / 2 - scale_rate(at) * at.scale;
  };
  if (!estimates_scale() ||
      std::log(random.uniform()) < log_density(proposed) - log_density(shared)) {
    shared = proposed;
  }
}

void Prior::update_scale(Hyperparameters& shared, double count, double precisions,
                         Random& random) const {
  if (!estimates_scale()) return;
  shared.scale =
      random.gamma((1 + count * df()) / 2) / (scale_rate(shared) + df() * precisions / 2);
}

}  // namespace gebvkit
