#include "solvers/watch_list.hpp"

#include <array>

#include "runtime/parallel.hpp"

namespace gebvkit {

/// A marker's correlation is a plain inner product: of its calls and loadings, with the residual's
/// sums and fixed coordinates. Levels also reach within individuals, and so have no limit.
WatchList::WatchList(const Regression& regression, const Vector& l1_units)
    : regression_(regression) {
  const auto weights = regression.individual_weights().array();
  inverse_roots_ = (weights > 0).select(weights.rsqrt(), 0);
  const auto varies = regression.squared_norms().array() > 0;
  const Vector squared_norms =
      2 * regression.total_weight() * regression.variances() - regression.squared_norms();
  inverse_norms_ = varies.select(squared_norms.array().rsqrt(), 0);
  limits_ = l1_units.cwiseProduct(inverse_norms_);
  limits_.tail(regression.levels()).setZero();
  bounds_ = varies.select(Vector::Constant(limits_.size(), kInfinity), -kInfinity);
}

template <class Real>
double WatchList::travel_to(const Residual<Real>& residual) {
  const Index rows = inverse_roots_.size();
  Vector direction(rows + residual.fixed.size());
  // A plain loop widens several times faster than Eigen's cast.
  for (Index i = 0; i < rows; ++i) direction[i] = residual.individuals[i] * inverse_roots_[i];
  direction.tail(residual.fixed.size()) = residual.fixed;
  const double length = std::max(direction.norm(), 1e-150);
  direction *= 1 / length;
  if (direction_.size() > 0) travelled_ += (direction - direction_).norm();
  direction_ = std::move(direction);
  return length;
}

template <class Real>
auto WatchList::reaching(const Residual<Real>& residual, double alpha) -> std::vector<Sighting> {
  constexpr Index kRange = 1024, kPrefetchDistance = 4;
  constexpr double kRounding = 16 * std::numeric_limits<Real>::epsilon();
  const double per_length = 1 / travel_to(residual), reach = alpha * per_length;
  std::vector<std::vector<Sighting>> found(divide_up(bounds_.size(), kRange));
  parallel_ranges(
      bounds_.size(), kRange, [&, reach, travelled = travelled_](Index begin, Index end) {
        std::array<Index, kRange> due;
        Index count = 0;
        for (Index j = begin; j < end; ++j) {
          due[count] = j;
          count += bounds_[j] + travelled >= reach * limits_[j] ? 1 : 0;
        }
        for (Index k = 0; k < count; ++k) {
          const Index j = due[k];
          regression_.prefetch(due[std::min(k + kPrefetchDistance, count - 1)]);
          const double correlation = regression_.correlation(j, residual);
          const double most = std::abs(correlation) * inverse_norms_[j] * per_length + kRounding;
          bounds_[j] = most < kInfinity ? most - travelled : kInfinity;
          if (!(most < reach * limits_[j])) found[begin / kRange].push_back({j, correlation});
        }
      });
  std::vector<Sighting> all;
  for (const auto& part : found) all.insert(all.end(), part.begin(), part.end());
  return all;
}

template auto WatchList::reaching(const Residual<float>&, double) -> std::vector<Sighting>;
template auto WatchList::reaching(const Residual<double>&, double) -> std::vector<Sighting>;

}  // namespace gebvkit
