// The records of a VCF file, from text to calls. The header is the caller's business.
#pragma once

#include <limits>
#include <string>
#include <string_view>

#include "matrix/calls.hpp"

namespace gebvkit {

struct VcfLayout {
  Index samples;
  bool dosages;          ///< DS is read, not GT
  bool doubles_haploid;  ///< a call of one allele counts twice
  Index header_lines;
  bool numbers_records;  ///< messages count records, for text that the user never sees
};

/// What can be judged only once the whole file is known.
struct VcfTally {
  Index records_with_field = 0, partly_missing = 0;
  /// Alleles in a call, among those that are not missing.
  Index most_alleles = 0, fewest_alleles = std::numeric_limits<Index>::max();
  Index most_missing_alleles = 0;
  /// Of DS as written.
  double largest_dosage = 0, largest_haploid_dosage = 0;
  Index line_of_largest = 0;

  void add(const VcfTally& later);
};

/// A call is the number of alleles other than REF. It is missing if any of its alleles is, or if
/// its record lacks the field.
class VcfReader {
 public:
  explicit VcfReader(const VcfLayout& layout) : layout_(layout) {}

  /// The calls in the file's next lines, each of which ends in a line feed. Throws for the first
  /// faulty one.
  CallsPtr read(std::string_view text);

  /// How messages name a line.
  std::string place(Index line) const;

  Index lines() const { return lines_; }
  const VcfTally& tally() const { return tally_; }
  const Indices& positions() const { return positions_; }
  /// CHROM, ID, REF and ALT of every record so far, each followed by a tab.
  const std::string& labels() const { return labels_; }

 private:
  VcfLayout layout_;
  Index lines_ = 0;
  VcfTally tally_;
  Indices positions_;
  std::string labels_;
};

}  // namespace gebvkit
