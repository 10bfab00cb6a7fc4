#pragma once

#include <memory>

#include "runtime/memory.hpp"

namespace gebvkit {

/// Columns of equal length in shared blocks of memory, so that choosing or joining columns copies
/// none of them.
class ColumnStore {
 public:
  /// Uninitialised columns, for the creator to fill before anyone else sees them.
  ColumnStore(Index bytes_per_column, Index count) : bytes_(bytes_per_column) {
    auto block = std::make_shared<Block>(allocate<Byte>(bytes_, count, "The genotypes"));
    columns_.reserve(count);
    for (Index j = 0; j < count; ++j) columns_.push_back(block->data() + j * bytes_);
    blocks_.push_back(std::move(block));
  }

  Index size() const { return std::ssize(columns_); }
  Index bytes_per_column() const { return bytes_; }
  Byte* operator[](Index j) { return columns_[j]; }
  const Byte* operator[](Index j) const { return columns_[j]; }
  const Byte* const* data() const { return columns_.data(); }

  ColumnStore select(IndexSpan columns) const {
    ColumnStore chosen(bytes_, 0);
    chosen.blocks_ = blocks_;
    for (const Index j : columns) chosen.columns_.push_back(columns_.at(j));
    return chosen;
  }

  void append(const ColumnStore& other) {
    blocks_.insert(blocks_.end(), other.blocks_.begin(), other.blocks_.end());
    columns_.insert(columns_.end(), other.columns_.begin(), other.columns_.end());
  }

 private:
  using Block = MatrixOf<Byte>;
  Index bytes_;
  std::vector<Byte*> columns_;
  std::vector<std::shared_ptr<Block>> blocks_;
};

}  // namespace gebvkit
