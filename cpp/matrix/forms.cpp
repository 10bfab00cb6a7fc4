#include "matrix/forms.hpp"

#include <algorithm>

#include "matrix/dense_calls.hpp"
#include "matrix/packed_calls.hpp"

namespace gebvkit {

using Form = Calls::Form;

CallsPtr wrap_calls(Form form, Index rows, ColumnStore store) {
  const Index bytes = form == Form::kPacked
                          ? round_up(divide_up(rows, 4), kByteBlock)
                          : round_up(rows, kRowBlock) * (form == Form::kFloat32 ? 4 : 8);
  if (rows < 0 || store.bytes_per_column() != bytes)
    throw InputError("The columns do not fit the rows.");
  if (form == Form::kPacked) return std::make_shared<PackedCalls>(rows, std::move(store));
  if (form == Form::kFloat32) return std::make_shared<DenseCalls<float>>(rows, std::move(store));
  return std::make_shared<DenseCalls<double>>(rows, std::move(store));
}

CallsPtr select_columns(const Calls& calls, IndexSpan columns) {
  return wrap_calls(calls.form(), calls.rows(), calls.store().select(columns));
}

CallsPtr join_columns(const std::vector<CallsPtr>& parts) {
  Form form = Form::kPacked;
  for (const CallsPtr& part : parts) form = std::max(form, part->form());
  const auto store_of = [&](const Calls& part) {
    if (part.rows() != parts.front()->rows()) throw InputError("The parts differ in their rows.");
    if (part.form() == form) return part.store();
    return form == Form::kFloat32 ? DenseCalls<float>::copy_of(part)->store()
                                  : DenseCalls<double>::copy_of(part)->store();
  };
  ColumnStore joined = store_of(*parts.at(0));
  for (const CallsPtr& part : std::span(parts).subspan(1)) joined.append(store_of(*part));
  return wrap_calls(form, parts.front()->rows(), std::move(joined));
}

template <class T>
CallsPtr calls_from_array(const ArrayView<T>& array) {
  if (CallsPtr packed = PackedCalls::pack(array)) return packed;
  if (CallsPtr narrow = DenseCalls<float>::copy_of(array)) return narrow;
  return DenseCalls<double>::copy_of(array);
}

template CallsPtr calls_from_array(const ArrayView<std::int8_t>&);
template CallsPtr calls_from_array(const ArrayView<float>&);
template CallsPtr calls_from_array(const ArrayView<double>&);

}  // namespace gebvkit
