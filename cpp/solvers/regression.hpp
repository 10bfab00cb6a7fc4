#pragma once

#include "solvers/problem.hpp"

namespace gebvkit {

/// What the solvers need to know of the weighted residuals. Its size follows the number of
/// individuals, not of records.
template <class Real>
struct Residual {
  VectorOf<Real> individuals;  ///< summed over each individual's records; padded
  Vector fixed;                ///< their coordinates in an orthonormal basis of the fixed effects
  Vector levels;               ///< each level's product with their part within individuals

  template <class Other>
  void add(double factor, const Residual<Other>& other) {
    individuals += (factor * other.individuals.template cast<double>()).template cast<Real>();
    fixed += factor * other.fixed;
    levels += factor * other.levels;
  }

  template <class Other>
  Residual<Other> scaled(double factor) const {
    return {(factor * individuals).template cast<Other>(), factor * fixed, factor * levels};
  }
};

/// Weighted least squares of the records on the predictors (markers, then the levels of random
/// factors), with the fixed effects projected out of both. Every solver works on this.
///
/// With weights W and fixed effects F, the inner product of two columns a and b over the records is
/// a' M b, where M = W - W F (F' W F)^-1 F' W. No column is ever projected in storage: M is applied
/// through each predictor's coordinates in an orthonormal basis of F, its `loadings`.
class Regression {
 public:
  explicit Regression(const Problem& problem, double most_copy_bytes = kFoldCopyBytes);

  const Problem& problem() const { return problem_; }
  const MarkerMatrix& markers() const { return markers_; }
  Index predictors() const { return squared_norms_.size(); }
  Index levels() const { return problem_.levels.cols(); }
  double total_weight() const { return total_weight_; }
  /// The total weight of each row of markers().
  const Vector& individual_weights() const { return individual_weights_; }
  /// Records, less independent fixed effects.
  double degrees_of_freedom() const { return problem_.records() - std::ssize(estimable_); }
  /// The fixed effects that are independent of those before them. The others are held at 0.
  const Indices& estimable() const { return estimable_; }

  /// x_j' M x_j; exactly 0 if predictor j is constant or the fixed effects explain it.
  const Vector& squared_norms() const { return squared_norms_; }
  /// The weighted population variance of each predictor.
  const Vector& variances() const { return variances_; }
  /// y' M y; exactly 0 if the fixed effects explain the records.
  double total_squares() const { return total_squares_; }

  template <class Real>
  Residual<Real> residual(const SparseEffects& effects = {}) const {
    Residual<Real> rest{padded<Real>(record_sums_), Vector::Zero(loadings_.rows()),
                        within_products_};
    for (Index k = 0; k < effects.size(); ++k)
      subtract(effects.predictors[k], effects.values[k], rest);
    return rest;
  }

  /// Says that predictor j is next, for loops whose order the processor cannot foresee.
  void prefetch(Index j) const {
    if (j < markers_.cols()) markers_.calls().prefetch(j);
  }

  /// x_j' M residual
  template <class Real>
  double correlation(Index j, const Residual<Real>& residual) const {
    const Index level = j - markers_.cols();
    double product = 0;
    if (level < 0) {
      product = markers_.dot(j, residual.individuals.data());
      if (intercept_only()) return product;
    } else {
      product = residual.levels[level];
      for (SparseMatrix::InnerIterator entry(level_shares_, level); entry; ++entry) {
        product += entry.value() * residual.individuals[entry.row()];
      }
    }
    return product - loadings_.col(j).dot(residual.fixed);
  }

  /// The correlations of all predictors.
  template <class Real>
  Vector correlations(const Residual<Real>& residual) const;

  /// Updates the residual for a rise of `change` in effect j.
  template <class Real>
  void subtract(Index j, double change, Residual<Real>& residual) const {
    const Index level = j - markers_.cols();
    if (level < 0) {
      markers_.add_weighted(j, -change, residual.individuals.data());
      if (intercept_only()) return;
    } else {
      for (SparseMatrix::InnerIterator entry(level_sums_, level); entry; ++entry) {
        residual.individuals[entry.row()] -= change * entry.value();
      }
      residual.levels -= change * within_levels_.col(level);
    }
    residual.fixed -= change * loadings_.col(j);
  }

  /// X effects in the form of a residual, for products with it.
  Residual<double> fitted(const SparseEffects& effects) const;

  /// a' M b, where `a` is fitted by markers and by the given effects of `levels`.
  template <class A, class B>
  double product(const Residual<A>& a, const SparseEffects& levels, const Residual<B>& b) const {
    double within = 0;
    for (Index k = 0; k < levels.size(); ++k) {
      within += levels.values[k] * b.levels[levels.predictors[k] - markers_.cols()];
    }
    return between_individuals(a, b) + within - a.fixed.dot(b.fixed);
  }

  /// r' M r, for the residual that the given effects of all predictors leave.
  template <class Real>
  double residual_squares(const Residual<Real>& residual, const Vector& effects) const {
    const double within =
        within_squares_ - effects.tail(levels()).dot(within_products_ + residual.levels);
    return std::max(0.0, product(residual, {}, residual) + within);
  }

  /// The weighted variance over the records of what markers have fitted.
  double variance_of(const Residual<double>& fitted) const {
    return between_individuals(fitted, fitted) / total_weight_;
  }

  /// out[k] = x_j' M x_others[k]
  void cross_products(Index j, IndexSpan others, double* out) const;
  /// The lower triangle of X' M X over all predictors.
  Matrix gram() const;

  /// The least-squares fixed effects, given the others. Markers are taken about their means.
  Vector fixed_effects(const SparseEffects& effects) const;

  /// An equivalent unweighted problem on few rows: one for each individual, in which a marker's
  /// entry is its call times the root of the individual's weight, then a few for the variation
  /// within individuals, in which markers are 0. What no effect explains of that is left out.
  struct Rows {
    Matrix fixed_basis;  ///< orthonormal
    SparseMatrix levels;
    Vector records;  ///< orthogonal to fixed_basis
  };
  Rows rows() const;

 private:
  /// Centred markers are orthogonal to the intercept, so then their loadings are 0.
  bool intercept_only() const { return loadings_.rows() == 1; }
  void project_out_fixed_effects(const SparseMatrix& weighted_fixed);

  template <class A, class B>
  double between_individuals(const Residual<A>& a, const Residual<B>& b) const {
    const auto sums = [&](const auto& of) {
      return of.individuals.head(markers_.rows()).template cast<double>();
    };
    return sums(a).cwiseProduct(sums(b)).dot(inverse_weights_);
  }

  Problem problem_;
  SparseMatrix incidence_;  ///< individuals by records, holding the weights
  Vector individual_weights_, inverse_weights_;
  double total_weight_;
  MarkerMatrix markers_;

  Indices estimable_;
  Matrix fixed_root_;  ///< upper triangular; F' W F = root' root over the estimable columns
  Vector least_squares_fixed_, corrected_records_;
  Matrix loadings_;

  Vector record_sums_, within_products_;
  SparseMatrix level_sums_, level_shares_, within_levels_;
  Vector squared_norms_, variances_;
  double total_squares_ = 0, within_squares_ = 0;
};

}  // namespace gebvkit
