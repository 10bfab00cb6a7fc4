#include "solvers/gibbs.hpp"

#include <algorithm>
#include <chrono>

#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

/// Iterations between recomputations of the single-precision residual.
constexpr Index kRefreshInterval = 64;
/// Iterations at the start of burn-in that visit every marker, to learn which are worth proposing.
constexpr Index kFullSweeps = 5;
/// For the rest of burn-in, a marker's evidence follows about this many of its latest visits.
constexpr Index kEvidenceMemory = 15;
constexpr Index kStretch = 2048;
constexpr double kLeastProposalChance = 0.02;
/// An effect that stays in the model is drawn with this correlation to its last value (Adler 1981).
/// The conditional distribution is kept, and posterior means settle up to three times sooner.
constexpr double kOverRelaxation = -0.8;
constexpr Index kMarkerTraceColumns = 5;

}  // namespace

Chain::Chain(const Regression& regression, const ChainSettings& settings, const Random::State& seed)
    : regression_(regression), settings_(settings), random_(seed) {
  Index j = 0;
  for (const auto& [prior, size] : settings.priors) {
    Block& block = blocks_.emplace_back(Block{Prior::create(prior), {}, {}, {}});
    for (const Index end = j + size; j < end; ++j) {
      if (regression.squared_norms()[j] > 0 && regression.total_squares() > 0)
        block.predictors.push_back(j);
    }
    const Index count = std::ssize(block.predictors);
    for (Index first = 0; first < count; first += kStretch) {
      block.stretches.push_back(
          {IndexSpan(block.predictors).subspan(first, std::min(kStretch, count - first))});
    }
    state_.shared.push_back(block.prior->start(random_));
  }
  state_.effects = state_.evidence = state_.sums = state_.squares = state_.inclusions =
      Vector::Zero(j);
  state_.residual = regression.residual<float>();
  state_.residual_variance =
      (settings.residual_df * settings.residual_scale + regression.total_squares()) /
      (settings.residual_df + regression.degrees_of_freedom());
  state_.draws =
      allocate<float>(regression.markers().cols(), settings.stored_draws, "The stored draws");
  state_.draws.setZero();
  state_.trace = Matrix::Zero(settings.iterations, kMarkerTraceColumns + std::ssize(blocks_) - 1);
  state_.random = random_.state();
}

void Chain::restore(ChainState state) { state_ = std::move(state); }

void Chain::iterate() {
  random_ = Random(state_.random);
  plan_sweeps();
  for (Index b = 0; b < std::ssize(blocks_); ++b) {
    Block& block = blocks_[b];
    const Tally tally = sweep(block, state_.shared[b]);
    block.prior->update(state_.shared[b], tally, std::ssize(block.predictors), random_);
    if (block.prior->estimates_scale()) rescale(b);
  }
  if (state_.iteration % kRefreshInterval == kRefreshInterval - 1) refresh_residual();
  const double squares = regression_.residual_squares(state_.residual, state_.effects);
  state_.residual_variance =
      (settings_.residual_df * settings_.residual_scale + squares) /
      random_.chi_squared(settings_.residual_df + regression_.degrees_of_freedom());
  record();
  state_.random = random_.state();
  ++state_.iteration;
}

/// Most markers are out of a mixture model and stay out, so one that is out is proposed only with
/// some chance q. With its effect integrated out, it then enters with probability min(1, odds / q),
/// and one that is in leaves with min(1, q / odds). Any q > 0 keeps the posterior, and a q near the
/// marker's usual odds wastes the fewest dot products.
void Chain::plan(Stretch& stretch, const Prior& prior, const Hyperparameters& shared) const {
  const double prior_odds = (1 - shared.pi) / shared.pi, precision = 1 / state_.residual_variance;
  const bool visits_all = state_.iteration < std::min(kFullSweeps, settings_.burn_in);
  const double least_chance = visits_all ? 1 : std::max(prior_odds, kLeastProposalChance);
  const auto chance_of = [&](Index j) {
    return std::max(least_chance, prior_odds * state_.evidence[j]);
  };
  Random random(stretch.seed);
  std::array<Index, kStretch> drawn_predictors;
  IndexSpan chosen = stretch.predictors;
  if (least_chance < 1) {  // without branches, which chance would make unpredictable
    Index count = 0;
    for (const Index j : stretch.predictors) {
      drawn_predictors[count] = j;
      count += int{state_.effects[j] != 0} | int{random.uniform() < chance_of(j)};
    }
    chosen = IndexSpan(drawn_predictors).first(count);
  }

  stretch.visits.clear();
  Random variates = random;  // a copy, so that the loop above keeps its own in registers
  for (const Index j : chosen) {
    const double effect = state_.effects[j];
    const EffectVariance variance = effect == 0
                                        ? prior.draw_variance(shared, variates)
                                        : prior.draw_variance_given(effect, shared, variates);
    stretch.visits.push_back({.predictor = j, .variance = variance, .offset = variates.normal()});
  }
  for (Visit& visit : stretch.visits) {
    const Index j = visit.predictor;
    const double effect = state_.effects[j], lag = effect != 0 ? kOverRelaxation : 0;
    const double widening = 1 + visit.variance.value * regression_.squared_norms()[j] * precision;
    visit.spread = visit.variance.value / widening;
    visit.gain = (1 - lag) * visit.spread;
    visit.offset = lag * effect + std::sqrt(visit.spread * (1 - lag * lag)) * visit.offset;
    if (shared.pi == 0) continue;
    // The odds are prior_odds exp(spread pull^2 / 2) / sqrt(widening).
    const double drawn = variates.uniform(), powers[2] = {drawn, 1 / drawn};
    const double least_odds = std::min(1.0, chance_of(j)) * powers[effect != 0 ? 1 : 0];
    visit.threshold = std::log(square(least_odds / prior_odds) * widening);
  }
}

/// Nothing in the state changes until the last plan is made, so this may be interrupted.
void Chain::plan_sweeps() {
  for (Index b = 0; b < std::ssize(blocks_); ++b) {
    std::vector<Stretch>& stretches = blocks_[b].stretches;
    for (Stretch& stretch : stretches) stretch.seed = random_.spawn();
    parallel_for(std::ssize(stretches),
                 [&](Index k) { plan(stretches[k], *blocks_[b].prior, state_.shared[b]); });
  }
}

Tally Chain::sweep(Block& block, const Hyperparameters& shared) {
  const double precision = 1 / state_.residual_variance;
  const bool learning = state_.iteration < settings_.burn_in && shared.pi > 0;
  const double learning_rate = 1.0 / std::min(state_.iteration + 1, kEvidenceMemory);
  Tally tally;
  block.included.clear();
  for (const Stretch& stretch : block.stretches) {
    for (Index k = 0, size = std::ssize(stretch.visits); k < size; ++k) {
      const Visit& visit = stretch.visits[k];
      const Index j = visit.predictor;
      regression_.prefetch(stretch.visits[std::min(k + 4, size - 1)].predictor);
      const double old_effect = state_.effects[j], squared_norm = regression_.squared_norms()[j];
      const double pull =
          (regression_.correlation(j, state_.residual) + squared_norm * old_effect) * precision;
      const double support = visit.spread * square(pull);
      if (learning) {
        const double factor =
            std::sqrt(visit.spread / visit.variance.value) * std::exp(support / 2);
        state_.evidence[j] +=
            learning_rate * (std::min(factor, shared.pi / (1 - shared.pi)) - state_.evidence[j]);
      }
      const double effect = support >= visit.threshold ? visit.gain * pull + visit.offset : 0;
      if (effect != old_effect) regression_.subtract(j, effect - old_effect, state_.residual);
      state_.effects[j] = effect;
      if (effect != 0) {
        block.included.push_back(j);
        tally.add(effect, visit.variance);
      }
    }
  }
  return tally;
}

/// Thousands of effects pin their scale tightly, and it pins them, so that drawn in turn they
/// barely move. This draws one factor for the effects and the root of the scale together, whose
/// conditional is normal (interweaving; Yu and Meng 2011).
void Chain::rescale(Index block) {
  const SparseEffects levels = block == 0 ? SparseEffects() : effects_of(block, block + 1);
  const Residual<double> part = block == 0 ? genetic_part() : regression_.fitted(levels);
  const double squared_norm = regression_.product(part, levels, part);
  const double with_residual = regression_.product(part, levels, state_.residual);

  Hyperparameters& shared = state_.shared[block];
  const double prior_precision = 2 * blocks_[block].prior->scale_rate(shared) * shared.scale;
  const double precision = squared_norm + prior_precision * state_.residual_variance;
  const double factor = (squared_norm + with_residual) / precision +
                        std::sqrt(state_.residual_variance / precision) * random_.normal();
  shared.scale *= square(factor);
  shared.shared_variance *= square(factor);
  for (const Index j : blocks_[block].included) state_.effects[j] *= factor;
  if (std::abs(factor) > 2) return refresh_residual();  // rounding errors would grow with the part
  state_.residual.add(1 - factor, part);
}

void Chain::record() {
  const Index included = std::ssize(blocks_.front().included);
  const Hyperparameters& markers = state_.shared.front();
  auto row = state_.trace.row(state_.iteration);
  const double genetic_variance = included > 0 ? regression_.variance_of(genetic_part()) : 0;
  row.head(kMarkerTraceColumns) << state_.residual_variance, genetic_variance, markers.pi,
      markers.scale, included;
  for (Index b = 1; b < std::ssize(blocks_); ++b)
    row[kMarkerTraceColumns + b - 1] = state_.shared[b].shared_variance;

  const Index kept = state_.iteration - settings_.burn_in,
              total = settings_.iterations - settings_.burn_in;
  if (kept < 0) return;
  for (const Block& block : blocks_) {
    for (const Index j : block.included) {
      state_.sums[j] += state_.effects[j];
      state_.squares[j] += square(state_.effects[j]);
      ++state_.inclusions[j];
    }
  }
  const Index slot = kept * settings_.stored_draws / total;
  if ((kept + 1) * settings_.stored_draws / total > slot) {
    state_.draws.col(slot) = state_.effects.head(state_.draws.rows()).cast<float>();
  }
}

SparseEffects Chain::effects_of(Index first_block, Index end_block) const {
  SparseEffects effects;
  for (Index b = first_block; b < end_block; ++b) {
    for (const Index j : blocks_[b].predictors) effects.push_back(j, state_.effects[j]);
  }
  return effects;
}

Residual<double> Chain::genetic_part() const {
  Residual<double> part = regression_.residual<double>(effects_of(1, std::ssize(blocks_)));
  part.add(-1, state_.residual);
  return part;
}

void Chain::refresh_residual() {
  state_.residual = regression_.residual<float>(effects_of(0, std::ssize(blocks_)));
}

void advance_chains(const std::vector<Chain*>& chains, double seconds) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  parallel_for(std::ssize(chains), [&](Index k) {
    for (Chain& chain = *chains[k]; !chain.finished();) {
      chain.iterate();
      report_progress(1);
      if (std::chrono::duration<double>(Clock::now() - start).count() > seconds) break;
    }
  });
}

}  // namespace gebvkit
