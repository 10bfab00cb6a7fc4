#pragma once

#include "matrix/marker_matrix.hpp"

namespace gebvkit {

using SparseRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// Records, and the genotypes of the individuals that they were taken on.
struct Problem {
  CallsPtr calls;
  Indices individuals;  ///< each record's row of `calls`
  Vector values;
  Vector weights;     ///< precisions, all positive
  SparseRows fixed;   ///< records by fixed effects; the first column is the intercept
  SparseRows levels;  ///< records by the levels of all random factors

  Index records() const { return values.size(); }

  /// These records only, with the same calls.
  Problem select(IndexSpan records) const;

  /// The same problem on a copy of just the rows of `calls` that have records, which makes every
  /// later pass shorter. Unchanged if the copy would take more than `most_bytes`.
  Problem compact(double most_bytes) const;
};

/// The largest copy of the genotypes that a fold makes for itself.
constexpr double kFoldCopyBytes = 128e6;

/// Record numbers.
struct Split {
  Indices training, validation;
};

/// The effects that are not zero. Predictors are the markers, then the levels of random factors.
struct SparseEffects {
  Indices predictors;
  std::vector<double> values;

  Index size() const { return std::ssize(predictors); }

  void push_back(Index predictor, double value) {
    if (value == 0) return;
    predictors.push_back(predictor);
    values.push_back(value);
  }

  static SparseEffects of(const Vector& effects) {
    SparseEffects sparse;
    for (Index j = 0; j < effects.size(); ++j) sparse.push_back(j, effects[j]);
    return sparse;
  }

  Vector to_dense(Index size) const {
    Vector dense = Vector::Zero(size);
    for (Index k = 0; k < this->size(); ++k) dense[predictors[k]] = values[k];
    return dense;
  }
};

/// Effects at a falling sequence of penalties.
struct PenaltyPath {
  std::vector<double> penalties;
  std::vector<SparseEffects> effects;
};

}  // namespace gebvkit
