#include <cstdlib>
#include <stdexcept>
#include <string>

#include "kernels/kernels.hpp"

namespace gebvkit {
namespace {

const Kernels& choose_kernels() {
  const char* setting = std::getenv("GEBVKIT_ISA");
  const std::string wanted = setting == nullptr ? "" : setting;
  std::string names;
  for (const Kernels* const* set = supported_kernels(); *set != nullptr; ++set) {
    if (wanted.empty() ? set[1] == nullptr : wanted == (*set)->name) return **set;
    names += std::string(" ") + (*set)->name;
  }
  throw std::invalid_argument("GEBVKIT_ISA is \"" + wanted +
                              "\", but this processor runs only:" + names);
}

}  // namespace

const Kernels* const* supported_kernels() {
  static const Kernels* const supported[] = {
      &baseline_kernels,
#ifdef __x86_64__
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &avx2_kernels : nullptr,
      __builtin_cpu_supports("avx512bw") ? &avx512_kernels : nullptr,
#endif
      nullptr};
  return supported;
}

const Kernels& kernels() {
  static const Kernels& chosen = choose_kernels();
  return chosen;
}

template <>
const RealKernels<float>& real_kernels() {
  return kernels().float32;
}

template <>
const RealKernels<double>& real_kernels() {
  return kernels().float64;
}

}  // namespace gebvkit
