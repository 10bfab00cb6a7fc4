#include "solvers/blup.hpp"

#include "runtime/lapack.hpp"
#include "runtime/parallel.hpp"
#include "solvers/iterative_equations.hpp"
#include "solvers/semidefinite.hpp"

namespace gebvkit {
namespace {

/// matrix = P matrix P, in the lower triangle, where P projects out the orthonormal `basis`.
void project_out(const Matrix& basis, Matrix& matrix) {
  Matrix product(basis.rows(), basis.cols());
  lapack::Dense<double>::multiply_symmetric(matrix, basis, product);
  product -= basis * (basis.transpose() * product) / 2;
  lapack::Dense<double>::rank_update(-1, basis, product, matrix);
}

/// Scales the individuals' rows and columns of a lower triangle by the roots of their weights.
void weigh(const Regression& regression, Matrix& matrix) {
  const Vector roots = regression.individual_weights().cwiseSqrt();
  if ((roots.array() == 1).all()) return;
  for (Index j = 0, n = roots.size(); j < n; ++j) {
    matrix.col(j).segment(j, n - j).array() *= roots[j] * roots.tail(n - j).array();
  }
}

}  // namespace

Blup::Blup(const Regression& regression, const Kernels& kernels, const Indices& factor_sizes,
           Vector given, const std::optional<Random::State>& seed)
    : on_rows_(seed || works_on_rows(regression)),
      factor_sizes_(factor_sizes),
      given_(std::move(given)) {
  const auto marker_norms = regression.squared_norms().head(regression.markers().cols());
  if (marker_norms.size() > 0 && marker_norms.isZero(0)) given_[0] = 0;
  if (regression.degrees_of_freedom() < 1) {
    throw InputError(
        "There are too few individuals: the mean and the fixed effects leave no records to "
        "estimate anything else from.");
  }
  auto equations = on_rows_ && !seed ? row_equations(regression, kernels, given_)
                                     : marker_equations(regression, given_, seed);
  reml_ = std::make_unique<Reml>(std::move(equations), regression.degrees_of_freedom(), given_);
}

// In every form, a component that the fixed effects explain is given a variance of 0.

std::unique_ptr<MixedEquations> Blup::row_equations(const Regression& regression,
                                                    const Kernels& kernels, Vector& given) const {
  const Regression::Rows rows = regression.rows();
  const Index n = regression.markers().rows(), size = rows.records.size();
  const Index genetic = given.size() - std::ssize(factor_sizes_);
  require_memory(8.0 * size * size * (given.size() + 1), "The relationship matrices");
  std::vector<Matrix> matrices;
  for (Index k = 0, first_level = 0; k < given.size(); ++k) {
    Matrix& matrix = matrices.emplace_back(allocate(size, size, "A relationship matrix"));
    if (k >= genetic) {
      const SparseMatrix levels = rows.levels.middleCols(first_level, factor_sizes_[k - genetic]);
      first_level += levels.cols();
      matrix = levels * levels.transpose();
    } else {
      if (kernels.empty()) {
        regression.markers().row_gram(matrix.topLeftCorner(n, n));
      } else {
        matrix.topLeftCorner(n, n) = kernels.at(k);
      }
      matrix.bottomRows(size - n).setZero();
      weigh(regression, matrix);
    }
    const double unprojected = matrix.trace();
    const bool centred_here = k < genetic && kernels.empty();
    if (!centred_here || rows.fixed_basis.cols() > 1) project_out(rows.fixed_basis, matrix);
    if (matrix.trace() <= kCollinear * unprojected) given[k] = 0;
  }
  return std::make_unique<RowEquations>(std::move(matrices));
}

std::unique_ptr<MixedEquations> Blup::marker_equations(
    const Regression& regression, Vector& given, const std::optional<Random::State>& seed) const {
  Indices sizes = factor_sizes_;
  sizes.insert(sizes.begin(), regression.markers().cols());
  for (Index k = 0, first = 0; k < given.size(); first += sizes[k++]) {
    if (regression.squared_norms().segment(first, sizes[k]).isZero(0)) given[k] = 0;
  }
  if (!seed) return std::make_unique<PredictorEquations>(regression.gram(), sizes);
  Random random(*seed);
  return std::make_unique<IterativeEquations>(regression, factor_sizes_,
                                              given.hasNaN() ? &random : nullptr);
}

BlupFit Blup::fit(const Regression& regression) const {
  const double total_squares = regression.total_squares();
  BlupFit fit;
  if (!on_rows_) {
    fit = {reml_->fit({regression.correlations(regression.residual<double>()), total_squares}),
           {},
           {}};
    fit.effects = fit.solution;
  } else {
    const Regression::Rows rows = regression.rows();
    const MarkerMatrix& markers = regression.markers();
    fit = {reml_->fit({rows.records, total_squares}), Vector(regression.predictors()), {}};
    fit.solution -= rows.fixed_basis * (rows.fixed_basis.transpose() * fit.solution);
    fit.individual_weights =
        fit.solution.head(markers.rows()).cwiseProduct(regression.individual_weights().cwiseSqrt());
    fit.effects << fit.ratios[0] * markers.transpose_times(fit.individual_weights),
        rows.levels.transpose() * fit.solution;
    Index first = markers.cols(), component = fit.ratios.size() - std::ssize(factor_sizes_);
    for (const Index size : factor_sizes_) {
      fit.effects.segment(std::exchange(first, first + size), size) *= fit.ratios[component++];
    }
  }
  fit.effects = (regression.squared_norms().array() > 0).select(fit.effects, 0);
  return fit;
}

Matrix Blup::explained_variance(const Regression& regression) const {
  const Regression::Rows rows = on_rows_ ? regression.rows() : Regression::Rows();
  const Index size = on_rows_ ? rows.records.size() : regression.predictors();
  Matrix inverse = reml_->equations().solve(given_, {Vector::Zero(size), 0}).factor;
  lapack::invert_cholesky(inverse);
  if (on_rows_) {
    project_out(rows.fixed_basis, inverse);
    weigh(regression, inverse);
  } else {
    inverse.triangularView<Eigen::Lower>() *= -given_[0];
    inverse.diagonal().array() += given_[0];
  }
  const Index kept = on_rows_ ? regression.markers().rows() : regression.markers().cols();
  return inverse.topLeftCorner(kept, kept).selfadjointView<Eigen::Lower>();
}

}  // namespace gebvkit
