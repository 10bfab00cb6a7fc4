#include "bindings/bindings.hpp"
#include "solvers/lars.hpp"
#include "solvers/ridge.hpp"
#include "solvers/subset_size.hpp"

namespace gebvkit {

void bind_solvers(py::module_& module) {
  py::class_<SubsetReplicate>(module, "SubsetReplicate")
      .def_readonly("sizes", &SubsetReplicate::sizes)
      .def_readonly("correlations", &SubsetReplicate::correlations)
      .def_readonly("best_step", &SubsetReplicate::best_step);
  module.def("lars_path", &lars_path, WithoutGil());
  module.def("lars_at_size", &lars_at_size, WithoutGil());
  module.def("choose_subsets", &choose_subsets, WithoutGil());

  py::class_<RidgeFit>(module, "RidgeFit")
      .def_readonly("effects", &RidgeFit::effects)
      .def_readonly("ridge", &RidgeFit::ridge)
      .def_readonly("residual_variance", &RidgeFit::residual_variance)
      .def_readonly("log_ridge_error", &RidgeFit::log_ridge_error)
      .def_readonly("at_boundary", &RidgeFit::at_boundary);
  module.def("fit_ridge", &fit_ridge, WithoutGil());
}

}  // namespace gebvkit
