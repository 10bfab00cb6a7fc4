// Arithmetic on packed calls.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <mutex>

#include "matrix/packed_calls.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

/// Above this share of missing calls, correcting the integer X X' costs more than BLAS does.
constexpr double kMostMissingForIntegers = 0.12;

/// Calls block(j, others) to cover a lower triangle, with `others` few enough to stay in the cache.
void for_lower_triangle(Index size, Index column_bytes, auto&& block) {
  constexpr Index kCacheBytes = Index{128} << 10;
  const Indices all = sequence(0, size);
  const Index height = std::clamp<Index>(kCacheBytes / column_bytes, 16, 128);
  const Index strips = divide_up(size, height);
  parallel_for(strips, [&](Index turn) {
    const Index begin = (strips - 1 - turn) * height, end = std::min(size, begin + height);
    for (Index j = 0; j < end; ++j) {
      const Index first = std::max(begin, j);
      block(j, IndexSpan(all).subspan(first, end - first));
    }
  });
}

/// Sets the missing calls among the first `rows` to 0 copies, and returns their rows.
Indices clear_missing(Byte* column, Index rows) {
  Indices found;
  for (Index first = 0; first < rows; first += 32) {
    std::uint64_t word = 0;
    std::memcpy(&word, column + first / 4, sizeof word);
    std::uint64_t missing = word & word >> 1U & 0x5555555555555555U;
    if (rows - first < 32) missing &= (std::uint64_t{1} << 2 * (rows - first)) - 1;
    word -= 3 * missing;
    std::memcpy(column + first / 4, &word, sizeof word);
    for (; missing != 0; missing &= missing - 1)
      found.push_back(first + std::countr_zero(missing) / 2);
  }
  return found;
}

}  // namespace

Moments PackedCalls::moments(Index j, const double* weights) const {
  std::array<double, 3> totals{};
  if (weights == nullptr) {
    kernels_.count_codes(store()[j], column_bytes(), totals.data());
  } else {
    const auto dot = kernels_.float64.packed.dot;
    totals = {dot(store()[j], 1, 0, 0, weights, padded_rows()),
              dot(store()[j], 0, 1, 0, weights, padded_rows()),
              dot(store()[j], 0, 0, 1, weights, padded_rows())};
  }
  const auto [none, one, two] = totals;
  const double observed = none + one + two;
  if (observed == 0) return {};
  return {(one + 2 * two) / observed, (none * one + one * two + 4 * none * two) / observed,
          observed};
}

Vector PackedCalls::missing_by_row() const {
  using Word = std::uint64_t;
  constexpr Index kColumnsPerByteCounter = 255;
  constexpr Word kEachByte = 0x0101010101010101U;
  const Index words = column_bytes() / Index{sizeof(Word)};
  Vector totals = Vector::Zero(rows());
  std::mutex adding;
  parallel_ranges(cols(), kColumnsPerByteCounter, [&, words](Index begin, Index end) {
    // A word of counters for each of the four places that a call can have in its byte.
    std::vector<std::array<Word, 4>> counts(words);
    for (Index j = begin; j < end; ++j) {
      if (moments(j, nullptr).observed == rows()) continue;
      const Byte* column = store()[j];
      for (Index k = 0; k < words; ++k) {
        Word word = 0;
        std::memcpy(&word, column + k * sizeof word, sizeof word);
        word &= word >> 1U;
        for (unsigned place = 0; place < 4; ++place)
          counts[k][place] += word >> 2 * place & kEachByte;
      }
    }
    const std::scoped_lock lock(adding);
    for (Index i = 0; i < rows(); ++i) totals[i] += counts[i / 32][i % 4] >> i % 32 / 4 * 8 & 0xffU;
  });
  return totals;
}

float PackedCalls::dot(Index j, RowRange range, double mean, const float* vector) const {
  return kernels_.float32.packed.dot(codes(j, range), -mean, 1 - mean, 2 - mean, vector,
                                     range.count);
}

double PackedCalls::dot(Index j, RowRange range, double mean, const double* vector) const {
  return kernels_.float64.packed.dot(codes(j, range), -mean, 1 - mean, 2 - mean, vector,
                                     range.count);
}

void PackedCalls::add(Index j, RowRange range, double mean, double factor, const float* weights,
                      float* vector) const {
  kernels_.float32.packed.add(codes(j, range), -mean * factor, (1 - mean) * factor,
                              (2 - mean) * factor, 0, weights, vector, range.count);
}

void PackedCalls::add(Index j, RowRange range, double mean, double factor, const double* weights,
                      double* vector) const {
  kernels_.float64.packed.add(codes(j, range), -mean * factor, (1 - mean) * factor,
                              (2 - mean) * factor, 0, weights, vector, range.count);
}

void PackedCalls::cross_products(const Centring& centring, Index j, IndexSpan others,
                                 double* out) const {
  if (centring.weights.size() > 0) return Calls::cross_products(centring, j, others, out);
  const Index count = std::ssize(others);
  const double n = rows(), mean = centring.means[j];
  const auto complete = [&](Index k) { return centring.observed[k] == n; };

  if (complete(j) && std::ranges::all_of(others, complete)) {
    kernels_.squared_distances(store().data(), others.data(), count, store()[j], column_bytes(),
                               out);
    const double squared_norm = centring.squared_norms[j];
    for (const Index k : others) {
      const double apart = n * square(centring.means[k] - mean);
      *out = (squared_norm + centring.squared_norms[k] + apart - *out) / 2;
      ++out;
    }
    return;
  }

  VectorOf<Byte> scratch(kPairScratch * column_bytes());
  const auto sums = std::make_unique_for_overwrite<PairSums[]>(count);
  kernels_.pair_sums(store().data(), others.data(), count, store()[j], column_bytes(),
                     scratch.data(), sums.get());
  for (Index k = 0; k < count; ++k) {
    // Over all its observed rows column j sums to 0, so only the rows that the other lacks count.
    const PairSums& s = sums[k];
    const double lost = s.missing_by_copies - mean * s.missing_by_observed;
    out[k] = s.copies_by_copies - mean * s.copies_by_observed + centring.means[others[k]] * lost;
  }
}

void PackedCalls::column_gram(const Centring& centring, Eigen::Ref<Matrix> gram) const {
  if (centring.weights.size() > 0) return Calls::column_gram(centring, gram);
  for_lower_triangle(cols(), column_bytes(), [&](Index j, IndexSpan others) {
    cross_products(centring, j, others, &gram(others.front(), j));
  });
}

/// With missing calls read as 0 copies, let c be a column about its mean m, and let e mark where it
/// is missing. The imputed column is c + m e, so X X' = C C' + E + E', with E = sum m (c + m e/2)
/// e'. C C' follows from integer distances between individuals, and E costs one column for each
/// missing call.
void PackedCalls::row_gram(const Vector& means, Eigen::Ref<Matrix> gram) const {
  const double missing_share = 1 - centre(Vector::Ones(rows())).observed.mean() / rows();
  if (missing_share > kMostMissingForIntegers) return Calls::row_gram(means, gram);

  const Index n = rows();
  const auto add_coded = kernels_.float64.packed.add;
  ColumnStore individuals = transposed()->store();
  const Vector padded_means = padded(means);
  const double squared_means = means.squaredNorm();
  Vector squared_norms(n);  // of the rows of C
  parallel_ranges(n, 16, [&](Index begin, Index end) {
    Vector correction(padded_rows());
    for (Index i = begin; i < end; ++i) {
      correction.setZero();
      const Indices missing = clear_missing(individuals[i], cols());
      for (Index k = 0, count = std::ssize(missing); k < count; ++k) {
        prefetch(missing[std::min(k + 6, count - 1)]);
        const Index j = missing[k];
        const double m = means[j];
        add_coded(store()[j], -m * m, (1 - m) * m, (2 - m) * m, -m * m / 2, nullptr,
                  correction.data(), padded_rows());
      }
      const Index skipped = missing_share > 0 ? 0 : i;
      gram.col(i).tail(n - skipped) = correction.segment(skipped, n - skipped);

      double counts[3];
      kernels_.count_codes(individuals[i], individuals.bytes_per_column(), counts);
      const double with_means = kernels_.float64.packed.dot(
          individuals[i], 0, 1, 2, padded_means.data(), padded_means.size());
      squared_norms[i] = counts[1] + 4 * counts[2] - 2 * with_means + squared_means;
    }
  });

  for_lower_triangle(n, individuals.bytes_per_column(), [&](Index j, IndexSpan others) {
    const Index first = others.front(), count = std::ssize(others);
    Vector distances(count);
    kernels_.squared_distances(individuals.data(), others.data(), count, individuals[j],
                               individuals.bytes_per_column(), distances.data());
    auto part = gram.col(j).segment(first, count);
    if (missing_share > 0) part += gram.row(j).segment(first, count).transpose();
    part.array() +=
        (squared_norms[j] + (squared_norms.segment(first, count) - distances).array()) / 2;
  });
}

}  // namespace gebvkit
