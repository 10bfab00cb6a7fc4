// A libFuzzer target for the code that meets files' bytes: the tokenizers and the .bed loader.
// docs/architecture.md gives the command.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "matrix/packed_calls.hpp"
#include "text/cells.hpp"
#include "text/vcf.hpp"

namespace {

using namespace gebvkit;

void require(bool condition) {
  if (!condition) std::abort();
}

Matrix decoded(const Calls& calls) {
  Matrix values(calls.rows(), calls.cols());
  for (Index j = 0; j < calls.cols(); ++j) calls.decode(j, values.col(j).data());
  return values.array().isNaN().select(-1, values);
}

void load_bed(std::string_view bytes, Index rows) {
  const Index cols = std::ssize(bytes) / divide_up(rows, 4);
  const CallsPtr calls =
      PackedCalls::from_bed(reinterpret_cast<const Byte*>(bytes.data()), rows, cols);
  const Matrix values = decoded(*calls);
  require(decoded(*calls->transposed()) == values.transpose());
  require(calls->centre(Vector::Ones(rows)).observed.sum() == (values.array() >= 0).count());
}

void split_text(std::string_view text, const Layout& layout, float largest) {
  Vocabulary vocabulary;
  const Lines lines = split_lines(text, 1, layout, vocabulary);
  const Index words = std::ssize(vocabulary.words());
  require(std::ssize(lines.leading) == lines.cells.rows() * layout.leading);
  std::vector<WordNumber> kind_of(words);
  std::iota(kind_of.begin(), kind_of.end(), 0);
  const auto [by_line, by_place] = count_kinds(lines.cells, kind_of, words);
  for (const bool marker_per_line : {false, true}) {
    const auto& counts = marker_per_line ? by_line : by_place;
    require(counts.sum() == lines.cells.size());
    calls_from_cells(lines.cells, counts.cast<float>().cwiseMin(largest), marker_per_line);
  }
}

/// Nothing if the text is refused.
std::optional<Matrix> read_vcf(const std::string& text, const VcfLayout& layout) {
  const std::vector<char> exact(text.begin(), text.end());  // so that a read past its end is seen
  VcfReader reader(layout);
  try {
    const CallsPtr calls = reader.read({exact.data(), exact.size()});
    require(std::ssize(reader.positions()) == calls->cols());
    require(std::ranges::count(reader.labels(), '\t') == 4 * calls->cols());
    return decoded(*calls);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void check_vcf(const std::string& text, const VcfLayout& layout) {
  read_vcf(text + "\n", layout);
  // Random bytes seldom make nine valid columns, so the text is also tried as one line's samples.
  if (text.find('\n') != std::string::npos) return;
  const std::string site = "1\t5\tm\tA\tC,G\t.\t.\t.\t";
  for (const char* keys : {"GT:DS\t", "DS:DP:GT\t", "DS\t"})
    read_vcf(site + keys + text + "\n", layout);
  // A further entry keeps a line off the fast path, and must change nothing else.
  const auto plain = read_vcf(site + "GT\t" + text + "\n", layout);
  if (plain && text.find_last_of(" \t\r") != text.size() - 1)
    require(plain == read_vcf(site + "GT\t" + text + ":7\n", layout));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 3) return 0;
  const std::string_view rest(reinterpret_cast<const char*>(data) + 3, size - 3);
  load_bed(rest, 1 + data[0]);
  check_vcf(std::string(rest), {1 + data[0] % 40, data[1] % 2 == 1, data[2] % 2 == 1, 0, false});
  try {
    split_text(rest, {" ,\t;"[data[1] % 4], data[1] / 4 % 4, 1 + data[2] % 8, 1 + data[1] / 16 % 2},
               2 + data[1] / 128);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
