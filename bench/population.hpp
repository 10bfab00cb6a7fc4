// Simulated inputs for the micro-benchmarks.
#pragma once

#include <benchmark/benchmark.h>

#include "matrix/packed_calls.hpp"
#include "runtime/random.hpp"
#include "solvers/problem.hpp"

namespace gebvkit {

/// Unrelated individuals, whose calls are mostly those of the marker before. None is missing.
inline CallsPtr simulated_calls(Index rows, Index cols) {
  constexpr double kRedrawn = 0.2;
  constexpr Byte kBedCalls[4] = {0, 2, 2, 3};
  Random random;
  const Index length = divide_up(rows, 4);
  std::vector<Byte> records(length * cols);
  for (Index at = 0; at < length * cols; ++at) {
    if (at >= length && random.uniform() > kRedrawn) {
      records[at] = records[at - length];
      continue;
    }
    for (int k = 0; k < 4; ++k) records[at] |= kBedCalls[random.below(4)] << 2 * k;
  }
  return PackedCalls::from_bed(records.data(), rows, cols);
}

/// One record each, of a trait with 50 QTL and a heritability near one half.
inline Problem simulated_problem(Index rows, Index cols) {
  const CallsPtr calls = simulated_calls(rows, cols);
  Random random;
  Vector effects = Vector::Zero(cols);
  for (int k = 0; k < 50; ++k) effects[random.below(cols)] = random.normal() / 5;
  Vector values = calls->times(Vector::Ones(cols), effects);
  for (double& value : values) value += random.normal();
  const Vector ones = Vector::Ones(rows);
  return {calls, sequence(0, rows), values, ones, ones.sparseView(), SparseRows(rows, 0)};
}

}  // namespace gebvkit
