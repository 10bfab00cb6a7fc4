#include "solvers/validation.hpp"

#include <cmath>

namespace gebvkit {

Validation::Validation(const Regression& training, const Problem& held_out, double most_copy_bytes)
    : training_(training), held_out_(held_out.compact(most_copy_bytes)), unseen_(held_out.fixed) {
  const Problem& trained = training.problem();
  const Vector support = trained.fixed.cwiseAbs().transpose() * trained.weights;
  unseen_.prune([&](Index, Index column, double) { return support[column] == 0; });
}

void Validation::centre_unseen_levels(Vector& values) const {
  for (Index k = 0; k < unseen_.cols(); ++k) {
    if (unseen_.col(k).nonZeros() == 0) continue;
    const Eigen::SparseVector<double> weighted = unseen_.col(k).cwiseProduct(held_out_.weights);
    values -= weighted.dot(values) / weighted.dot(unseen_.col(k)) * unseen_.col(k);
  }
}

Vector Validation::corrected_records(const SparseEffects& effects) const {
  Vector corrected = held_out_.values - held_out_.fixed * training_.fixed_effects(effects);
  centre_unseen_levels(corrected);
  return corrected;
}

Vector Validation::predictions(const SparseEffects& effects) const {
  const Calls& calls = *held_out_.calls;
  Vector genetic = Vector::Zero(calls.padded_rows()), levels = Vector::Zero(training_.levels());
  for (Index k = 0; k < effects.size(); ++k) {
    const Index j = effects.predictors[k];
    if (j < calls.cols()) {
      calls.add(j, training_.markers().means()[j], effects.values[k], nullptr, genetic.data());
    } else {
      levels[j - calls.cols()] = effects.values[k];
    }
  }
  Vector predicted = genetic(held_out_.individuals);
  if (levels.size() > 0) predicted += held_out_.levels * levels;
  centre_unseen_levels(predicted);
  return predicted;
}

double Validation::correlation(const SparseEffects& effects) const {
  const auto weights = held_out_.weights.array();
  const auto centre = [&](Vector values) {
    values.array() -= values[0];  // so that a constant becomes exactly 0
    values.array() -= (weights * values.array()).sum() / weights.sum();
    return values;
  };
  const bool intercept_only = held_out_.fixed.cols() == 1;
  const Vector predicted = centre(predictions(effects)),
               records = centre(intercept_only ? held_out_.values : corrected_records(effects));
  const double spread =
      (weights * predicted.array().square()).sum() * (weights * records.array().square()).sum();
  return spread > 0 ? (weights * predicted.array() * records.array()).sum() / std::sqrt(spread) : 0;
}

}  // namespace gebvkit
