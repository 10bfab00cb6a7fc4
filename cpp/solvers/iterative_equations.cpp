#include "solvers/iterative_equations.hpp"

namespace gebvkit {
namespace {

/// The Monte Carlo variance of an estimate is then at most about 1/11 of its sampling variance.
constexpr Index kProbes = 11;
/// A quadrature's error is of the order of the squared residual, so it needs less than a solution.
constexpr double kSolutionTolerance = 1e-5, kQuadratureTolerance = 3e-4;
/// A quadrature holds for all ratios up to this multiple of the one that it was made at.
constexpr double kQuadratureReach = 2;

/// The covariance of the mean of the rows.
Matrix covariance_of_mean(const Matrix& draws) {
  const Matrix centred = draws.rowwise() - draws.colwise().mean();
  return centred.transpose() * centred / (draws.rows() * (draws.rows() - 1.0));
}

/// b' f(H) b for the records, and then for each probe.
Vector forms(const std::vector<Quadrature>& quadratures, auto&& f) {
  Vector sums(quadratures.size());
  for (Index k = 0; k < sums.size(); ++k)
    sums[k] = (quadratures[k].weights * f(quadratures[k].nodes)).sum();
  return sums;
}

}  // namespace

IterativeEquations::IterativeEquations(const Regression& regression, const Indices& factor_sizes,
                                       Random* random)
    : markers_(regression.markers()),
      root_weights_(regression.individual_weights().cwiseSqrt()),
      traces_(1 + factor_sizes.size()) {
  const Regression::Rows rows = regression.rows();
  fixed_basis_ = rows.fixed_basis;
  traces_[0] = regression.squared_norms().head(markers_.cols()).sum();
  for (Index k = 0, first = 0; k < std::ssize(factor_sizes); first += factor_sizes[k++]) {
    factors_.emplace_back(rows.levels.middleCols(first, factor_sizes[k]));
    traces_[1 + k] =
        regression.squared_norms().segment(markers_.cols() + first, factor_sizes[k]).sum();
  }
  probes_.resize(rows.records.size(), random != nullptr ? kProbes : 0);
  for (double& entry : probes_.reshaped()) entry = random->uniform() < 0.5 ? -1 : 1;
}

Matrix IterativeEquations::times(Index component, const Matrix& vectors) const {
  const auto project = [&](const Matrix& matrix) -> Matrix {
    return matrix - fixed_basis_ * (fixed_basis_.transpose() * matrix);
  };
  const Matrix projected = project(vectors);
  if (component > 0) {
    const SparseMatrix& levels = factors_[component - 1];
    return project(levels * (levels.transpose() * projected));
  }
  const auto roots = root_weights_.asDiagonal();
  Matrix products = Matrix::Zero(vectors.rows(), vectors.cols());
  products.topRows(markers_.rows()) =
      roots * markers_.row_gram_times(roots * projected.topRows(markers_.rows()));
  return project(products);
}

IterativeSolution IterativeEquations::solve_for(const Vector& ratios, const Matrix& right_sides,
                                                double tolerance) const {
  const auto times_h = [&](const Matrix& vectors) {
    Matrix products = vectors;
    for (Index k = 0; k < ratios.size(); ++k) products += ratios[k] * times(k, vectors);
    return products;
  };
  return conjugate_gradients(times_h, right_sides, tolerance);
}

Matrix IterativeEquations::beside_probes(const Vector& records) const {
  return (Matrix(records.size(), 1 + probes_.cols()) << records, probes_).finished();
}

MixedEquations::Solution IterativeEquations::solve(const Vector& ratios,
                                                   const RightSide& records) const {
  const auto [values, quadratures] =
      solve_for(ratios, beside_probes(records.values), kSolutionTolerance);
  const Vector logs = forms(quadratures, [](const auto& nodes) { return nodes.log(); });
  return {logs.tail(probes_.cols()).sum() / kProbes,
          records.values.dot(values.col(0)) + records.left_out_of_rows(), values.col(0),
          values.rightCols(probes_.cols())};
}

MixedEquations::Slopes IterativeEquations::slopes(const Vector& ratios, Solution& solution) const {
  const Matrix& solved_probes = solution.factor;
  Matrix traces(kProbes, ratios.size()), products(probes_.rows(), ratios.size());
  for (Index k = 0; k < ratios.size(); ++k) {
    const Matrix all = times(k, beside_probes(solution.values));
    products.col(k) = all.col(0);
    traces.col(k) = all.rightCols(kProbes).cwiseProduct(solved_probes).colwise().sum();
  }
  const Matrix information =
      products.transpose() * solve_for(ratios, products, 10 * kQuadratureTolerance).values;
  return {traces.colwise().mean(), products.transpose() * solution.values,
          (information + information.transpose()) / 2, covariance_of_mean(traces)};
}

/// H at any ratio is a function of H at this one, so one solution gives the whole likelihood.
MixedEquations::Profile IterativeEquations::profile(const RightSide& records, double ratio) const {
  std::vector<Quadrature> of_k =
      solve_for(Vector::Constant(1, ratio), beside_probes(records.values), kQuadratureTolerance)
          .quadratures;
  for (Quadrature& quadrature : of_k) quadrature.nodes = (quadrature.nodes - 1).max(0) / ratio;
  using Nodes = Eigen::ArrayXd;
  const auto likelihood = [=, &records](double at) {
    const Vector logs = forms(of_k, [&](const Nodes& k) -> Nodes { return (at * k).log1p(); });
    const Vector inverses = forms(of_k, [&](const Nodes& k) -> Nodes { return 1 / (1 + at * k); });
    return Solution{logs.tail(kProbes).mean(), inverses[0] + records.left_out_of_rows(), {}, {}};
  };
  const auto values = [this, &records](double at) -> Vector {
    return solve_for(Vector::Constant(1, at), records.values, kSolutionTolerance).values;
  };
  const auto trace_variance = [=](double at) {
    const Vector traces = forms(of_k, [&](const Nodes& k) -> Nodes { return k / (1 + at * k); });
    return covariance_of_mean(traces.tail(kProbes))(0, 0);
  };
  return {kQuadratureReach * ratio, likelihood, values, trace_variance};
}

}  // namespace gebvkit
