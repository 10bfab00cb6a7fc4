#include "solvers/problem.hpp"

namespace gebvkit {
namespace {

SparseRows select_rows(const SparseRows& matrix, IndexSpan rows) {
  SparseRows chosen(std::ssize(rows), matrix.cols());
  chosen.reserve(matrix.nonZeros());
  for (Index r = 0; r < std::ssize(rows); ++r) {
    chosen.startVec(r);
    for (SparseRows::InnerIterator entry(matrix, rows[r]); entry; ++entry) {
      chosen.insertBack(r, entry.col()) = entry.value();
    }
  }
  chosen.finalize();
  return chosen;
}

}  // namespace

Problem Problem::select(IndexSpan records) const {
  Indices chosen;
  for (const Index r : records) chosen.push_back(individuals.at(r));
  return {calls,
          std::move(chosen),
          values(records),
          weights(records),
          select_rows(fixed, records),
          select_rows(levels, records)};
}

Problem Problem::compact(double most_bytes) const {
  Indices new_row(calls->rows(), -1), used;
  for (const Index i : individuals) new_row[i] = 0;
  for (Index i = 0; i < calls->rows(); ++i) {
    if (new_row[i] < 0) continue;
    new_row[i] = std::ssize(used);
    used.push_back(i);
  }
  const double share = static_cast<double>(used.size()) / calls->rows();
  if (share == 1 || share * calls->store().bytes_per_column() * calls->cols() > most_bytes) {
    return *this;
  }
  Problem compacted = *this;
  compacted.calls = calls->select_rows(used);
  for (Index& i : compacted.individuals) i = new_row[i];
  return compacted;
}

}  // namespace gebvkit
