#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/kernels.hpp"

namespace gebvkit {
namespace {

const Kernels& choose_kernels() {
  std::vector<const Kernels*> supported{&baseline_kernels};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    supported.push_back(&avx2_kernels);
  }
#endif
  const char* wanted = std::getenv("GEBVKIT_ISA");
  if (wanted == nullptr || *wanted == '\0') return *supported.back();
  std::string names;
  for (const Kernels* candidate : supported) {
    if (std::string(wanted) == candidate->name) return *candidate;
    names += std::string(" ") + candidate->name;
  }
  throw std::invalid_argument("GEBVKIT_ISA is \"" + std::string(wanted) +
                              "\", but this processor runs only:" + names);
}

}  // namespace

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
