#include "bindings/bindings.hpp"
#include "solvers/blup.hpp"
#include "solvers/elastic_net.hpp"
#include "solvers/lars.hpp"
#include "solvers/penalty_choice.hpp"
#include "solvers/subset_size.hpp"

namespace gebvkit {

using Fortran = py::array_t<double, py::array::f_style | py::array::forcecast>;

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

  py::class_<BlupFit>(module, "BlupFit")
      .def_readonly("ratios", &BlupFit::ratios)
      .def_readonly("residual_variance", &BlupFit::residual_variance)
      .def_readonly("covariance", &BlupFit::covariance)
      .def_readonly("monte_carlo_covariance", &BlupFit::monte_carlo_covariance)
      .def_readonly("at_boundary", &BlupFit::at_boundary)
      .def_readonly("effects", &BlupFit::effects)
      .def_readonly("individual_weights", &BlupFit::individual_weights);
  py::class_<Blup>(module, "Blup")
      .def(py::init([](const Regression& regression, const std::vector<Fortran>& kernels,
                       const Indices& factor_sizes, const Vector& given,
                       const std::optional<Random::State>& seed) {
             Blup::Kernels views;
             for (const Fortran& kernel : kernels) {
               views.emplace_back(
                   Eigen::Map<const Matrix>(kernel.data(), kernel.shape(0), kernel.shape(1)));
             }
             const py::gil_scoped_release released;
             return Blup(regression, views, factor_sizes, given, seed);
           }),
           py::arg(), py::arg(), py::arg(), py::arg(), py::arg("seed") = py::none())
      .def_static("works_on_rows", &Blup::works_on_rows)
      .def("fit", &Blup::fit, WithoutGil())
      .def("explained_variance", &Blup::explained_variance, WithoutGil());
}

}  // namespace gebvkit
