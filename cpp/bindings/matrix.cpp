#include <cstring>

#include "bindings/bindings.hpp"
#include "matrix/forms.hpp"
#include "matrix/marker_matrix.hpp"
#include "matrix/packed_calls.hpp"
#include "matrix/pedigree.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

using ByteArray = py::array_t<Byte, py::array::c_style>;

template <class T>
CallsPtr from_array(const py::array_t<T, 0>& array) {
  constexpr Index kSize = sizeof(T);
  const ArrayView<T> view{array.data(), array.shape(0), array.shape(1), array.strides(0) / kSize,
                          array.strides(1) / kSize};
  const py::gil_scoped_release released;
  return calls_from_array(view);
}

CallsPtr from_bed(const ByteArray& records, Index rows) {
  if (records.shape(1) != divide_up(rows, 4)) throw py::value_error("wrong record length");
  const Index cols = records.shape(0);
  const Byte* data = records.data();
  const py::gil_scoped_release released;
  return PackedCalls::from_bed(data, rows, cols);
}

Matrix decode(const Calls& calls) {
  Matrix values = allocate(calls.rows(), calls.cols(), "The genotypes, unpacked,");
  parallel_items(calls.cols(), 8 * calls.rows(),
                 [&](Index j) { calls.decode(j, values.col(j).data()); });
  return values;
}

ByteArray stored_bytes(const Calls& calls) {
  const ColumnStore& store = calls.store();
  ByteArray bytes({store.size(), store.bytes_per_column()});
  for (Index j = 0; j < store.size(); ++j) {
    std::copy_n(store[j], store.bytes_per_column(),
                bytes.mutable_data() + j * store.bytes_per_column());
  }
  return bytes;
}

py::tuple state_of(const Calls& calls) {
  return py::make_tuple(static_cast<int>(calls.form()), calls.rows(), stored_bytes(calls));
}

std::shared_ptr<Calls> from_state(const py::tuple& state) {
  const auto bytes = state[2].cast<ByteArray>();
  ColumnStore store(bytes.shape(1), bytes.shape(0));
  if (bytes.size() > 0) std::copy_n(bytes.data(), bytes.size(), store[0]);
  const auto form = static_cast<Calls::Form>(state[0].cast<int>());
  return std::const_pointer_cast<Calls>(wrap_calls(form, state[1].cast<Index>(), std::move(store)));
}

/// Mostly for the contract test, which holds each storage form and instruction set to NumPy.
void bind_marker_matrix(py::module_& module) {
  const auto gram = [](auto method, auto size) {
    return [=](const MarkerMatrix& matrix) {
      const py::gil_scoped_release released;
      Matrix whole = allocate((matrix.*size)(), (matrix.*size)(), "The relationship matrix");
      (matrix.*method)(whole);
      whole.triangularView<Eigen::StrictlyUpper>() = whole.transpose();
      return whole;
    };
  };
  const auto dot = []<class Real>(Real) {
    return [](const MarkerMatrix& matrix, Index j, const Vector& vector) {
      return matrix.dot(j, padded<Real>(vector).data());
    };
  };
  const auto add_weighted = []<class Real>(Real) {
    return [](const MarkerMatrix& matrix, Index j, double factor, const Vector& vector) {
      VectorOf<Real> sum = padded<Real>(vector);
      matrix.add_weighted(j, factor, sum.data());
      return sum;
    };
  };
  py::class_<MarkerMatrix>(module, "MarkerMatrix")
      .def(py::init<CallsPtr, Vector>())
      .def("dot32", dot(float{}))
      .def("dot64", dot(double{}))
      .def("add_weighted32", add_weighted(float{}))
      .def("add_weighted64", add_weighted(double{}))
      .def("transpose_times", &MarkerMatrix::transpose_times, WithoutGil())
      .def("products_with", &MarkerMatrix::products_with)
      .def("row_gram_times", &MarkerMatrix::row_gram_times, WithoutGil())
      .def("cross_products",
           [](const MarkerMatrix& matrix, Index j, const Indices& others) {
             Vector products(others.size());
             matrix.cross_products(j, others, products.data());
             return products;
           })
      .def("column_gram", gram(&MarkerMatrix::column_gram, &MarkerMatrix::cols))
      .def("row_gram", gram(&MarkerMatrix::row_gram, &MarkerMatrix::rows));
}

}  // namespace

void bind_matrix(py::module_& module) {
  py::class_<Calls, std::shared_ptr<Calls>>(module, "Calls")
      .def_static("from_array", &from_array<std::int8_t>, py::arg().noconvert())
      .def_static("from_array", &from_array<float>, py::arg().noconvert())
      .def_static("from_array", &from_array<double>, py::arg().noconvert())
      .def_static("from_bed", &from_bed)
      .def("missing_by_row", &Calls::missing_by_row, WithoutGil())
      .def("transposed", &Calls::transposed, WithoutGil())
      .def_property_readonly(
          "nbytes",
          [](const Calls& calls) { return calls.cols() * calls.store().bytes_per_column(); })
      .def_static("join_columns", &join_columns, WithoutGil())
      .def_property_readonly(
          "shape", [](const Calls& calls) { return std::pair(calls.rows(), calls.cols()); })
      .def_property_readonly(
          "packed", [](const Calls& calls) { return calls.form() == Calls::Form::kPacked; })
      .def("decode", &decode, WithoutGil())
      .def("decode_about", &Calls::decode_about, WithoutGil())
      .def(
          "select_rows",
          [](const Calls& calls, const Indices& rows) { return calls.select_rows(rows); },
          WithoutGil())
      .def("select_columns", [](const Calls& calls,
                                const Indices& columns) { return select_columns(calls, columns); })
      .def(
          "moments",
          [](const Calls& calls, const Vector& weights) {
            const Centring centring = calls.centre(weights);
            return std::tuple(centring.means, centring.squared_norms, centring.observed);
          },
          WithoutGil())
      .def("times", &Calls::times, WithoutGil())
      .def("state", &state_of)
      .def_static("from_state", &from_state)
      .def(py::pickle(&state_of, &from_state));
  bind_marker_matrix(module);

  py::class_<Pedigree>(module, "Pedigree")
      .def(py::init<Indices, Indices>(), WithoutGil())
      .def_property_readonly("inbreeding", [](const Pedigree& self) { return self.inbreeding(); })
      .def(
          "relationships",
          [](const Pedigree& self, const Indices& rows, const Indices& columns) {
            return self.relationships(rows, columns);
          },
          WithoutGil());
}

}  // namespace gebvkit
