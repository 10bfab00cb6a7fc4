// Threads, interruption and progress.
//
// Work is always cut into the same pieces, whatever the number of threads, and pieces are combined
// in order. That is why results do not depend on the number of threads.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "runtime/types.hpp"

namespace gebvkit {

/// How the core runs on one calling thread, between enter() and leave().
class Job {
 public:
  /// `poll` gets the units of progress made so far, on the calling thread only, and throws to stop.
  Job(int threads, std::function<void(Index)> poll) : threads_(threads), poll_(std::move(poll)) {}

  void enter();
  void leave();

 private:
  friend void check_interrupt();
  friend void report_progress(Index units);
  friend void parallel_for(Index count, const std::function<void(Index)>& body);

  int threads_;
  std::function<void(Index)> poll_;
  std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
  std::atomic<Index> progress_ = 0;
  std::atomic<bool> stopping_ = false;
  Job* outer_ = nullptr;
};

/// The processors that this process may use, or OMP_NUM_THREADS.
int default_threads();

/// Throws if the job is to stop. Iterative solvers call it at every step.
void check_interrupt();

void report_progress(Index units);

/// Calls body(0), ..., body(count - 1) on the job's threads, and rethrows the first exception.
/// Inside another parallel_for it is a plain loop.
void parallel_for(Index count, const std::function<void(Index)>& body);

/// Calls body(begin, end) in parallel on consecutive ranges of `grain` items.
void parallel_ranges(Index size, Index grain, const std::function<void(Index, Index)>& body);

/// How many items of `cost` elementary operations each make a range worth a thread's while.
constexpr Index grain_for(Index cost) {
  constexpr Index kOperationsPerRange = Index{1} << 19;
  return round_up(1 + kOperationsPerRange / (cost + 1), 16);
}

/// Calls body(item) in parallel for items that each take about `cost` operations.
template <class Body>
void parallel_items(Index size, Index cost, Body&& body) {
  parallel_ranges(size, grain_for(cost), [&](Index begin, Index end) {
    for (Index item = begin; item < end; ++item) body(item);
  });
}

/// Lets a child process use threads after a fork. Called once.
void make_fork_safe();

}  // namespace gebvkit
