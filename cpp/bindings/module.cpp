#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The C++ core of gebvkit. Not a public interface.";
  gebvkit::bind_runtime(module);
  gebvkit::bind_matrix(module);
  gebvkit::bind_problem(module);
  gebvkit::bind_solvers(module);
  gebvkit::bind_gibbs(module);
  gebvkit::bind_text(module);
}
