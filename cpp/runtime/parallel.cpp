#include "runtime/parallel.hpp"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#ifdef _OPENMP
#include <omp.h>
#endif
#ifndef _WIN32
#include <pthread.h>
#endif

namespace gebvkit {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kPollInterval = std::chrono::milliseconds(50);
constexpr auto kBusyWait = std::chrono::microseconds(500);

/// Unwinds a worker after another thread has failed.
struct Stopped : std::exception {};

enum class Role { kCaller, kCallerInLoop, kWorker };
thread_local Job* current_job = nullptr;
thread_local Role role = Role::kCaller;

int thread_number() {
#ifdef _OPENMP
  return omp_get_thread_num();
#else
  return 0;
#endif
}

}  // namespace

int default_threads() {
#ifdef _OPENMP
  return omp_get_max_threads();
#else
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
#endif
}

void Job::enter() { outer_ = std::exchange(current_job, this); }

void Job::leave() { current_job = outer_; }

void check_interrupt() {
  Job* job = current_job;
  if (job == nullptr) return;
  if (job->stopping_) throw Stopped();
  if (role == Role::kWorker || Clock::now() - job->last_poll_ < kPollInterval) return;
  job->poll_(job->progress_);
  job->last_poll_ = Clock::now();
}

void report_progress(Index units) {
  if (current_job != nullptr) current_job->progress_ += units;
  check_interrupt();
}

void parallel_for(Index count, const std::function<void(Index)>& body) {
  Job* job = current_job;
  if (job == nullptr || job->threads_ == 1 || count <= 1 || role != Role::kCaller) {
    for (Index item = 0; item < count; ++item) {
      check_interrupt();
      body(item);
    }
    return;
  }

  std::atomic<Index> next = 0, finished = 0;
  std::exception_ptr failure;
  std::once_flag first_failure;
#pragma omp parallel num_threads(job->threads_)
  {
    const bool calling = thread_number() == 0;
    current_job = job;
    role = calling ? Role::kCallerInLoop : Role::kWorker;
    try {
      for (Index item = next++; item < count; item = next++, ++finished) {
        check_interrupt();
        body(item);
      }
      // Only the calling thread sees Ctrl-C, so it keeps polling while the others finish.
      for (const auto idle_since = Clock::now(); calling && finished < count;) {
        check_interrupt();
        if (Clock::now() - idle_since > kBusyWait) std::this_thread::sleep_for(kBusyWait);
      }
    } catch (...) {
      std::call_once(first_failure, [&] { failure = std::current_exception(); });
      job->stopping_ = true;
    }
    role = Role::kCaller;
    if (!calling) current_job = nullptr;
  }
  job->stopping_ = false;
  if (failure) std::rethrow_exception(failure);
}

void parallel_ranges(Index size, Index grain, const std::function<void(Index, Index)>& body) {
  parallel_for(divide_up(size, grain),
               [&](Index range) { body(range * grain, std::min(size, (range + 1) * grain)); });
}

void make_fork_safe() {
#if defined(_OPENMP) && !defined(_WIN32)
  // A child inherits libgomp's record of a thread pool, but not the threads, and would wait
  // forever.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif
}

}  // namespace gebvkit
