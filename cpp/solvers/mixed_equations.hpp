// The equations of a mixed model whose records have covariance H = I + sum of ratio_k K_k, in units
// of the residual variance and with the fixed effects projected out. As matrices they come in two
// forms, and the smaller one is used.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "solvers/band_reduction.hpp"

namespace gebvkit {

/// The records: as rows, or as their products with the predictors, and in either case y' y.
struct RightSide {
  Vector values;
  double total_squares;

  /// Rows leave out the variation within individuals that no effect can explain.
  double left_out_of_rows() const { return std::max(0.0, total_squares - values.squaredNorm()); }
};

class MixedEquations {
 public:
  struct Solution {
    double log_determinant;   ///< of H; infinite if H is not positive definite
    double weighted_squares;  ///< y' H^-1 y
    Vector values;            ///< H^-1 y for rows; the effects for predictors
    Matrix factor;            ///< what slopes() needs of H
  };

  /// With a = H^-1 y.
  struct Slopes {
    Vector traces;                 ///< tr(H^-1 K_k)
    Vector squares;                ///< a' K_k a
    Matrix information;            ///< a' K_k H^-1 K_l a
    Matrix trace_covariance = {};  ///< of the traces, if they are estimates
  };

  /// A single component at any ratio up to `largest_ratio`. It refers to the records.
  struct Profile {
    double largest_ratio;
    std::function<Solution(double)> likelihood;  ///< quick, and without usable values
    std::function<Vector(double)> values;
    std::function<double(double)> trace_variance;
  };

  virtual ~MixedEquations() = default;

  /// The trace of each K_k.
  virtual Vector traces() const = 0;
  virtual Solution solve(const Vector& ratios, const RightSide& records) const = 0;
  /// Uses up the solution's factor.
  virtual Slopes slopes(const Vector& ratios, Solution& solution) const = 0;

  /// The smallest fall in -2 log likelihood that is worth a step.
  virtual double smallest_gain() const { return 1e-11; }

  /// A profile that covers `ratio`.
  virtual Profile profile(const RightSide& records, double ratio) const = 0;
};

/// Equations that are held as matrices. Their profile is exact, by a reduction to band form.
class DenseEquations : public MixedEquations {
 public:
  Profile profile(const RightSide& records, double ratio) const override;

 private:
  /// For a single component, whose equations are (S + I / ratio) x = right side: gives S,
  virtual const Matrix& matrix() const = 0;
  /// and turns x into the solution.
  virtual Solution from_shifted(double ratio, const RightSide& records, const Vector& x,
                                double log_determinant) const = 0;

  template <class Real>
  Profile profile_by(std::optional<BandReduction<Real>>& kept, const RightSide& records,
                     double largest_ratio) const;

  // Made when first needed.
  mutable std::optional<BandReduction<float>> single_;
  mutable std::optional<BandReduction<double>> double_;
};

/// Over the rows of Regression::rows(), from the lower triangle of each K_k.
class RowEquations final : public DenseEquations {
 public:
  explicit RowEquations(std::vector<Matrix> kernels) : kernels_(std::move(kernels)) {}

  Vector traces() const override;
  Solution solve(const Vector& ratios, const RightSide& records) const override;
  Slopes slopes(const Vector& ratios, Solution& solution) const override;
  const Matrix& matrix() const override { return kernels_.front(); }
  Solution from_shifted(double ratio, const RightSide& records, const Vector& x,
                        double log_determinant) const override;

 private:
  std::vector<Matrix> kernels_;
};

/// Henderson's equations over the predictors, from the lower triangle of their cross-products.
/// Component k is the next sizes[k] of them.
class PredictorEquations final : public DenseEquations {
 public:
  PredictorEquations(Matrix gram, const Indices& sizes);

  Vector traces() const override { return members_.transpose() * gram_.diagonal(); }
  Solution solve(const Vector& ratios, const RightSide& records) const override;
  Slopes slopes(const Vector& ratios, Solution& solution) const override;
  const Matrix& matrix() const override { return gram_; }
  Solution from_shifted(double ratio, const RightSide& records, const Vector& x,
                        double log_determinant) const override;

 private:
  Matrix gram_;
  Matrix members_;  ///< predictors by components, 1 where one belongs to the other
};

}  // namespace gebvkit
