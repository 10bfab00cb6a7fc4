#pragma once

#include "solvers/priors.hpp"
#include "solvers/regression.hpp"

namespace gebvkit {

struct ChainSettings {
  /// The markers' prior, then one for each random factor, each with its number of predictors.
  std::vector<std::pair<PriorSettings, Index>> priors;
  double residual_df, residual_scale;
  Index iterations, burn_in;
  Index stored_draws;  ///< evenly spaced after burn-in
};

/// Everything that a chain carries from one iteration to the next, and so all of a checkpoint.
struct ChainState {
  Index iteration = 0;
  Random::State random{};
  Vector effects;
  Residual<float> residual;
  double residual_variance = 0;
  std::vector<Hyperparameters> shared;
  Vector evidence;  ///< each predictor's odds of inclusion during burn-in, over its prior odds

  Vector sums, squares, inclusions;  ///< of the effects, after burn-in
  Eigen::MatrixXf draws;             ///< markers by stored draws
  /// Iterations by: residual variance, genetic variance, the markers' pi, their scale, how many of
  /// them have an effect, and the variance of each random factor.
  Matrix trace;
};

/// One chain of the single-site Gibbs sampler, for every prior. The fixed effects have a flat prior
/// and are integrated out of each step exactly, which mixes better than drawing them in turn.
class Chain {
 public:
  Chain(const Regression& regression, const ChainSettings& settings, const Random::State& seed);

  Chain(const Chain&) = delete;

  bool finished() const { return state_.iteration == settings_.iterations; }
  void iterate();

  const ChainState& state() const { return state_; }
  /// Continues from the state of a chain with the same regression and settings.
  void restore(ChainState state);

 private:
  /// All of an update that does not depend on the residual. With these drawn beforehand, each
  /// update waits only for its dot product, the `pull`.
  struct Visit {
    Index predictor;
    EffectVariance variance;
    double spread = 0;            ///< the effect's conditional variance
    double gain = 0, offset = 0;  ///< the new effect is gain * pull + offset,
    double threshold = 0;         ///< unless spread * pull^2 is below this, and then it is 0
  };

  /// Neighbouring predictors, whose visits one thread plans.
  struct alignas(64) Stretch {
    IndexSpan predictors;
    Random::State seed = {};
    std::vector<Visit> visits = {};
  };

  /// Predictors that share a prior.
  struct Block {
    std::unique_ptr<const Prior> prior;
    Indices predictors;
    std::vector<Stretch> stretches;
    Indices included;  ///< those that the latest sweep left with an effect
  };

  void plan(Stretch& stretch, const Prior& prior, const Hyperparameters& shared) const;
  void plan_sweeps();
  Tally sweep(Block& block, const Hyperparameters& shared);
  void rescale(Index block);
  void record();
  SparseEffects effects_of(Index first_block, Index end_block) const;
  /// What the markers explain, in the form of a residual.
  Residual<double> genetic_part() const;
  void refresh_residual();

  const Regression& regression_;
  ChainSettings settings_;
  std::vector<Block> blocks_;
  Random random_;
  ChainState state_;
};

/// Runs the chains side by side until they finish or `seconds` have passed. Reports one unit of
/// progress for each iteration. An interruption leaves every chain between two iterations.
void advance_chains(const std::vector<Chain*>& chains, double seconds);

}  // namespace gebvkit
