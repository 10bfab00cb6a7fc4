#include "bindings/bindings.hpp"
#include "solvers/elastic_net.hpp"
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

  py::class_<Penalty>(module, "Penalty").def(py::init<double, Vector, bool>());
  py::class_<ErrorCurve>(module, "ErrorCurve")
      .def_readonly("errors", &ErrorCurve::errors)
      .def_readonly("standard_errors", &ErrorCurve::standard_errors)
      .def_readonly("effects", &ErrorCurve::effects);
  module.def("largest_alpha", &largest_alpha, WithoutGil());
  module.def("elastic_net_path", &elastic_net_path, WithoutGil());
  module.def("solve_elastic_net", &solve_elastic_net, WithoutGil());
  module.def("cross_validate_path", &cross_validate_path, WithoutGil());

  py::class_<RidgeFit>(module, "RidgeFit")
      .def_readonly("effects", &RidgeFit::effects)
      .def_readonly("ridge", &RidgeFit::ridge)
      .def_readonly("residual_variance", &RidgeFit::residual_variance)
      .def_readonly("log_ridge_error", &RidgeFit::log_ridge_error)
      .def_readonly("at_boundary", &RidgeFit::at_boundary);
  module.def("fit_ridge", &fit_ridge, WithoutGil());
}

}  // namespace gebvkit
