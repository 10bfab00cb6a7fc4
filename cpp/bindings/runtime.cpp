#include <pybind11/functional.h>

#include "bindings/bindings.hpp"
#include "runtime/lapack.hpp"
#include "runtime/memory.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {

void bind_runtime(py::module_& module) {
  py::register_local_exception_translator([](std::exception_ptr error) {  // NOLINT(performance-*)
    try {
      std::rethrow_exception(std::move(error));
    } catch (const InputError& cause) {
      py::set_error(py::module_::import("gebvkit.errors").attr("InputError"), cause.what());
    }
  });

  py::dict routines;
  for (const char* name : {"scipy.linalg.cython_blas", "scipy.linalg.cython_lapack"}) {
    routines.attr("update")(py::module_::import(name).attr("__pyx_capi__"));
  }
  lapack::load([&](const char* name) { return py::capsule(routines[name]).get_pointer(); });
  make_fork_safe();

  module.attr("instruction_set") = kernels().name;
  py::list names;
  for (const Kernels* const* set = supported_kernels(); *set != nullptr; ++set)
    names.append((*set)->name);
  module.attr("instruction_sets") = names;
  module.def("default_threads", &default_threads);
  module.def("set_job_memory", &set_job_memory);
  module.def("describe_memory_limit", &describe_memory_limit);
  module.def("require_memory", &require_memory);
  py::class_<Job>(module, "Job")
      .def(py::init<int, std::function<void(Index)>>())
      .def("__enter__", &Job::enter)
      .def("__exit__", [](Job& job, const py::args&) { job.leave(); });
}

}  // namespace gebvkit
