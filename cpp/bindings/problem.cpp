#include "bindings/bindings.hpp"
#include "solvers/regression.hpp"

namespace gebvkit {
namespace {

/// Steps by predictors.
SparseRows effects_by_step(const PenaltyPath& path, Index predictors) {
  std::vector<Eigen::Triplet<double, Index>> entries;
  for (Index step = 0; step < std::ssize(path.effects); ++step) {
    const SparseEffects& effects = path.effects[step];
    for (Index k = 0; k < effects.size(); ++k) {
      entries.emplace_back(step, effects.predictors[k], effects.values[k]);
    }
  }
  SparseRows matrix(std::ssize(path.effects), predictors);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

}  // namespace

void bind_problem(py::module_& module) {
  py::class_<Problem>(module, "Problem")
      .def(py::init<CallsPtr, Indices, Vector, Vector, SparseRows, SparseRows>());
  py::class_<Split>(module, "Split").def(py::init<Indices, Indices>());
  py::class_<SparseEffects>(module, "SparseEffects").def("__len__", &SparseEffects::size);
  py::class_<PenaltyPath>(module, "PenaltyPath")
      .def_readonly("penalties", &PenaltyPath::penalties)
      .def("effects", &effects_by_step);

  py::class_<Regression>(module, "Regression")
      .def(py::init<const Problem&, double>(), py::arg("problem"),
           py::arg("most_copy_bytes") = kFoldCopyBytes, WithoutGil())
      .def_property_readonly("means", [](const Regression& self) { return self.markers().means(); })
      .def_property_readonly("variances", [](const Regression& self) { return self.variances(); })
      .def_property_readonly("residual_variance",
                             [](const Regression& self) {
                               return self.total_squares() /
                                      std::max(1.0, self.degrees_of_freedom());
                             })
      .def_property_readonly("estimable", &Regression::estimable)
      .def("fixed_effects", [](const Regression& self, const Vector& effects) {
        return self.fixed_effects(SparseEffects::of(effects));
      });
}

}  // namespace gebvkit
