#pragma once

#include "solvers/regression.hpp"

namespace gebvkit {

/// Held-out records, for scoring effects that were estimated on the others.
class Validation {
 public:
  Validation(const Regression& training, const Problem& held_out,
             double most_copy_bytes = kFoldCopyBytes);

  /// The records, less the fixed effects that go with `effects` in training. A level that training
  /// never saw has no estimate, so its records are taken about their own mean.
  Vector corrected_records(const SparseEffects& effects) const;

  Vector residuals(const SparseEffects& effects) const {
    return corrected_records(effects) - predictions(effects);
  }

  /// The weighted correlation of predictions and corrected records; 0 if either is constant.
  double correlation(const SparseEffects& effects) const;

 private:
  Vector predictions(const SparseEffects& effects) const;
  void centre_unseen_levels(Vector& values) const;

  const Regression& training_;
  Problem held_out_;
  SparseMatrix unseen_;  ///< the columns of fixed effects that are 0 throughout training
};

}  // namespace gebvkit
