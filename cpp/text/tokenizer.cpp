#include "text/tokenizer.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/parallel.hpp"

namespace gebvkit {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string_view bare(std::string_view field) {
  const auto first = field.find_first_not_of(" \t\"");
  return first == std::string_view::npos
             ? ""
             : field.substr(first, field.find_last_not_of(" \t\"") + 1 - first);
}

/// A position within one line.
class Fields {
 public:
  Fields(std::string_view line, char separator)
      : at_(line.data()), end_(line.data() + line.size()), separator_(separator) {}

  bool exhausted() {
    if (separator_ != ' ') return past_end_;
    while (at_ < end_ && is_blank(*at_)) ++at_;
    return at_ == end_;
  }

  /// The next field, which may hold separators inside double quotes. Not if exhausted().
  std::string_view next() {
    const char* start = at_;
    if (at_ < end_ && *at_ == '"') at_ = std::find(at_ + 1, end_, '"');
    while (at_ < end_ && !(separator_ == ' ' ? is_blank(*at_) : *at_ == separator_)) ++at_;
    const std::string_view field(start, at_);
    past_end_ = at_ == end_;
    at_ += past_end_ ? 0 : 1;
    return field;
  }

  std::string_view rest() const { return {at_, end_}; }
  void skip(Index bytes) { at_ += bytes; }

  bool rest_is_empty() const {
    return std::all_of(at_, end_, [&](char c) { return c == separator_ || is_blank(c); });
  }

 private:
  const char *at_, *end_;
  char separator_;
  bool past_end_ = false;
};

/// Reads the cells of lines. Nearly every cell is short, as long as the one before, and seen
/// before. So its bytes and the separator after them are looked up as one integer, without a scan.
class CellReader {
 public:
  CellReader(const Layout& layout, Vocabulary& vocabulary)
      : layout_(layout), vocabulary_(vocabulary) {}

  /// False if the line ends too soon.
  bool read(Fields& fields, WordNumber* cells) {
    for (Index k = 0; k < layout_.width; ++k) {
      k += read_known(fields, cells + k, layout_.width - k);
      if (k < layout_.width && !read_one(fields, cells[k])) return false;
    }
    return true;
  }

 private:
  using Key = std::uint64_t;
  static constexpr int kSlotBits = 12;
  struct Slot {
    Key key = ~Key{0};
    WordNumber number = 0;
  };

  Slot& slot_of(Key key) { return slots_[key * 0x9e3779b97f4a7c15U >> (64 - kSlotBits)]; }

  static Key key_at(std::string_view text, Index at, Index length) {
    Key key = 0;
    std::memcpy(&key, &text[at], sizeof key);
    return key & ((Key{1} << 8 * length) - 1);
  }

  Index read_known(Fields& fields, WordNumber* cells, Index most) {
    const std::string_view rest = fields.rest();
    const Index length = length_;
    most = std::min(most, (std::ssize(rest) - Index{sizeof(Key)}) / length);
    Index count = 0;
    for (; count < most; ++count) {
      const Key key = key_at(rest, count * length, length);
      const Slot& slot = slot_of(key);
      if (slot.key != key) break;
      cells[count] = slot.number;
    }
    fields.skip(count * length);
    return count;
  }

  bool read_one(Fields& fields, WordNumber& cell) {
    const std::string_view rest = fields.rest();
    Index size = 0;
    for (Index k = 0; k < layout_.fields_per_cell; ++k) {
      if (fields.exhausted()) return false;
      const std::string_view field = fields.next();
      size = field.data() + field.size() - rest.data();
    }
    const std::string_view word = rest.substr(0, size);
    if (word.size() + 1 >= sizeof(Key) || rest.size() < sizeof(Key)) {
      cell = vocabulary_.number_of(bare(word));
      return true;
    }
    length_ = std::ssize(word) + 1;
    const Key key = key_at(rest, 0, length_);
    Slot& slot = slot_of(key);
    if (slot.key != key) slot = {key, vocabulary_.number_of(bare(word))};
    cell = slot.number;
    return true;
  }

  const Layout& layout_;
  Vocabulary& vocabulary_;
  std::vector<Slot> slots_{std::size_t{1} << kSlotBits};
  Index length_ = 1;
};

[[noreturn]] void refuse(std::string_view line, Index number, const Layout& layout) {
  Index count = 0;
  for (Fields fields(line, layout.separator); !fields.exhausted(); fields.next()) ++count;
  throw InputError("line " + std::to_string(number) + " has " + std::to_string(count) +
                   " fields, and needs " +
                   std::to_string(layout.leading + layout.width * layout.fields_per_cell) +
                   ". The file may have been cut or edited.");
}

}  // namespace

WordNumber Vocabulary::number_of(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  const auto found = numbers_.find(text);
  if (found != numbers_.end()) return found->second;
  const auto number = static_cast<WordNumber>(words_.size());
  numbers_.emplace(words_.emplace_back(text), number);
  return number;
}

Lines split_lines(std::string_view text, Index first_number, const Layout& layout,
                  Vocabulary& vocabulary) {
  Lines lines{{}, {}, {}, first_number};
  std::vector<std::string_view> texts;
  for (; !text.empty(); ++lines.next_number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    while (line.ends_with('\r')) line.remove_suffix(1);
    if (Fields(line, layout.separator).rest_is_empty()) continue;
    texts.push_back(line);
    lines.numbers.push_back(lines.next_number);
    if (std::ssize(line) + 1 < layout.width)
      break;  // too short, so no memory is set aside for more
  }

  const Index count = std::ssize(texts);
  lines.leading.resize(count * layout.leading);
  lines.cells.resize(count, layout.width);
  std::vector<char> whole(count, 1);
  constexpr Index kCellsPerRange = 1 << 16;
  parallel_ranges(count, 1 + kCellsPerRange / (layout.leading + layout.width),
                  [&](Index begin, Index end) {
                    CellReader reader(layout, vocabulary);
                    for (Index i = begin; i < end; ++i) {
                      Fields fields(texts[i], layout.separator);
                      for (Index k = 0; k < layout.leading && !fields.exhausted(); ++k) {
                        lines.leading[i * layout.leading + k] = bare(fields.next());
                      }
                      whole[i] = static_cast<char>(reader.read(fields, lines.cells.row(i).data()) &&
                                                   fields.rest_is_empty());
                    }
                  });
  const Index damaged = std::ranges::find(whole, 0) - whole.begin();
  if (damaged < count) refuse(texts[damaged], lines.numbers[damaged], layout);
  return lines;
}

}  // namespace gebvkit
