// From the numbered words of a table's cells to calls.
#pragma once

#include "matrix/calls.hpp"
#include "text/tokenizer.hpp"

namespace gebvkit {

/// Markers by words.
template <class T>
using WordTable = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Lines by kinds, and places by kinds.
using KindCounts = std::pair<WordTable<std::int32_t>, WordTable<std::int32_t>>;

/// How often each line, and each place in the lines, has each of `kinds` kinds of word.
KindCounts count_kinds(const Eigen::Ref<const Cells>& cells, std::span<const WordNumber> kind_of,
                       Index kinds);

/// One column for each line. `values` has one row for all markers, or one for each; NaN is missing.
CallsPtr calls_from_cells(const Eigen::Ref<const Cells>& cells,
                          const Eigen::Ref<const WordTable<float>>& values, bool marker_per_line);

}  // namespace gebvkit
