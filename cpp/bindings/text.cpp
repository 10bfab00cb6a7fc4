#include "bindings/bindings.hpp"
#include "text/cells.hpp"

namespace gebvkit {

void bind_text(py::module_& module) {
  py::class_<Vocabulary>(module, "Vocabulary")
      .def(py::init<>())
      .def("words_from", [](const Vocabulary& self, Index first) {
        return std::vector<std::string>(self.words().begin() + first, self.words().end());
      });
  py::class_<Layout>(module, "Layout").def(py::init<char, Index, Index, Index, Index>());
  py::class_<Lines>(module, "Lines")
      .def_readonly("numbers", &Lines::numbers)
      .def_readonly("leading", &Lines::leading)
      .def_readonly("cells", &Lines::cells)
      .def_readonly("next_number", &Lines::next_number);
  module.def("split_lines", &split_lines, WithoutGil());
  module.def("count_words", &count_words, WithoutGil());
  module.def("calls_from_cells", &calls_from_cells, WithoutGil());
}

}  // namespace gebvkit
