#include "solvers/gibbs.hpp"

#include "bindings/bindings.hpp"

namespace gebvkit {
namespace {

/// Calls field(name, member) for every part of the state that is a number or an Eigen array.
void for_each_field(auto& state, auto&& field) {
  field("iteration", state.iteration);
  field("effects", state.effects);
  field("residual_individuals", state.residual.individuals);
  field("residual_fixed", state.residual.fixed);
  field("residual_levels", state.residual.levels);
  field("residual_variance", state.residual_variance);
  field("evidence", state.evidence);
  field("sums", state.sums);
  field("squares", state.squares);
  field("inclusions", state.inclusions);
  field("draws", state.draws);
  field("trace", state.trace);
  field("random", state.random);
}

using SharedRow = std::tuple<double, double, double, std::array<double, kClasses>>;

py::dict state_of(const Chain& chain) {
  py::dict fields;
  for_each_field(chain.state(), [&](const char* name, const auto& value) { fields[name] = value; });
  std::vector<SharedRow> rows;
  for (const auto& [pi, scale, variance, shares] : chain.state().shared)
    rows.emplace_back(pi, scale, variance, shares);
  fields["hyperparameters"] = rows;
  return fields;
}

void restore(Chain& chain, const py::dict& fields) {
  ChainState state = chain.state();
  for_each_field(state, [&]<class T>(const char* name, T& value) {
    T given = fields[name].cast<T>();
    if constexpr (requires { value.rows(); }) {
      if (given.rows() != value.rows() || given.cols() != value.cols()) throw py::value_error(name);
    }
    value = std::move(given);
  });
  const auto rows = fields["hyperparameters"].cast<std::vector<SharedRow>>();
  for (Index b = 0; b < std::ssize(state.shared); ++b) {
    auto& [pi, scale, variance, shares] = state.shared[b];
    std::tie(pi, scale, variance, shares) = rows.at(b);
  }
  chain.restore(std::move(state));
}

}  // namespace

void bind_gibbs(py::module_& module) {
  py::enum_<Slab>(module, "Slab")
      .value("OWN_VARIANCES", Slab::kOwnVariances)
      .value("SHARED_VARIANCE", Slab::kSharedVariance)
      .value("VARIANCE_CLASSES", Slab::kVarianceClasses)
      .value("EXPONENTIAL", Slab::kExponential);
  py::class_<PriorSettings>(module, "PriorSettings")
      .def(py::init<Slab, double, std::optional<double>, std::optional<double>, double>());
  py::class_<ChainSettings>(module, "ChainSettings")
      .def(py::init<std::vector<std::pair<PriorSettings, Index>>, double, double, Index, Index,
                    Index>());
  py::class_<Chain>(module, "Chain")
      .def(py::init<const Regression&, const ChainSettings&, const Random::State&>(),
           py::keep_alive<1, 2>())
      .def_property_readonly("finished", &Chain::finished)
      .def("state", &state_of)
      .def("restore", &restore);
  module.def("advance_chains", &advance_chains, WithoutGil());
}

}  // namespace gebvkit
