// Large allocations: refused clearly when they cannot fit, and backed by huge pages when they can.
#pragma once

#include <string>

#include "runtime/types.hpp"

namespace gebvkit {

/// The limit that a container or a scheduler has set; infinite if there is none.
void set_job_memory(double bytes);

/// A clause that names the limit which leaves the least room, and its size.
std::string describe_memory_limit();

/// Throws unless `bytes` fit beside what the process already holds, under the machine's memory, the
/// job's and ulimit's. `what` starts the message.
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
