#include "solvers/active_gram.hpp"

#include <algorithm>

#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

constexpr Index kMostCacheBytes = Index{256} << 20;
constexpr Index kSlabBytes = Index{8} << 20;
/// Reading one kept cross-product takes about as long as this many rows of a dot product.
constexpr Index kRowsPerKeptEntry = 3;

}  // namespace

ActiveGram::ActiveGram(const Regression& regression)
    : regression_(regression),
      all_(sequence(0, regression.predictors())),
      padded_size_(round_up(regression.predictors(), kRowBlock)),
      most_columns_(std::min(regression.markers().rows() / kRowsPerKeptEntry,
                             kMostCacheBytes / 8 / padded_size_)) {
  const MarkerMatrix& markers = regression.markers();
  if (markers.has_integer_products() && markers.rows() * markers.cols() / 4 <= kMostCacheBytes) {
    product_columns_ = std::make_unique<ProductColumns>(markers);
  }
}

void ActiveGram::add(Index predictor) {
  active_.push_back(predictor);
  if (std::ssize(active_) > most_columns_) {
    keeping_columns_ = false;
    slabs_.clear();
  }
  if (!keeping_columns_) return;
  if (spare_.empty()) {
    const Index width = std::min(divide_up(kSlabBytes / 8, padded_size_), most_columns_);
    Matrix& slab = slabs_.emplace_back(allocate(padded_size_, width, "The LARS path"));
    for (Index k = width - 1; k >= 0; --k) spare_.push_back(slab.col(k).data());
  }
  double* column = columns_.emplace_back(spare_.back());
  spare_.pop_back();
  compute_column(predictor, column);
}

void ActiveGram::compute_column(Index predictor, double* column) const {
  const Index size = std::ssize(all_), markers = regression_.markers().cols();
  std::fill(column + size, column + padded_size_, 0.0);
  Index done = 0;
  if (product_columns_ && predictor < markers) {
    product_columns_->compute(predictor, column);
    regression_.project(predictor, Eigen::Map<Vector>(column, done = markers));
  }
  parallel_ranges(
      size - done, 4 * grain_for(regression_.markers().rows()), [&](Index begin, Index end) {
        regression_.cross_products(predictor, IndexSpan(all_).subspan(done + begin, end - begin),
                                   column + done + begin);
      });
}

void ActiveGram::remove(Index position) {
  active_.erase(active_.begin() + position);
  if (!keeping_columns_) return;
  spare_.push_back(columns_[position]);
  columns_.erase(columns_.begin() + position);
}

Vector ActiveGram::products_with_active(Index j) const {
  Vector products(active_.size());
  if (keeping_columns_) {
    std::ranges::transform(columns_, products.begin(),
                           [j](const double* column) { return column[j]; });
  } else {
    regression_.cross_products(j, active_, products.data());
  }
  return products;
}

void ActiveGram::multiply(const Vector& coefficients, Vector& out) const {
  out.setZero(padded_size_);
  if (!keeping_columns_) {
    const SparseEffects effects{active_, {coefficients.begin(), coefficients.end()}};
    out.head(regression_.predictors()) = regression_.correlations(regression_.fitted(effects));
    return;
  }
  constexpr Index kRowsInCache = 2048;
  parallel_ranges(padded_size_, kRowsInCache, [&](Index begin, Index end) {
    kernels().float64.add_columns(columns_.data(), coefficients.data(), coefficients.size(),
                                  out.data(), begin, end);
  });
}

}  // namespace gebvkit
