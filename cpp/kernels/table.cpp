// Compiled once for each instruction set. It includes neither Eigen nor standard-library templates:
// the linker would merge their copies, and code for one set would run on another.
#include "kernels/integer_kernels.hpp"
#include "kernels/real_kernels.hpp"

namespace gebvkit {

const Kernels GEBVKIT_KERNELS = {kTargetName, kRealKernels<float>, kRealKernels<double>,
                                 count_codes, squared_distances,   pair_sums};

}  // namespace gebvkit
