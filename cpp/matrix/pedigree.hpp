#pragma once

#include "runtime/types.hpp"

namespace gebvkit {

/// The numerator relationship matrix A, which is never stored whole.
class Pedigree {
 public:
  /// Parents come before their offspring, and -1 is an unknown parent.
  Pedigree(Indices sires, Indices dams);

  const Vector& inbreeding() const { return inbreeding_; }
  Matrix relationships(IndexSpan rows, IndexSpan columns) const;

 private:
  double self_relationship(Index individual, Vector& shares) const;

  Indices sires_, dams_;
  Vector inbreeding_, mendelian_variances_;
};

}  // namespace gebvkit
