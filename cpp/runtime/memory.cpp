#include "runtime/memory.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <limits>
#include <vector>

#ifdef _WIN32
#define NOMINMAX
#include <windows.h>
#else
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace gebvkit {
namespace {

/// Asking the system takes longer than so small an allocation does.
constexpr double kSmallestChecked = 1 << 20;

std::atomic<double> job_memory = std::numeric_limits<double>::infinity();

struct Limit {
  const char* name;
  double bytes;
  double used;

  [[nodiscard]] double room() const { return bytes - used; }
};

/// What the process holds, as each kind of limit counts it. Only Linux tells.
struct Usage {
  double addresses = 0, data = 0, resident = 0;
};

Usage usage() {
#ifdef __linux__
  double size = 0, resident = 0, of_files = 0, unused = 0, data = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> of_files >> unused >> unused >> data;
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  return {.addresses = size * page, .data = data * page, .resident = (resident - of_files) * page};
#else
  return {};
#endif
}

double physical_memory() {
#ifdef _WIN32
  MEMORYSTATUSEX status{.dwLength = sizeof(MEMORYSTATUSEX)};
  GlobalMemoryStatusEx(&status);
  return static_cast<double>(status.ullTotalPhys);
#else
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
#endif
}

Limit tightest_limit() {
  const Usage used = usage();
  std::vector<Limit> limits = {{"this machine has", physical_memory(), used.resident},
                               {"this job or container is limited to", job_memory, used.resident}};
#ifndef _WIN32
  const auto add = [&](auto resource, const char* name, double held) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      limits.push_back({name, static_cast<double>(limit.rlim_cur), held});
  };
  add(RLIMIT_AS, "ulimit -v allows", used.addresses);
  add(RLIMIT_DATA, "ulimit -d allows", used.data);
#endif
  return std::ranges::min(limits, {}, &Limit::room);
}

/// To three digits.
std::string amount(double bytes) {
  constexpr std::array kUnits = {"bytes", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  while (bytes >= 999.5 && unit + 1 < kUnits.size()) {
    bytes /= 1000;
    ++unit;
  }
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.3g ", bytes);
  return std::string(digits.data()) + kUnits.at(unit);
}

std::string describe(const Limit& limit) { return limit.name + (" " + amount(limit.bytes)); }

}  // namespace

void set_job_memory(double bytes) { job_memory = bytes; }

std::string describe_memory_limit() { return describe(tightest_limit()); }

void require_memory(double bytes, const std::string& what) {
  if (bytes < kSmallestChecked) return;
  const Limit limit = tightest_limit();
  if (bytes > limit.room()) {
    throw InputError(what + " would need " + amount(bytes) + " of memory, and " + describe(limit) +
                     ". With what is in use, the run needs at least " + amount(bytes + limit.used) +
                     ".");
  }
}

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] Index bytes) {
#ifdef MADV_HUGEPAGE
  constexpr Index kHugePage = Index{1} << 21;
  const Index skipped = -reinterpret_cast<std::uintptr_t>(data) % kHugePage;
  if (bytes >= skipped + kHugePage) {
    madvise(static_cast<char*>(data) + skipped, (bytes - skipped) / kHugePage * kHugePage,
            MADV_HUGEPAGE);
  }
#endif
}

}  // namespace gebvkit
