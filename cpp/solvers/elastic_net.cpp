#include "solvers/elastic_net.hpp"

#include <algorithm>

#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

template <class Real>
PenaltyPath follow_path(const Regression& regression, const Penalty& penalty, const Vector& alphas,
                        double tolerance) {
  CoordinateDescent<Real> descent(regression, penalty);
  PenaltyPath path{{alphas.begin(), alphas.end()}, {}};
  double reached = descent.largest_alpha();
  for (const double alpha : alphas) {
    // A long jump would put most markers in the working set, so it is made in stages.
    constexpr double kLongestJump = 0.8;
    while ((reached *= kLongestJump) > alpha) descent.solve(reached, kRoughTolerance);
    descent.solve(reached = alpha, tolerance);
    path.effects.push_back(descent.effects());
    report_progress(1);
  }
  return path;
}

}  // namespace

double largest_alpha(const Regression& regression, const Penalty& penalty) {
  return CoordinateDescent<double>(regression, penalty).largest_alpha();
}

PenaltyPath elastic_net_path(const Regression& regression, const Penalty& penalty,
                             const Vector& alphas, double tolerance) {
  return tolerance < kFinestFloatTolerance
             ? follow_path<double>(regression, penalty, alphas, tolerance)
             : follow_path<float>(regression, penalty, alphas, tolerance);
}

Vector solve_elastic_net(const Regression& regression, const Penalty& penalty, double alpha,
                         double tolerance, const SparseEffects* start) {
  CoordinateDescent<double> descent(regression, penalty);
  if (alpha < descent.largest_alpha() * (1 - tolerance) || penalty.l1_ratio == 0) {
    const Vector only = Vector::Constant(1, alpha);
    descent.restart_from(
        start != nullptr
            ? *start
            : follow_path<float>(regression, penalty, only, kRoughTolerance).effects[0],
        alpha);
    descent.solve(alpha, tolerance);
  }
  return descent.effects().to_dense(regression.predictors());
}

}  // namespace gebvkit
