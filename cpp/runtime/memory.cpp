#include "runtime/memory.hpp"

#include <cmath>
#include <cstdint>

#ifdef _WIN32
#define NOMINMAX
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace gebvkit {
namespace {

double physical_memory() {
#ifdef _WIN32
  MEMORYSTATUSEX status{.dwLength = sizeof(MEMORYSTATUSEX)};
  GlobalMemoryStatusEx(&status);
  return static_cast<double>(status.ullTotalPhys);
#else
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
#endif
}

std::string gigabytes(double bytes) { return std::to_string(std::llround(bytes / 1e9)) + " GB"; }

}  // namespace

void require_memory(double bytes, const std::string& what) {
  static const double available = physical_memory();
  if (bytes > available) {
    throw InputError(what + " would need " + gigabytes(bytes) +
                     " of memory, and this machine has " + gigabytes(available) + ".");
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
