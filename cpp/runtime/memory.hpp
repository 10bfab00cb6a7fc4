// Large allocations: refused clearly when they cannot fit, and backed by huge pages when they can.
#pragma once

#include <string>

#include "runtime/types.hpp"

namespace gebvkit {

/// Throws unless `bytes` fit in this machine's memory. `what` starts the message.
void require_memory(double bytes, const std::string& what);

void prefer_huge_pages(void* data, Index bytes);

/// An uninitialised matrix.
template <class Scalar = double>
MatrixOf<Scalar> allocate(Index rows, Index cols, const char* what) {
  require_memory(static_cast<double>(rows) * cols * sizeof(Scalar), what);
  MatrixOf<Scalar> matrix(rows, cols);
  prefer_huge_pages(matrix.data(), matrix.size() * sizeof(Scalar));
  return matrix;
}

}  // namespace gebvkit
