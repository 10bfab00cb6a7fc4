#include "text/vcf.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "matrix/forms.hpp"
#include "matrix/packed_calls.hpp"
#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

enum Column { kChrom, kPos, kId, kRef, kAlt, kFormat = 8, kFirstSample };
constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();
constexpr Index kAbsent = -1;

/// In memory a blank or a line feed follows the text, so a scan for digits needs no other bound.
struct Line {
  std::string_view text;
  Index number;
};

/// What is wrong with a line, in words that follow its number.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool joins_alleles(char c) { return c == '/' || c == '|'; }

/// What precedes the next `separator`, which is taken off `text` with it.
std::string_view take(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), first.size() + 1));
  return first;
}

Index place_in_format(std::string_view format, std::string_view key) {
  for (Index k = 0; !format.empty(); ++k) {
    if (take(format, ':') == key) return k;
  }
  return kAbsent;
}

/// Short and in ASCII, whatever bytes the file holds.
std::string shown(std::string_view text) {
  constexpr std::size_t kMostShown = 40;
  std::string copy(text.substr(0, kMostShown));
  std::ranges::replace_if(copy, [](char c) { return c < ' ' || c > '~'; }, '?');
  return '"' + copy + '"';
}

/// Reads past a decimal number, or returns NaN. strtod would follow the locale, and is far slower.
inline double read_number(const char*& at) {
  const auto read_sign = [&] { return *at == '-' || *at == '+' ? (*at++ == '-' ? -1 : 1) : 1; };
  const int sign = read_sign();
  const char* start = at;
  double digits = 0, scale = 1;
  for (; is_digit(*at); ++at) digits = 10 * digits + (*at - '0');
  if (*at == '.') {
    for (++at; is_digit(*at); ++at, scale *= 10) digits = 10 * digits + (*at - '0');
  }
  if (at - start == (*start == '.' ? 1 : 0)) return kMissing;
  if (*at != 'e' && *at != 'E') return sign * digits / scale;
  ++at;
  const int exponent_sign = read_sign();
  if (!is_digit(*at)) return kMissing;
  double exponent = 0;
  for (; is_digit(*at); ++at) exponent = 10 * exponent + (*at - '0');
  return sign * digits * std::pow(10.0, exponent_sign * exponent) / scale;
}

/// Four characters as they lie in memory.
constexpr std::uint32_t word(const char (&text)[5]) {
  return std::bit_cast<std::uint32_t>(std::array{text[0], text[1], text[2], text[3]});
}

/// Writes the codes of calls such as "0/1\t", and says whether all were that plain. It has
/// no branch, so that the compiler vectorises it for any processor.
bool code_plain_diploids(std::string_view text, Byte* __restrict codes) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint32_t kAlleleBits = word("0/0\t") ^ word("1/1\t");
  std::uint32_t plain = 1;
  for (Index i = 0; i < std::ssize(text) / 4; ++i) {
    std::uint32_t call = 0;
    std::memcpy(&call, &text[4 * i], sizeof call);
    const std::uint32_t frame = call & ~kAlleleBits;
    const std::uint32_t missing = std::uint32_t{call == word("./.\t")} | (call == word(".|.\t"));
    plain &= missing | (frame == word("0/0\t")) | (frame == word("0|0\t"));
    codes[i] = ((call & 1) + (call >> 16 & 1)) | (-missing & kMissingCode);
  }
  return plain != 0;
}

/// One GT entry.
struct Genotype {
  Index alleles = 0, missing = 0, copies = 0, highest = 0;
};

/// Reads past a GT entry. It has no alleles if it is malformed.
inline Genotype read_genotype(const char*& at) {
  constexpr Index kBeyondAnyAllele = Index{1} << 40;
  Genotype call;
  if (joins_alleles(*at)) ++at;  // from VCF 4.4 on, the first allele may have a phase too
  for (;; ++at) {
    if (is_digit(*at)) {
      Index allele = *at - '0';
      while (is_digit(*++at)) allele = std::min(kBeyondAnyAllele, 10 * allele + (*at - '0'));
      call.copies += allele > 0 ? 1 : 0;
      call.highest = std::max(call.highest, allele);
    } else if (*at == '.') {
      ++call.missing;
      ++at;
    } else {
      return {};
    }
    ++call.alleles;
    if (!joins_alleles(*at)) return call;
  }
}

/// One line, split as far as its first sample.
class Record {
 public:
  Record(const Line& line, const VcfLayout& layout) : line_(line), layout_(layout) {
    if (line.text.find('\0') != std::string_view::npos)
      throw Fault("holds a zero byte. The file is damaged.");
    if (line.text.starts_with("#CHROM"))
      throw Fault("starts a second header. Join VCF files with bcftools concat or merge.");
    samples_ = line.text;
    for (std::string_view& column : columns_) column = take(samples_, '\t');
    end_ = line.text.data() + line.text.size();
    if (samples_.empty()) check_field_count();
    gt_ = place_in_format(columns_[kFormat], "GT");
    ds_ = place_in_format(columns_[kFormat], "DS");
    // An ALT of "." counts as one allele: PLINK writes it for an allele whose name is unknown.
    alts_ = 1 + std::ranges::count(columns_[kAlt], ',');
  }

  std::string_view column(Column which) const { return columns_[which]; }
  bool has_field() const { return (layout_.dosages ? ds_ : gt_) != kAbsent; }

  Index position() const {
    constexpr double kMostExact = 0x1p53;
    const std::string_view text = columns_[kPos];
    if (text == ".") return 0;
    const char* at = text.data();
    const double value = read_number(at);  // R writes 100000 as 1e+05
    if (at == text.data() + text.size() && value >= 0 && value < kMostExact &&
        value == std::floor(value)) {
      return static_cast<Index>(value);
    }
    check_field_count();
    throw Fault("has the position " + shown(text) + ". POS is a whole number from 0 up.");
  }

  /// The common record: only GT, diploid, with the alleles 0 and 1. False for any other.
  bool read_plain(Byte* codes, VcfTally& tally) const {
    const Index last = layout_.samples - 1;
    if (layout_.dosages || gt_ != 0 || std::ssize(samples_) != 4 * last + 3) return false;
    const char ending[] = {end_[-3], end_[-2], end_[-1], '\t'};
    if (!code_plain_diploids({ending, sizeof ending}, codes + last) ||
        !code_plain_diploids(samples_, codes)) {
      return false;
    }
    if (std::any_of(codes, codes + last + 1, [](Byte code) { return code != kMissingCode; }))
      tally.add({.most_alleles = 2, .fewest_alleles = 2});
    return true;
  }

  void read(float* values, VcfTally& tally) const {
    VcfTally own{.line_of_largest = line_.number};
    layout_.dosages ? read_dosages(values, own) : read_genotypes(values, own);
    tally.add(own);
  }

 private:
  void read_genotypes(float* values, VcfTally& tally) const {
    const Index haploid_copies = layout_.doubles_haploid ? 2 : 1;
    for_samples([&](Index i, const char*& at) {
      values[i] = kMissing;
      if (gt_ == kAbsent || !skip_entries(at, gt_)) return;
      const Genotype call = genotype(i, at, tally);
      if (call.missing == 0) {
        values[i] = call.copies * (call.alleles == 1 ? haploid_copies : 1);
      } else if (call.missing < call.alleles) {
        ++tally.partly_missing;
      }
    });
  }

  /// GT, where there is one, tells whether a dosage is that of a haploid call.
  void read_dosages(float* values, VcfTally& tally) const {
    Indices haploid, unknown;
    for_samples([&](Index i, const char*& at) {
      const char* start = at;
      if (gt_ != kAbsent && skip_entries(at, gt_)) {
        const Genotype call = genotype(i, at, tally);
        if (call.alleles == 1) (call.missing == 0 ? haploid : unknown).push_back(i);
      }
      const bool onward = gt_ != kAbsent && gt_ < ds_;
      if (!onward) at = start;
      const bool present = ds_ != kAbsent && skip_entries(at, onward ? ds_ - gt_ : ds_);
      values[i] = present ? dosage(i, at) : kMissing;
      tally.largest_dosage = std::max<double>(tally.largest_dosage, values[i]);
    });
    // A lone "." is written for a missing call of any ploidy, so the other calls decide.
    if (tally.most_alleles == 1) haploid.insert(haploid.end(), unknown.begin(), unknown.end());
    for (const Index i : haploid) {
      tally.largest_haploid_dosage = std::max<double>(tally.largest_haploid_dosage, values[i]);
      if (layout_.doubles_haploid) values[i] *= 2;
    }
  }

  /// Calls read(i, at) at the start of each sample. It may move `at` within the sample.
  void for_samples(auto&& read) const {
    const char* at = samples_.data();
    for (Index i = 0;; ++i, ++at) {
      read(i, at);
      if (*at != '\t') {
        const void* tab = std::memchr(at, '\t', end_ - at);
        at = tab == nullptr ? end_ : static_cast<const char*>(tab);
      }
      if ((at == end_) != (i == layout_.samples - 1)) check_field_count();
      if (at == end_) return;
    }
  }

  bool ends_entry(const char* at) const { return *at == '\t' || *at == ':' || at == end_; }

  /// False if the sample ends first, as it may.
  bool skip_entries(const char*& at, Index count) const {
    for (; count > 0; --count, ++at) {
      while (!ends_entry(at)) ++at;
      if (*at != ':') return false;
    }
    return true;
  }

  [[gnu::always_inline]] Genotype genotype(Index sample, const char*& at, VcfTally& tally) const {
    const char* start = at;
    const Genotype call = read_genotype(at);
    if (call.alleles == 0 || !ends_entry(at))
      refuse(sample, start, "GT", "A call is written like 0/1, and a missing one as ./. or a dot.");
    if (call.highest > alts_) refuse(sample, start, "GT", "It names an allele that ALT lacks.");
    if (call.missing == 0) {
      tally.most_alleles = std::max(tally.most_alleles, call.alleles);
      tally.fewest_alleles = std::min(tally.fewest_alleles, call.alleles);
    } else {
      tally.most_missing_alleles = std::max(tally.most_missing_alleles, call.alleles);
    }
    return call;
  }

  /// The sum over the ALT alleles. A negative number is a code for a missing one.
  float dosage(Index sample, const char*& at) const {
    const char* start = at;
    const auto ends_value = [&] { return ends_entry(at) || *at == ','; };
    double sum = 0;
    for (Index count = 1;; ++count, ++at) {
      const char* first = at;
      const double value = read_number(at);
      if (!(value <= std::numeric_limits<float>::max() && ends_value())) {
        while (!ends_value()) ++at;
        const std::string_view text(first, at);
        if (text != "." && text != "NA" && text != "nan" && text != "NaN")
          refuse(sample, start, "DS", "A dosage is a number, and a missing one is a dot.");
      }
      if (count > alts_) refuse(sample, start, "DS", "It has more values than ALT has alleles.");
      sum += value >= 0 ? value : kMissing;
      if (*at != ',') return static_cast<float>(sum);
    }
  }

  /// A lost or added tab garbles what follows it, so this comes before any other complaint.
  void check_field_count() const {
    const Index count = 1 + std::ranges::count(line_.text, '\t');
    if (count == kFirstSample + layout_.samples) return;
    throw Fault("has " + std::to_string(count) + " tab-separated fields, and the #CHROM line " +
                "has " + std::to_string(kFirstSample + layout_.samples) +
                ". The file may have been cut or edited.");
  }

  [[noreturn]] void refuse(Index sample, const char* start, const char* key,
                           const char* reason) const {
    check_field_count();
    const char* at = start;
    while (!ends_entry(at)) ++at;
    throw Fault(std::string("has the ") + key + " " + shown({start, at}) + " in column " +
                std::to_string(kFirstSample + sample + 1) + ". " + reason);
  }

  const Line& line_;
  const VcfLayout& layout_;
  std::array<std::string_view, kFirstSample> columns_;
  std::string_view samples_;
  const char* end_;
  Index gt_, ds_, alts_;
};

/// False unless every value is 0, 1, 2 or missing.
bool code_values(const float* __restrict values, Index count, Byte* __restrict codes) {
  int whole = 1;
  for (Index i = 0; i < count; ++i) {
    const int one = values[i] == 1, two = values[i] == 2, missing = std::isnan(values[i]);
    whole &= (values[i] == 0) | one | two | missing;
    codes[i] = one | two << 1 | (-missing & kMissingCode);
  }
  return whole != 0;
}

void pack_codes(const Byte* __restrict codes, Index bytes, Byte* __restrict column) {
  for (Index k = 0; k < bytes; ++k) {
    std::uint32_t four = 0;
    std::memcpy(&four, codes + 4 * k, sizeof four);
    column[k] = four | four >> 6 | four >> 12 | four >> 18;
  }
}

/// What one thread makes of consecutive lines.
struct Piece {
  CallsPtr calls;
  VcfTally tally;
  Indices positions;
  std::string labels, fault;

  /// Calls store(j, record) for each line, until it returns false.
  bool read_each(std::span<const Line> lines, const VcfLayout& layout, auto&& store) {
    *this = {};
    for (Index j = 0; j < std::ssize(lines); ++j) {
      const Record record(lines[j], layout);
      const Index position = record.position();
      if (!store(j, record)) return false;
      tally.records_with_field += record.has_field() ? 1 : 0;
      positions.push_back(position);
      for (const Column which : {kChrom, kId, kRef, kAlt})
        labels.append(record.column(which)).push_back('\t');
    }
    return true;
  }

  /// False at the first value that two bits cannot hold.
  bool read_packed(std::span<const Line> lines, const VcfLayout& layout) {
    ColumnStore store = PackedCalls::new_store(layout.samples, std::ssize(lines));
    std::vector<Byte> codes(4 * store.bytes_per_column(), kMissingCode);
    std::vector<float> values(layout.samples);
    const bool packed = read_each(lines, layout, [&](Index j, const Record& record) {
      if (!record.read_plain(codes.data(), tally)) {
        record.read(values.data(), tally);
        if (!code_values(values.data(), layout.samples, codes.data())) return false;
      }
      pack_codes(codes.data(), store.bytes_per_column(), store[j]);
      return true;
    });
    if (packed) calls = wrap_calls(Calls::Form::kPacked, layout.samples, std::move(store));
    return packed;
  }

  void read_dense(std::span<const Line> lines, const VcfLayout& layout) {
    const Index length = round_up(layout.samples, kRowBlock);
    ColumnStore store(length * sizeof(float), std::ssize(lines));
    read_each(lines, layout, [&](Index j, const Record& record) {
      auto* values = reinterpret_cast<float*>(store[j]);
      record.read(values, tally);
      std::fill(values + layout.samples, values + length, kMissing);
      return true;
    });
    calls = wrap_calls(Calls::Form::kFloat32, layout.samples, std::move(store));
  }
};

}  // namespace

void VcfTally::add(const VcfTally& later) {
  records_with_field += later.records_with_field;
  partly_missing += later.partly_missing;
  most_alleles = std::max(most_alleles, later.most_alleles);
  fewest_alleles = std::min(fewest_alleles, later.fewest_alleles);
  most_missing_alleles = std::max(most_missing_alleles, later.most_missing_alleles);
  largest_haploid_dosage = std::max(largest_haploid_dosage, later.largest_haploid_dosage);
  if (later.largest_dosage > largest_dosage) {
    largest_dosage = later.largest_dosage;
    line_of_largest = later.line_of_largest;
  }
}

std::string VcfReader::place(Index line) const {
  return layout_.numbers_records ? "record " + std::to_string(line - layout_.header_lines)
                                 : "line " + std::to_string(line);
}

CallsPtr VcfReader::read(std::string_view text) {
  if (layout_.samples < 1 || !text.ends_with('\n'))
    throw std::invalid_argument("VCF records need a sample, and a line feed at their end.");
  constexpr Index kBytesPerPiece = Index{1} << 18;
  const Index bytes = std::ssize(text);
  std::vector<Line> lines;
  while (!text.empty()) {
    std::string_view line = take(text, '\n');
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    if (++lines_ <= layout_.header_lines || line.empty() || line.starts_with("##")) continue;
    lines.push_back({line, lines_});
    if (std::ssize(line) < layout_.samples) break;  // too short, so no memory is set aside for more
  }

  const Index count = std::ssize(lines), grain = 1 + count * kBytesPerPiece / bytes;
  std::vector<Piece> pieces(divide_up(count, grain));
  parallel_ranges(count, grain, [&](Index begin, Index end) {
    const auto own = std::span(lines).subspan(begin, end - begin);
    Piece& piece = pieces[begin / grain];
    try {
      if (!piece.read_packed(own, layout_)) piece.read_dense(own, layout_);
    } catch (const Fault& fault) {  // kept, so that the first in the file is the one reported
      piece.fault = place(own[piece.positions.size()].number) + " " + fault.what();
    }
  });

  std::vector<CallsPtr> parts;
  for (const Piece& piece : pieces) {
    if (!piece.fault.empty()) throw InputError(piece.fault);
    parts.push_back(piece.calls);
    tally_.add(piece.tally);
    positions_.insert(positions_.end(), piece.positions.begin(), piece.positions.end());
    labels_ += piece.labels;
  }
  if (!parts.empty()) return join_columns(parts);
  return wrap_calls(Calls::Form::kPacked, layout_.samples,
                    PackedCalls::new_store(layout_.samples, 0));
}

}  // namespace gebvkit
