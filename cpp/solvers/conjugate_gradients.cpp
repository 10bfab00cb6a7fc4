#include "solvers/conjugate_gradients.hpp"

#include <cmath>

#include "runtime/lapack.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

constexpr Index kMostIterations = 3000;

/// How far an iteration stepped, and by what factor the squared residual then fell.
struct Step {
  double length, fall;
};

/// The steps give the tridiagonal matrix of the Lanczos process (Saad 2003, section 6.7.3).
Quadrature quadrature_of(const std::vector<Step>& steps, double squared_norm) {
  const Index size = std::ssize(steps);
  if (size == 0) return {};
  Vector diagonal = Vector::Zero(size + 1), beside(size);
  for (Index k = 0; k < size; ++k) {
    diagonal[k] += 1 / steps[k].length;
    diagonal[k + 1] += steps[k].fall / steps[k].length;
    beside[k] = std::sqrt(steps[k].fall) / steps[k].length;
  }
  const Matrix vectors = lapack::diagonalise_tridiagonal(diagonal.head(size), beside);
  return {diagonal.head(size), squared_norm * vectors.row(0).array().square()};
}

}  // namespace

IterativeSolution conjugate_gradients(const std::function<Matrix(const Matrix&)>& times_h,
                                      const Matrix& right_sides, double tolerance) {
  const Vector initial = right_sides.colwise().squaredNorm();
  Vector squares = initial;
  Matrix residuals = right_sides, directions = right_sides;
  IterativeSolution solution{Matrix::Zero(right_sides.rows(), right_sides.cols()), {}};
  std::vector<std::vector<Step>> steps(right_sides.cols());
  Indices open = sequence(0, right_sides.cols());
  for (Index iteration = 0;; ++iteration) {
    std::erase_if(open, [&](Index k) { return squares[k] <= square(tolerance) * initial[k]; });
    if (open.empty()) break;
    if (iteration == kMostIterations) {
      throw InputError(
          "Conjugate gradients do not converge, as when the records have no residual variance. "
          "Give the heritability, or use the exact solver.");
    }
    const Matrix products = times_h(directions(Eigen::placeholders::all, open));
    for (Index at = 0; at < std::ssize(open); ++at) {
      const Index k = open[at];
      const double before = squares[k], length = before / directions.col(k).dot(products.col(at));
      solution.values.col(k) += length * directions.col(k);
      residuals.col(k) -= length * products.col(at);
      squares[k] = residuals.col(k).squaredNorm();
      directions.col(k) = residuals.col(k) + squares[k] / before * directions.col(k);
      steps[k].push_back({length, squares[k] / before});
    }
    report_progress(1);
  }
  for (Index k = 0; k < right_sides.cols(); ++k)
    solution.quadratures.push_back(quadrature_of(steps[k], initial[k]));
  return solution;
}

}  // namespace gebvkit
