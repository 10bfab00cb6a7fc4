#pragma once

#include <functional>

#include "runtime/types.hpp"

namespace gebvkit {

/// b' f(H) b is close to the sum of weights * f(nodes), for any smooth f (Golub and Meurant 2010).
struct Quadrature {
  Eigen::ArrayXd nodes, weights;
};

struct IterativeSolution {
  Matrix values;                        ///< H^-1 b, for each column b
  std::vector<Quadrature> quadratures;  ///< for each b, from the coefficients of its iterations
};

/// Solves H x = b for all columns together, so that they share each product with the positive
/// definite H, until every residual is below `tolerance` times its b.
IterativeSolution conjugate_gradients(const std::function<Matrix(const Matrix&)>& times_h,
                                      const Matrix& right_sides, double tolerance);

}  // namespace gebvkit
