#pragma once

#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "runtime/types.hpp"

namespace py = pybind11;

namespace pybind11::detail {

/// Indices cross as NumPy arrays, not element by element as lists.
template <>
struct type_caster<gebvkit::Indices> {
  using Array = array_t<gebvkit::Index, array::c_style | array::forcecast>;
  PYBIND11_TYPE_CASTER(gebvkit::Indices, const_name("numpy.ndarray"));

  bool load(handle source, bool) {
    const Array indices = Array::ensure(source);
    if (!indices || indices.ndim() != 1) return false;
    value.assign(indices.data(), indices.data() + indices.size());
    return true;
  }

  static handle cast(const gebvkit::Indices& indices, return_value_policy, handle) {
    return Array(std::ssize(indices), indices.data()).release();
  }
};

}  // namespace pybind11::detail

namespace gebvkit {

using WithoutGil = py::call_guard<py::gil_scoped_release>;

void bind_runtime(py::module_& module);
void bind_matrix(py::module_& module);
void bind_problem(py::module_& module);
void bind_solvers(py::module_& module);
void bind_gibbs(py::module_& module);
void bind_text(py::module_& module);

}  // namespace gebvkit
