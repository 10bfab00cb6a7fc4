#include "matrix/product_columns.hpp"

#include <algorithm>
#include <array>

#include "runtime/parallel.hpp"

namespace gebvkit {

void ProductColumns::compute(Index j, double* out) const {
  std::array<std::vector<const Byte*>, 4> with_code;
  for (auto& members : with_code) members.reserve(markers_.rows());
  const Byte* column = markers_.calls().store()[j];
  for (Index i = 0; i < markers_.rows(); ++i) {
    with_code[column[i / 4] >> 2 * (i % 4) & 3].push_back(individuals_->store()[i]);
  }
  const Index commonest =
      std::ranges::max_element(with_code, {}, std::ranges::size) - with_code.begin();
  const auto centred = [&](Index code) {
    return code == kMissingCode ? 0 : code - markers_.means()[j];
  };

  const bool complete = markers_.is_complete();
  parallel_ranges(markers_.cols(), 4 * kStripBytes, [&](Index begin, Index end) {
    const Index size = end - begin, bytes = round_up(divide_up(size, 4), kByteBlock);
    Eigen::ArrayXd codes = Eigen::ArrayXd::Zero(4 * bytes),
                   missing = Eigen::ArrayXd::Zero(complete ? 0 : 4 * bytes);
    double total = 0;
    for (Index code = 0; code < 4; ++code) {
      const auto& members = with_code[code];
      if (code == commonest || members.empty()) continue;
      const double factor = centred(code) - centred(commonest);
      total += factor * std::ssize(members);
      kernels().sum_codes(members.data(), std::ssize(members), begin / 4, bytes, factor,
                          codes.data(), complete ? nullptr : missing.data());
    }
    const auto means = markers_.means().segment(begin, size).array();
    Eigen::Map<Eigen::ArrayXd> products(out + begin, size);
    products = codes.head(size) - total * means;
    if (!complete) products += missing.head(size) * (means - kMissingCode);
  });
}

}  // namespace gebvkit
