// The choice of the number of markers by validation along the LARS path (Usai et al. 2009, 2(iii)).
#pragma once

#include "solvers/problem.hpp"

namespace gebvkit {

/// One replicate. Entry k of each curve is the state after k steps.
struct SubsetReplicate {
  Indices sizes;
  std::vector<double> correlations;
  Index best_step = 0;
};

/// Follows each split's LASSO path until the validation correlation has not improved for `patience`
/// steps. Reports one unit of progress for each split.
std::vector<SubsetReplicate> choose_subsets(const Problem& problem,
                                            const std::vector<Split>& splits, Index patience);

}  // namespace gebvkit
