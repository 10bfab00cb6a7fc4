#include "solvers/regression.hpp"

#include <algorithm>

#include "runtime/lapack.hpp"
#include "runtime/parallel.hpp"
#include "solvers/semidefinite.hpp"

namespace gebvkit {
namespace {

SparseMatrix incidence_of(const Problem& problem) {
  SparseMatrix incidence(problem.calls->rows(), problem.records());
  incidence.reserve(problem.records());
  for (Index r = 0; r < problem.records(); ++r) {
    incidence.startVec(r);
    incidence.insertBack(problem.individuals[r], r) = problem.weights[r];
  }
  incidence.finalize();
  return incidence;
}

/// The given columns of `matrix`.
SparseMatrix select_columns(const SparseMatrix& matrix, IndexSpan columns) {
  SparseMatrix chosen(matrix.rows(), std::ssize(columns));
  for (Index k = 0; k < std::ssize(columns); ++k) chosen.col(k) = matrix.col(columns[k]);
  return chosen;
}

}  // namespace

Regression::Regression(const Problem& problem, double most_copy_bytes)
    : problem_(problem.compact(most_copy_bytes)),
      incidence_(incidence_of(problem_)),
      individual_weights_(incidence_ * Vector::Ones(problem_.records())),
      inverse_weights_(
          (individual_weights_.array() > 0).select(individual_weights_.cwiseInverse(), 0)),
      total_weight_(problem_.weights.sum()),
      markers_(problem_.calls, individual_weights_) {
  if (problem_.records() == 0) throw InputError("There are no records to train on.");
  const auto weights = problem_.weights.asDiagonal();
  const SparseMatrix levels = problem_.levels;
  level_sums_ = incidence_ * levels;
  level_shares_ = inverse_weights_.asDiagonal() * level_sums_;
  const SparseMatrix level_gram = levels.transpose() * SparseMatrix(weights * levels);
  within_levels_ = level_gram - SparseMatrix(level_sums_.transpose() * level_shares_);
  within_levels_.prune(total_weight_ / problem_.records(), kCollinear);

  project_out_fixed_effects(weights * problem_.fixed);
  record_sums_ = incidence_ * corrected_records_;
  within_squares_ = total_squares_ - record_sums_.cwiseAbs2().dot(inverse_weights_);
  within_products_ = levels.transpose() * (weights * corrected_records_) -
                     level_shares_.transpose() * record_sums_;

  const Vector level_weights = level_gram.diagonal();
  Vector unprojected(markers_.cols() + levels.cols());
  unprojected << markers_.squared_norms(), level_weights;
  squared_norms_ = unprojected - loadings_.colwise().squaredNorm().transpose();
  squared_norms_ =
      (squared_norms_.array() > kCollinear * unprojected.array()).select(squared_norms_, 0);
  variances_ = unprojected / total_weight_;
  variances_.tail(levels.cols()).array() *= (1 - level_weights.array() / total_weight_).max(0);
}

void Regression::project_out_fixed_effects(const SparseMatrix& weighted_fixed) {
  const SparseMatrix fixed = problem_.fixed;
  const Matrix gram = fixed.transpose() * weighted_fixed;
  const SemidefiniteRoot factored(gram, gram.diagonal());
  estimable_ = factored.independent;
  fixed_root_ = factored.root(Eigen::placeholders::all, estimable_);
  const auto upper = fixed_root_.triangularView<Eigen::Upper>();
  const auto lower = fixed_root_.transpose().triangularView<Eigen::Lower>();
  const SparseMatrix weighted = select_columns(weighted_fixed, estimable_);

  // The mean goes first, so that a large one costs no accuracy.
  const double mean = problem_.weights.dot(problem_.values) / total_weight_;
  const Vector centred = problem_.values.array() - mean;
  least_squares_fixed_ = Vector::Zero(fixed.cols());
  least_squares_fixed_(estimable_) =
      Vector(upper.solve(lower.solve(weighted.transpose() * centred)));
  corrected_records_ = centred - fixed * least_squares_fixed_;
  least_squares_fixed_[0] += mean;
  total_squares_ = problem_.weights.dot(corrected_records_.cwiseAbs2());
  constexpr double kRoundingShare = 1e-26;
  if (total_squares_ <= kRoundingShare * problem_.weights.dot(problem_.values.cwiseAbs2())) {
    total_squares_ = 0;
    corrected_records_.setZero();
  }

  const Index rank = std::ssize(estimable_), p = markers_.cols();
  loadings_ = allocate(rank, p + levels(), "The products of markers and fixed effects");
  loadings_.row(0).head(p).setZero();
  const SparseMatrix sums = incidence_ * select_columns(fixed, IndexSpan(estimable_).subspan(1));
  loadings_.bottomLeftCorner(rank - 1, p) = markers_.products_with(sums);
  loadings_.rightCols(levels()) = weighted.transpose() * SparseMatrix(problem_.levels);
  parallel_ranges(loadings_.cols(), grain_for(rank * rank), [&](Index begin, Index end) {
    lower.solveInPlace(loadings_.middleCols(begin, end - begin));
  });
}

Residual<double> Regression::fitted(const SparseEffects& effects) const {
  Residual<double> sum{Vector::Zero(markers_.calls().padded_rows()), Vector::Zero(loadings_.rows()),
                       Vector::Zero(levels())};
  for (Index k = 0; k < effects.size(); ++k)
    subtract(effects.predictors[k], -effects.values[k], sum);
  return sum;
}

template <class Real>
Vector Regression::correlations(const Residual<Real>& residual) const {
  Vector all(predictors());
  parallel_items(predictors(), markers_.rows(),
                 [&](Index j) { all[j] = squared_norms_[j] > 0 ? correlation(j, residual) : 0; });
  return all;
}

template Vector Regression::correlations(const Residual<float>&) const;
template Vector Regression::correlations(const Residual<double>&) const;

void Regression::cross_products(Index j, IndexSpan others, double* out) const {
  const auto is_marker = [&](Index k) { return k < markers_.cols(); };
  const Residual<double> column = levels() > 0 ? fitted({{j}, {1}}) : Residual<double>();
  for (auto next = others.begin(); next != others.end();) {
    const IndexSpan run(next,
                        is_marker(j) ? std::find_if_not(next, others.end(), is_marker) : next);
    if (run.empty()) {
      *out++ = correlation(*next++, column);
      continue;
    }
    markers_.cross_products(j, run, out);
    if (!intercept_only()) {
      for (Index k = 0; k < std::ssize(run); ++k)
        out[k] -= loadings_.col(j).dot(loadings_.col(run[k]));
    }
    next += std::ssize(run);
    out += std::ssize(run);
  }
}

Matrix Regression::gram() const {
  const Index p = markers_.cols();
  Matrix gram = allocate(predictors(), predictors(), "The cross-products of the markers");
  markers_.column_gram(gram.topLeftCorner(p, p));
  gram.bottomLeftCorner(levels(), p) = markers_.products_with(level_sums_);
  gram.bottomRightCorner(levels(), levels()) =
      within_levels_ + SparseMatrix(level_sums_.transpose() * level_shares_);
  if (!intercept_only() || levels() > 0)
    lapack::rank_update(-1, loadings_, lapack::kTransposed, gram);
  return gram;
}

Vector Regression::fixed_effects(const SparseEffects& effects) const {
  Vector explained = Vector::Zero(loadings_.rows());
  for (Index k = 0; k < effects.size(); ++k) {
    explained += effects.values[k] * loadings_.col(effects.predictors[k]);
  }
  Vector fixed = least_squares_fixed_;
  fixed(estimable_) -= Vector(fixed_root_.triangularView<Eigen::Upper>().solve(explained));
  return fixed;
}

Regression::Rows Regression::rows() const {
  const Index rank = std::ssize(estimable_), n = markers_.rows();
  SparseMatrix columns(problem_.records(), rank + levels() + 1);
  columns.leftCols(rank) = select_columns(problem_.fixed, estimable_);
  columns.middleCols(rank, levels()) = SparseMatrix(problem_.levels);
  columns.rightCols(1) = corrected_records_.sparseView(0, 0);

  const SparseMatrix between =
      inverse_weights_.cwiseSqrt().asDiagonal() * SparseMatrix(incidence_ * columns);
  const SparseMatrix total =
      columns.transpose() * SparseMatrix(problem_.weights.asDiagonal() * columns);
  const SparseMatrix within = total - SparseMatrix(between.transpose() * between);
  const Vector sizes = total.diagonal();
  Indices varying;
  for (Index k = 0; k < columns.cols(); ++k) {
    if (within.coeff(k, k) > kCollinear * sizes[k]) varying.push_back(k);
  }
  const Matrix gram = select_columns(select_columns(within, varying).transpose(), varying);
  const SemidefiniteRoot factored(gram, sizes(varying));

  std::vector<Eigen::Triplet<double, Index>> entries;
  Index row = n;
  for (const Index pivot : factored.independent) {
    if (varying[pivot] == columns.cols() - 1) break;  // the records' own row
    for (Index k = pivot; k < std::ssize(varying); ++k)
      entries.emplace_back(row, varying[k], factored.root(row - n, k));
    ++row;
  }
  SparseMatrix stacked = between, below(row, columns.cols());
  below.setFromTriplets(entries.begin(), entries.end());
  stacked.conservativeResize(row, columns.cols());
  stacked += below;
  return {fixed_root_.triangularView<Eigen::Upper>().solve<Eigen::OnTheRight>(
              Matrix(stacked.leftCols(rank))),
          stacked.middleCols(rank, levels()), stacked.col(columns.cols() - 1)};
}

}  // namespace gebvkit
