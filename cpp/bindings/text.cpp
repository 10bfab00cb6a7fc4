#include "bindings/bindings.hpp"
#include "text/cells.hpp"
#include "text/vcf.hpp"

namespace gebvkit {

void bind_text(py::module_& module) {
  py::class_<Vocabulary>(module, "Vocabulary").def(py::init<>()).def("words", &Vocabulary::words);
  py::class_<Layout>(module, "Layout").def(py::init<char, Index, Index, Index>());
  py::class_<Lines>(module, "Lines")
      .def_readonly("numbers", &Lines::numbers)
      .def_readonly("leading", &Lines::leading)
      .def_readonly("cells", &Lines::cells)
      .def_readonly("next_number", &Lines::next_number);
  module.def("split_lines", &split_lines, WithoutGil());
  module.def(
      "count_kinds",
      [](const Eigen::Ref<const Cells>& cells, const VectorOf<WordNumber>& kind_of, Index kinds) {
        return count_kinds(cells, {kind_of.data(), static_cast<std::size_t>(kind_of.size())},
                           kinds);
      },
      WithoutGil());
  module.def("calls_from_cells", &calls_from_cells, WithoutGil());

  py::class_<VcfLayout>(module, "VcfLayout").def(py::init<Index, bool, bool, Index, bool>());
  py::class_<VcfTally>(module, "VcfTally")
      .def_readonly("records_with_field", &VcfTally::records_with_field)
      .def_readonly("partly_missing", &VcfTally::partly_missing)
      .def_readonly("most_alleles", &VcfTally::most_alleles)
      .def_readonly("fewest_alleles", &VcfTally::fewest_alleles)
      .def_readonly("most_missing_alleles", &VcfTally::most_missing_alleles)
      .def_readonly("largest_dosage", &VcfTally::largest_dosage)
      .def_readonly("largest_haploid_dosage", &VcfTally::largest_haploid_dosage)
      .def_readonly("line_of_largest", &VcfTally::line_of_largest);
  py::class_<VcfReader>(module, "VcfReader")
      .def(py::init<VcfLayout>())
      .def("read",
           [](VcfReader& self, const py::buffer& text) {
             const py::buffer_info bytes = text.request();
             const py::gil_scoped_release released;
             return self.read({static_cast<const char*>(bytes.ptr), std::size_t(bytes.size)});
           })
      .def("place", &VcfReader::place)
      .def("labels", [](const VcfReader& self) { return py::bytes(self.labels()); })
      .def_property_readonly("lines", &VcfReader::lines)
      .def_property_readonly("tally", &VcfReader::tally)
      .def_property_readonly("positions", &VcfReader::positions);
}

}  // namespace gebvkit
