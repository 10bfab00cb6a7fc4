#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "runtime/types.hpp"

namespace gebvkit {

using WordNumber = std::uint32_t;
using Cells = Eigen::Matrix<WordNumber, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Numbers the distinct texts of cells, in no particular order. Threads may share it.
class Vocabulary {
 public:
  WordNumber number_of(std::string_view text);
  const std::deque<std::string>& words() const { return words_; }

 private:
  std::mutex mutex_;
  std::deque<std::string> words_;
  std::unordered_map<std::string_view, WordNumber> numbers_;
};

/// Every line holds `leading` fields of free text, and then `width` cells of `fields_per_cell`
/// fields.
struct Layout {
  char separator;  ///< a space stands for any run of spaces and tabs
  Index leading, width, fields_per_cell;
};

/// The lines that are not blank. Fields and words lose the blanks and quotes around them.
struct Lines {
  Indices numbers;
  std::vector<std::string> leading;  ///< line after line
  Cells cells;
  Index next_number;
};

/// Splits whole lines, the first of which has the given number. Throws for the first that has too
/// few fields, or more that are not empty.
Lines split_lines(std::string_view text, Index first_number, const Layout& layout,
                  Vocabulary& vocabulary);

}  // namespace gebvkit
