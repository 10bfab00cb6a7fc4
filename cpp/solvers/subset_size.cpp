#include "solvers/subset_size.hpp"

#include "runtime/parallel.hpp"
#include "solvers/lars.hpp"
#include "solvers/validation.hpp"

namespace gebvkit {
namespace {

SubsetReplicate choose_subset(LarsPath& path, const Validation& validation, Index patience) {
  SubsetReplicate curve{.sizes = {0}, .correlations = {0}};
  while (path.steps() - curve.best_step < patience && path.advance()) {
    const SparseEffects effects = path.effects();
    const double correlation = validation.correlation(effects);
    if (correlation > curve.correlations[curve.best_step]) curve.best_step = path.steps();
    curve.sizes.push_back(effects.size());
    curve.correlations.push_back(correlation);
  }
  return curve;
}

}  // namespace

std::vector<SubsetReplicate> choose_subsets(const Problem& problem,
                                            const std::vector<Split>& splits, Index patience) {
  std::vector<SubsetReplicate> replicates(splits.size());
  parallel_for(std::ssize(splits), [&](Index k) {
    const Regression training(problem.select(splits[k].training));
    const Validation validation(training, problem.select(splits[k].validation));
    LarsPath path(training);
    replicates[k] = choose_subset(path, validation, patience);
    report_progress(1);
  });
  return replicates;
}

}  // namespace gebvkit
