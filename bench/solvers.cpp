// The solvers on one core, for 2,000 individuals and 10,000 markers. REML is not among them,
// because its LAPACK comes from SciPy.
#include <limits>

#include "population.hpp"
#include "solvers/elastic_net.hpp"
#include "solvers/gibbs.hpp"
#include "solvers/lars.hpp"

namespace gebvkit {
namespace {

constexpr Index kMarkers = 10'000;

void time_solver(benchmark::State& state, auto&& solve) {
  const Regression regression(simulated_problem(2'000, kMarkers));
  while (state.KeepRunning()) solve(regression);
  state.SetLabel(kernels().name);
}

void lars_300_steps(benchmark::State& state) {
  time_solver(state, [](const Regression& regression) { lars_path(regression, 300); });
}

void lasso_100_penalties(benchmark::State& state) {
  const Penalty penalty{1, Vector::Ones(kMarkers), true};
  const Vector falls = Eigen::ArrayXd::LinSpaced(100, 0, std::log(0.01)).exp();
  time_solver(state, [&](const Regression& regression) {
    elastic_net_path(regression, penalty, largest_alpha(regression, penalty) * falls,
                     kRoughTolerance);
  });
}

void gibbs_500_iterations(benchmark::State& state, double pi) {
  const PriorSettings prior{Slab::kOwnVariances, 5, pi, std::nullopt, 2.0 / kMarkers};
  time_solver(state, [&](const Regression& regression) {
    Chain chain(regression, {{{prior, kMarkers}}, 2, 0.5, 500, 100, 1}, Random().state());
    advance_chains({&chain}, std::numeric_limits<double>::infinity());
  });
}

BENCHMARK(lars_300_steps)->Unit(benchmark::kMillisecond);
BENCHMARK(lasso_100_penalties)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(gibbs_500_iterations, BayesA, 0.0)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(gibbs_500_iterations, BayesB, 0.95)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace gebvkit
