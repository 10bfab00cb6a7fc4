// Passes over packed genotypes on one core. An item is one genotype in one product.
#include "matrix/marker_matrix.hpp"
#include "population.hpp"

namespace gebvkit {
namespace {

/// Times pass(markers), for as many individuals and markers as the arguments say.
void time_passes(benchmark::State& state, Index products, auto&& pass) {
  const Index rows = state.range(0), cols = state.range(1);
  const MarkerMatrix markers(simulated_calls(rows, cols), Vector::Ones(rows));
  while (state.KeepRunning()) pass(markers);
  state.SetItemsProcessed(state.iterations() * rows * cols * products);
  state.SetLabel(kernels().name);
}

template <class Real>
void dot(benchmark::State& state) {
  const VectorOf<Real> vector = padded<Real>(Vector::Random(state.range(0)));
  time_passes(state, 1, [&](const MarkerMatrix& markers) {
    for (Index j = 0; j < markers.cols(); ++j)
      benchmark::DoNotOptimize(markers.dot(j, vector.data()));
  });
}

template <class Real>
void update(benchmark::State& state) {
  VectorOf<Real> vector = padded<Real>(Vector::Random(state.range(0)));
  time_passes(state, 1, [&](const MarkerMatrix& markers) {
    for (Index j = 0; j < markers.cols(); ++j) markers.add_weighted(j, 1e-3, vector.data());
  });
}

void cross_products(benchmark::State& state) {
  const Indices all = sequence(0, state.range(1));
  Vector products(all.size());
  time_passes(state, 1, [&](const MarkerMatrix& markers) {
    markers.cross_products(0, all, products.data());
  });
}

/// One iteration of stochastic REML.
void gram_times(benchmark::State& state) {
  const Matrix vectors = Matrix::Random(state.range(0), 12);
  time_passes(state, 2 * vectors.cols(), [&](const MarkerMatrix& markers) {
    benchmark::DoNotOptimize(markers.row_gram_times(vectors));
  });
}

void shapes(benchmark::internal::Benchmark* runs) {
  runs->Args({400, 50'000})->Args({2'000, 10'000})->Args({10'000, 50'000})->Args({100'000, 50'000});
  runs->Unit(benchmark::kMillisecond);
}

BENCHMARK(dot<float>)->Apply(shapes);
BENCHMARK(dot<double>)->Apply(shapes);
BENCHMARK(update<float>)->Apply(shapes);
BENCHMARK(update<double>)->Apply(shapes);
BENCHMARK(cross_products)->Apply(shapes);
BENCHMARK(gram_times)->Apply(shapes);

}  // namespace
}  // namespace gebvkit
