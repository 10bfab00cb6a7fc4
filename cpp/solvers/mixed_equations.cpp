#include "solvers/mixed_equations.hpp"

#include <limits>

#include "runtime/lapack.hpp"
#include "runtime/memory.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

/// Solves (I + A) x = right_side, where fill(j, column) writes column j of A from its diagonal
/// down.
MixedEquations::Solution solve_shifted(const Vector& right_side, auto&& fill) {
  const Index n = right_side.size();
  MixedEquations::Solution solution{std::numeric_limits<double>::infinity(), 1, right_side,
                                    allocate(n, n, "The mixed-model equations")};
  parallel_items(n, 4 * n, [&](Index j) {
    fill(j, solution.factor.col(j).tail(n - j));
    solution.factor(j, j) += 1;
  });
  if (lapack::factor_cholesky(solution.factor)) {
    solution.log_determinant = 2 * solution.factor.diagonal().array().log().sum();
    lapack::solve_cholesky(solution.factor, solution.values);
  }
  return solution;
}

/// tr(a b), from their lower triangles.
double trace_of_product(const Matrix& a, const Matrix& b) {
  double below = 0;
  for (Index j = 0; j < a.cols(); ++j)
    below += a.col(j).tail(a.rows() - j).dot(b.col(j).tail(a.rows() - j));
  return 2 * below - a.diagonal().dot(b.diagonal());
}

}  // namespace

/// A reduction in single precision takes half the time. It moves the eigenvalues by some 1e-7 of
/// their root mean square, and so an estimate by about 1e-6 while that times the ratio is moderate.
MixedEquations::Profile DenseEquations::profile(const RightSide& records, double ratio) const {
  constexpr Index kLeastForSingle = 500;
  constexpr double kLargestProduct = 100;
  const Index size = matrix().rows();
  const double largest = kLargestProduct / std::sqrt(trace_of_product(matrix(), matrix()) / size);
  return size >= kLeastForSingle && ratio < largest
             ? profile_by(single_, records, largest)
             : profile_by(double_, records, std::numeric_limits<double>::infinity());
}

template <class Real>
MixedEquations::Profile DenseEquations::profile_by(std::optional<BandReduction<Real>>& kept,
                                                   const RightSide& records,
                                                   double largest_ratio) const {
  const BandReduction<Real>* band = kept ? &*kept : &kept.emplace(matrix());
  const RightSide rotated{band->rotate(records.values), records.total_squares};
  const auto likelihood = [=, this](double ratio) {
    const auto shifted = band->solve(1 / ratio, rotated.values);
    return from_shifted(ratio, rotated, shifted.rotated, shifted.log_determinant);
  };
  const auto values = [band, this, &records](double ratio) {
    const auto solve = [&](const Vector& right_side) {
      return band->rotate_back(band->solve(1 / ratio, band->rotate(right_side)).rotated);
    };
    Vector x = solve(records.values);  // and what it leaves, in double precision
    x += solve(records.values - matrix().selfadjointView<Eigen::Lower>() * x - x / ratio);
    return from_shifted(ratio, records, x, 0).values;
  };
  return {largest_ratio, likelihood, values, [](double) { return 0.0; }};
}

Vector RowEquations::traces() const {
  Vector traces(kernels_.size());
  for (Index k = 0; k < traces.size(); ++k) traces[k] = kernels_[k].trace();
  return traces;
}

MixedEquations::Solution RowEquations::solve(const Vector& ratios, const RightSide& records) const {
  Solution solution = solve_shifted(records.values, [&](Index j, auto column) {
    column.setZero();
    for (Index k = 0; k < ratios.size(); ++k)
      column += ratios[k] * kernels_[k].col(j).tail(column.size());
  });
  solution.weighted_squares = from_shifted(1, records, solution.values, 0).weighted_squares;
  return solution;
}

MixedEquations::Slopes RowEquations::slopes(const Vector& ratios, Solution& solution) const {
  Matrix& inverse = solution.factor;
  lapack::invert_cholesky(inverse);
  Vector traces(ratios.size());
  Matrix products(inverse.rows(), ratios.size()), solved(inverse.rows(), ratios.size());
  parallel_for(ratios.size(), [&](Index k) {
    traces[k] = trace_of_product(inverse, kernels_[k]);
    products.col(k) = kernels_[k].selfadjointView<Eigen::Lower>() * solution.values;
    solved.col(k) = inverse.selfadjointView<Eigen::Lower>() * products.col(k);
  });
  return {traces, products.transpose() * solution.values, products.transpose() * solved};
}

MixedEquations::Solution RowEquations::from_shifted(double ratio, const RightSide& records,
                                                    const Vector& x, double log_determinant) const {
  return {
      log_determinant, records.values.dot(x) / ratio + records.left_out_of_rows(), x / ratio, {}};
}

PredictorEquations::PredictorEquations(Matrix gram, const Indices& sizes)
    : gram_(std::move(gram)), members_(Matrix::Zero(gram_.rows(), std::ssize(sizes))) {
  for (Index k = 0, first = 0; k < std::ssize(sizes); first += sizes[k++]) {
    members_.col(k).segment(first, sizes[k]).setOnes();
  }
}

/// Scaled by the roots of the ratios, the equations are I + R G R, whose determinant is that of H.
MixedEquations::Solution PredictorEquations::solve(const Vector& ratios,
                                                   const RightSide& records) const {
  const Vector roots = members_ * ratios.cwiseSqrt();
  Solution solution = solve_shifted(roots.cwiseProduct(records.values), [&](Index j, auto column) {
    column = roots[j] * gram_.col(j).tail(column.size()).cwiseProduct(roots.tail(column.size()));
  });
  solution.values.array() *= roots.array();
  solution.weighted_squares = from_shifted(1, records, solution.values, 0).weighted_squares;
  return solution;
}

MixedEquations::Slopes PredictorEquations::slopes(const Vector& ratios, Solution& solution) const {
  Matrix& inverse = solution.factor;
  lapack::invert_cholesky(inverse);
  const Vector inverse_ratios = (ratios.array() > 0).select(ratios.cwiseInverse(), 0);
  // Column k is X_k' a, and X' H^-1 X = R^-1 (I - inverse) R^-1.
  const Matrix products = solution.values.asDiagonal() * members_ * inverse_ratios.asDiagonal();
  const Matrix scaled = products * inverse_ratios.cwiseSqrt().asDiagonal();
  const Vector explained = 1 - inverse.diagonal().array();
  const Matrix solved = inverse.selfadjointView<Eigen::Lower>() * scaled;
  return {(members_.transpose() * explained).cwiseProduct(inverse_ratios),
          products.colwise().squaredNorm(), scaled.transpose() * (scaled - solved)};
}

MixedEquations::Solution PredictorEquations::from_shifted(double, const RightSide& records,
                                                          const Vector& x,
                                                          double log_determinant) const {
  return {log_determinant, records.total_squares - records.values.dot(x), x, {}};
}

}  // namespace gebvkit
