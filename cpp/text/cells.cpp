#include "text/cells.hpp"

#include "matrix/forms.hpp"
#include "matrix/packed_calls.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {

KindCounts count_kinds(const Eigen::Ref<const Cells>& cells, std::span<const WordNumber> kind_of,
                       Index kinds) {
  // Neighbouring cells are often equal, and one counter would make each wait for the one before.
  constexpr Index kCounters = 4;
  const Index lines = cells.rows(), width = cells.cols();
  require_memory(4.0 * (lines + width) * kinds, "Counting the kinds of call");
  using Counts = WordTable<std::int32_t>;
  KindCounts counts{Counts(lines, kinds), Counts::Zero(width, kinds)};
  const auto by_line = [&] {
    Counts partial(kCounters, kinds);
    for (Index line = 0; line < lines; ++line) {
      const WordNumber* cell = cells.row(line).data();
      partial.setZero();
      for (Index k = 0; k < width; ++k)
        ++partial.data()[(k & (kCounters - 1)) * kinds + kind_of[cell[k]]];
      counts.first.row(line) = partial.colwise().sum();
    }
  };
  const auto by_place = [&] {
    for (Index line = 0; line < lines; ++line) {
      const WordNumber* cell = cells.row(line).data();
      std::int32_t* count = counts.second.data();
      for (Index k = 0; k < width; ++k, count += kinds) ++count[kind_of[cell[k]]];
    }
  };
  parallel_for(2, [&](Index axis) { axis == 0 ? by_line() : by_place(); });
  return counts;
}

CallsPtr calls_from_cells(const Eigen::Ref<const Cells>& cells,
                          const Eigen::Ref<const WordTable<float>>& values, bool marker_per_line) {
  const Index lines = cells.rows(), width = cells.cols(), words = values.cols();
  const Index per_line = values.rows() > 1 && marker_per_line ? words : 0;
  const Index per_place = values.rows() > 1 && !marker_per_line ? words : 0;
  const auto value = values.array();
  if (!(value == 0 || value == 1 || value == 2 || value.isNaN()).all()) {
    const WordTable<float> table = values;
    Eigen::MatrixXf dense(width, lines);
    for (Index line = 0; line < lines; ++line) {
      for (Index k = 0; k < width; ++k)
        dense(k, line) = table.data()[line * per_line + k * per_place + cells(line, k)];
    }
    return calls_from_array(ArrayView<float>{dense.data(), width, lines, 1, width});
  }

  const WordTable<Byte> codes = value.isNaN().select(kMissingCode, value).cast<Byte>();
  ColumnStore store = PackedCalls::new_store(width, lines);
  parallel_items(lines, 8 * width, [&](Index line) {
    const Byte* table = codes.data() + line * per_line;
    const WordNumber* cell = cells.row(line).data();
    const auto code = [=](Index k) { return table[k * per_place + cell[k]]; };
    Byte* out = store[line];
    std::fill(out + width / 4, out + store.bytes_per_column(), 0xff);
    const auto pack = [&, end = width - 3](auto&& of) {
      for (Index k = 0; k < end; k += 4)
        out[k / 4] = of(k) | of(k + 1) << 2 | of(k + 2) << 4 | of(k + 3) << 6;
    };
    per_place == 0 ? pack([=](Index k) { return table[cell[k]]; }) : pack(code);
    for (Index k = width / 4 * 4; k < width; ++k)
      out[k / 4] ^= (code(k) ^ kMissingCode) << 2 * (k % 4);
  });
  return wrap_calls(Calls::Form::kPacked, width, std::move(store));
}

}  // namespace gebvkit
