// Makes calls in whichever storage form suits them.
#pragma once

#include "matrix/calls.hpp"

namespace gebvkit {

/// Calls of the given form over columns that are already laid out for it.
CallsPtr wrap_calls(Calls::Form form, Index rows, ColumnStore store);

CallsPtr select_columns(const Calls& calls, IndexSpan columns);

/// The columns of all `parts`, which have the same rows, in the narrowest form that holds them.
CallsPtr join_columns(const std::vector<CallsPtr>& parts);

/// A copy of `array` in the narrowest form that holds it exactly.
template <class T>
CallsPtr calls_from_array(const ArrayView<T>& array);

}  // namespace gebvkit
