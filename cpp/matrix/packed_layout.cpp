// Getting calls into and out of the packed form, and rearranging them within it.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <limits>

#include "matrix/packed_calls.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

using Word = std::uint32_t;
constexpr Index kWordCalls = 16;
constexpr Index kTileWords = kByteBlock / sizeof(Word);
constexpr Index kTileCalls = kWordCalls * kTileWords;
constexpr Word kAllMissing = ~Word{0};

/// Marks every call from `rows` on as missing.
void pad(Byte* column, Index rows, Index bytes) {
  if (rows % 4 != 0) column[rows / 4] |= 0xffU << 2 * (rows % 4);
  std::fill(column + divide_up(rows, 4), column + bytes, 0xff);
}

template <Index kHalf, Word kMask>
void swap_quadrants(Word* tile) {
  for (Index first = 0; first < kWordCalls; first += 2 * kHalf) {
    Word* upper = tile + first * kTileWords;
    Word* lower = upper + kHalf * kTileWords;
    for (Index k = 0; k < kHalf * kTileWords; ++k) {
      const Word moved = (upper[k] >> 2 * kHalf ^ lower[k]) & kMask;
      lower[k] ^= moved;
      upper[k] ^= moved << 2 * kHalf;
    }
  }
}

/// Turns one byte block of each of 16 columns into one word of 16 calls for each of their 128 rows,
/// or back. Eight 16 x 16 squares are transposed side by side, which the compiler vectorises.
void transpose_tile(Word* tile) {
  swap_quadrants<8, 0x0000ffff>(tile);
  swap_quadrants<4, 0x00ff00ff>(tile);
  swap_quadrants<2, 0x0f0f0f0f>(tile);
  swap_quadrants<1, 0x33333333>(tile);
}

/// Where a row's word stands among transposed tiles.
Index word_position(Index row) {
  const Index inside = row % kTileCalls;
  return row - inside + inside % kWordCalls * kTileWords + inside / kWordCalls;
}

/// The transposed tiles of the 16 columns from `first`. Columns past the last are missing.
void read_row_words(const ColumnStore& store, Index first, Word* words) {
  const Index width = std::min(kWordCalls, store.size() - first);
  for (Index at = 0; at < store.bytes_per_column(); at += kByteBlock, words += kTileCalls) {
    for (Index k = 0; k < width; ++k) {
      std::memcpy(words + k * kTileWords, store[first + k] + at, kByteBlock);
    }
    std::fill(words + width * kTileWords, words + kTileCalls, kAllMissing);
    transpose_tile(words);
  }
}

void write_row_words(Word* words, Index first, ColumnStore& store) {
  const Index width = std::min(kWordCalls, store.size() - first);
  for (Index at = 0; at < store.bytes_per_column(); at += kByteBlock, words += kTileCalls) {
    transpose_tile(words);
    for (Index k = 0; k < width; ++k) {
      std::memcpy(store[first + k] + at, words + k * kTileWords, kByteBlock);
    }
  }
}

}  // namespace

template <class T>
CallsPtr PackedCalls::pack(const ArrayView<T>& array) {
  ColumnStore store = new_store(array.rows, array.cols);
  std::atomic<bool> packable = true;
  parallel_ranges(array.cols, grain_for(16 * array.rows), [&](Index begin, Index end) {
    std::vector<Word> words(4 * store.bytes_per_column());
    for (Index first = begin; first < end && packable; first += kWordCalls) {
      std::ranges::fill(words, kAllMissing);
      bool valid = true;
      for (Index i = 0; i < array.rows; ++i) {
        Word word = 0;
        for (Index k = 0; k < std::min(kWordCalls, end - first); ++k) {
          const T value = array(i, first + k);
          const Word code = Word{value == 1} + 2 * Word{value == 2} + 3 * Word{value != value};
          valid &= (code != 0) | (value == 0);
          word |= code << 2 * k;
        }
        words[word_position(i)] = word;
      }
      if (!valid) packable = false;
      write_row_words(words.data(), first, store);
    }
  });
  return packable ? std::make_shared<PackedCalls>(array.rows, std::move(store)) : nullptr;
}

template CallsPtr PackedCalls::pack(const ArrayView<std::int8_t>&);
template CallsPtr PackedCalls::pack(const ArrayView<float>&);
template CallsPtr PackedCalls::pack(const ArrayView<double>&);

CallsPtr PackedCalls::from_bed(const Byte* records, Index rows, Index cols) {
  ColumnStore store = new_store(rows, cols);
  const Index length = divide_up(rows, 4);
  parallel_items(cols, length, [&, length](Index j) {
    const Byte* in = records + j * length;
    Byte* out = store[j];
    for (Index k = 0; k < length; ++k) {  // PLINK's 0, 1, 2, 3 are 2 copies, missing, 1 and 0
      out[k] = (~in[k] & 0xaaU) | ((in[k] ^ in[k] >> 1U) & 0x55U);
    }
    pad(out, rows, store.bytes_per_column());
  });
  return std::make_shared<PackedCalls>(rows, std::move(store));
}

void PackedCalls::decode(Index j, double* out) const {
  static constexpr std::array<double, 4> kValues = {0, 1, 2,
                                                    std::numeric_limits<double>::quiet_NaN()};
  const Byte* column = store()[j];
  for (Index i = 0; i < rows(); ++i) out[i] = kValues[column[i >> 2] >> 2 * (i & 3) & 3];
}

CallsPtr PackedCalls::select_rows(IndexSpan rows) const {
  const Index count = std::ssize(rows);
  ColumnStore chosen = new_store(count, cols());
  // Padding is copied from one further word, which holds only missing calls.
  const Index missing_word = 4 * column_bytes();
  Indices source(4 * chosen.bytes_per_column(), missing_word);
  for (Index i = 0; i < count; ++i) source[word_position(i)] = word_position(rows[i]);

  parallel_ranges(cols(), grain_for(missing_word + count), [&](Index begin, Index end) {
    std::vector<Word> from(missing_word + 1, kAllMissing), to(source.size());
    for (Index first = begin; first < end; first += kWordCalls) {
      read_row_words(store(), first, from.data());
      std::ranges::transform(source, to.begin(), [&](Index at) { return from[at]; });
      write_row_words(to.data(), first, chosen);
    }
  });
  return std::make_shared<PackedCalls>(count, std::move(chosen));
}

CallsPtr PackedCalls::transposed() const {
  ColumnStore turned = new_store(cols(), rows());
  constexpr Index kCacheLineCalls = 256;  // so that no two threads write to one line
  parallel_ranges(cols(), kCacheLineCalls, [&](Index begin, Index end) {
    std::vector<Word> words(4 * column_bytes());
    for (Index first = begin; first < end; first += kWordCalls) {
      read_row_words(store(), first, words.data());
      for (Index i = 0; i < rows(); ++i) {
        std::memcpy(turned[i] + first / 4, &words[word_position(i)], sizeof(Word));
      }
    }
  });
  for (Index i = 0; i < rows(); ++i) pad(turned[i], cols(), turned.bytes_per_column());
  return std::make_shared<PackedCalls>(cols(), std::move(turned));
}

}  // namespace gebvkit
