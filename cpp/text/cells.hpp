// From the numbered words of a table's cells to calls.
#pragma once

#include "matrix/calls.hpp"
#include "text/tokenizer.hpp"

namespace gebvkit {

/// Markers by words.
template <class T>
using WordTable = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// How often each marker has each of `words` words. A marker is a line, or else a place in each.
WordTable<std::int32_t> count_words(const Eigen::Ref<const Cells>& cells, Index words,
                                    bool marker_per_line);

/// One column for each line. `values` has one row for all markers, or one for each; NaN is missing.
CallsPtr calls_from_cells(const Eigen::Ref<const Cells>& cells,
                          const Eigen::Ref<const WordTable<float>>& values, bool marker_per_line);

}  // namespace gebvkit
