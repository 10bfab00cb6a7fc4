#include "matrix/pedigree.hpp"

#include <algorithm>
#include <queue>

#include "runtime/memory.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {

Pedigree::Pedigree(Indices sires, Indices dams)
    : sires_(std::move(sires)),
      dams_(std::move(dams)),
      inbreeding_(Vector::Zero(std::ssize(sires_))),
      mendelian_variances_(Vector::Ones(std::ssize(sires_))) {
  Vector shares = Vector::Zero(inbreeding_.size());
  for (Index i = 0; i < inbreeding_.size(); ++i) {
    check_interrupt();
    for (const Index parent : {sires_[i], dams_.at(i)}) {
      if (parent >= i) throw InputError("The pedigree is not sorted.");
      if (parent >= 0) mendelian_variances_[i] -= (1 + inbreeding_[parent]) / 4;
    }
    if (sires_[i] < 0 || dams_[i] < 0) continue;
    const bool full_sib = sires_[i] == sires_[i - 1] && dams_[i] == dams_[i - 1];
    inbreeding_[i] = full_sib ? inbreeding_[i - 1] : self_relationship(i, shares) - 1;
  }
}

/// Sums over the ancestors, youngest first (Meuwissen and Luo 1992). Leaves `shares` all 0 again.
double Pedigree::self_relationship(Index individual, Vector& shares) const {
  std::priority_queue<Index> ancestors;
  ancestors.push(individual);
  shares[individual] = 1;
  double sum = 0;
  while (!ancestors.empty()) {
    const Index i = ancestors.top();
    ancestors.pop();
    const double share = std::exchange(shares[i], 0);
    sum += square(share) * mendelian_variances_[i];
    for (const Index parent : {sires_[i], dams_[i]}) {
      if (parent < 0) continue;
      if (shares[parent] == 0) ancestors.push(parent);
      shares[parent] += share / 2;
    }
  }
  return sum;
}

/// A column of A = T D T' takes one pass up the pedigree and one down (Colleau 2002).
Matrix Pedigree::relationships(IndexSpan rows, IndexSpan columns) const {
  if (rows.size() < columns.size()) return relationships(columns, rows).transpose();
  Matrix block = allocate(std::ssize(rows), std::ssize(columns), "The pedigree relationships");
  const Index size = inbreeding_.size();
  parallel_items(block.cols(), 16 * size, [&](Index k) {
    Vector storage = Vector::Zero(size + 1);
    double* values = storage.data() + 1;  // values[-1] stands for every unknown parent
    values[columns[k]] = 1;
    for (Index i = columns[k]; i >= 0; --i) {
      if (values[i] == 0) continue;
      values[sires_[i]] += values[i] / 2;
      values[dams_[i]] += values[i] / 2;
    }
    values[-1] = 0;
    for (Index i = 0; i < size; ++i) {
      values[i] = values[i] * mendelian_variances_[i] + (values[sires_[i]] + values[dams_[i]]) / 2;
    }
    block.col(k) = storage.tail(size)(rows);
  });
  return block;
}

}  // namespace gebvkit
