// The Bayesian alphabet. Under each prior an effect is 0 with probability pi, and otherwise normal
// with a variance of its own. The priors differ only in how that variance is distributed.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "runtime/random.hpp"

namespace gebvkit {

enum class Slab {
  kOwnVariances,     ///< each df scale / chi-squared(df): BayesA and BayesB
  kSharedVariance,   ///< one df scale / chi-squared(df) for all: BayesC
  kVarianceClasses,  ///< 0.01, 0.1 or 1 times such a shared variance: BayesR
  kExponential,      ///< each exponential with mean scale: the Bayesian LASSO
};

struct PriorSettings {
  Slab slab;
  double df;
  std::optional<double> pi;     ///< none: estimated, with a uniform prior
  std::optional<double> scale;  ///< none: estimated
  /// For an estimated scale, the prior mean of an effect's square. The root of the scale is then
  /// half-normal, which allows no genetic variance at all.
  double mean_square_effect;
};

constexpr int kClasses = 3;

/// The unknowns that all effects share.
struct Hyperparameters {
  double pi, scale, shared_variance;
  std::array<double, kClasses> class_shares;
};

struct EffectVariance {
  double value;
  int variance_class = 0;
};

/// What a sweep has seen of the effects that are not 0.
struct Tally {
  double count = 0, variances = 0, precisions = 0, standardised_squares = 0;
  std::array<double, kClasses> class_counts{};

  void add(double effect, EffectVariance variance) {
    const double precision = 1 / variance.value;
    ++count;
    ++class_counts[variance.variance_class];
    variances += variance.value;
    precisions += precision;
    standardised_squares += square(effect) * precision;
  }
};

class Prior {
 public:
  static std::unique_ptr<const Prior> create(const PriorSettings& settings);
  explicit Prior(const PriorSettings& settings) : settings_(settings) {}
  virtual ~Prior() = default;

  /// A starting point, different for each chain.
  Hyperparameters start(Random& random) const;

  virtual EffectVariance draw_variance(const Hyperparameters& shared, Random& random) const = 0;
  virtual EffectVariance draw_variance_given(double effect, const Hyperparameters& shared,
                                             Random& random) const = 0;

  /// Draws the hyperparameters, given a sweep over `size` effects.
  void update(Hyperparameters& shared, const Tally& tally, Index size, Random& random) const;

  bool estimates_scale() const { return !settings_.scale; }
  /// An estimated scale is gamma with shape 1/2 and this rate.
  double scale_rate(const Hyperparameters& shared) const {
    return (1 - shared.pi) * mean_variance_over_scale(shared) / (2 * settings_.mean_square_effect);
  }

 protected:
  virtual double mean_variance_over_scale(const Hyperparameters& shared) const;
  /// Draws the scale if it is estimated, and whatever else the slab has.
  virtual void update_slab(Hyperparameters& shared, const Tally& tally, Random& random) const = 0;

  /// Takes `proposed`, which was drawn as if the scale's prior did not depend on it, or refuses it.
  void accept_under_scale_prior(Hyperparameters& shared, const Hyperparameters& proposed,
                                Random& random) const;
  /// The scale, given the sum of the inverses of `count` variances that were drawn with it.
  void update_scale(Hyperparameters& shared, double count, double precisions, Random& random) const;

  double df() const { return settings_.df; }

 private:
  PriorSettings settings_;
};

}  // namespace gebvkit
