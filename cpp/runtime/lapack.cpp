#include "runtime/lapack.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <type_traits>
#include <unordered_map>

namespace gebvkit::lapack {
namespace {

std::unordered_map<std::string, void*> routines;

/// Fortran takes every argument by address, and sizes as 32-bit integers.
template <class T>
struct Argument {
  std::conditional_t<std::is_same_v<T, Index>, int, T> value;
  explicit Argument(T given) : value(given) {}
  void* address() { return &value; }
};

template <class T>
struct Argument<T*> {
  T* value;
  explicit Argument(T* given) : value(given) {}
  void* address() { return const_cast<std::remove_const_t<T>*>(value); }
};

template <class... Ts>
void call(const std::string& name, Ts... arguments) {
  using Routine = void (*)(decltype(Argument<Ts>(arguments).address())...);
  reinterpret_cast<Routine>(routines.at(name))(Argument<Ts>(arguments).address()...);
}

template <class Real>
std::string named(const char* stem) {
  return std::string(1, std::is_same_v<Real, float> ? 's' : 'd').append(stem);
}

Index stride(const auto& matrix) { return std::max<Index>(1, matrix.outerStride()); }

}  // namespace

void load(const std::function<void*(const char*)>& find) {
  for (const char* name :
       {"ilaver", "dsyrk", "dpotrf", "dpotrs", "dpotri", "dpbtrf", "dpbtrs", "dstev"}) {
    routines[name] = find(name);
  }
  for (const char* stem : {"gemm", "symm", "syr2k", "geqrt", "gemqrt"}) {
    for (const std::string& name : {named<float>(stem), named<double>(stem)})
      routines[name] = find(name.c_str());
  }
  std::int32_t major[2] = {-1, -1};
  std::int64_t minor = 0, patch = 0;
  call("ilaver", &major[0], &minor, &patch);
  if (major[1] != -1)
    throw std::runtime_error("gebvkit needs a SciPy with 32-bit LAPACK integers.");
}

void rank_update(double alpha, In a, Transpose op, Out c) {
  call("dsyrk", 'L', op, c.rows(), op == kAsIs ? a.cols() : a.rows(), alpha, a.data(), stride(a),
       1.0, c.data(), stride(c));
}

template <class Real>
void Dense<Real>::multiply(Real alpha, In a, Transpose op_a, In b, Transpose op_b, Real beta,
                           Out c) {
  call(named<Real>("gemm"), op_a, op_b, c.rows(), c.cols(), op_a == kAsIs ? a.cols() : a.rows(),
       alpha, a.data(), stride(a), b.data(), stride(b), beta, c.data(), stride(c));
}

template <class Real>
void Dense<Real>::multiply_symmetric(In a, In b, Out c) {
  call(named<Real>("symm"), 'L', 'L', c.rows(), c.cols(), Real{1}, a.data(), stride(a), b.data(),
       stride(b), Real{0}, c.data(), stride(c));
}

template <class Real>
void Dense<Real>::rank_update(Real alpha, In a, In b, Out c) {
  call(named<Real>("syr2k"), 'L', kAsIs, c.rows(), a.cols(), alpha, a.data(), stride(a), b.data(),
       stride(b), Real{1}, c.data(), stride(c));
}

template <class Real>
MatrixOf<Real> Dense<Real>::factor_qr(Out a) {
  const Index rank = std::min(a.rows(), a.cols());
  MatrixOf<Real> t = MatrixOf<Real>::Zero(rank, rank), work(rank, a.cols());
  int info = 0;
  call(named<Real>("geqrt"), a.rows(), a.cols(), rank, a.data(), stride(a), t.data(), rank,
       work.data(), &info);
  return t;
}

template <class Real>
void Dense<Real>::apply_q(In reflectors, In t, Transpose op, Out c) {
  MatrixOf<Real> work(t.rows(), c.cols());
  int info = 0;
  call(named<Real>("gemqrt"), 'L', op, c.rows(), c.cols(), t.rows(), t.rows(), reflectors.data(),
       stride(reflectors), t.data(), stride(t), c.data(), stride(c), work.data(), &info);
}

template struct Dense<float>;
template struct Dense<double>;

bool factor_cholesky(Out matrix) {
  int info = 0;
  call("dpotrf", 'L', matrix.rows(), matrix.data(), stride(matrix), &info);
  return info == 0;
}

void solve_cholesky(In factor, Out right_sides) {
  int info = 0;
  call("dpotrs", 'L', factor.rows(), right_sides.cols(), factor.data(), stride(factor),
       right_sides.data(), stride(right_sides), &info);
}

void invert_cholesky(Out factor) {
  int info = 0;
  call("dpotri", 'L', factor.rows(), factor.data(), stride(factor), &info);
}

bool factor_band(Out band) {
  int info = 0;
  call("dpbtrf", 'L', band.cols(), band.rows() - 1, band.data(), stride(band), &info);
  return info == 0;
}

void solve_band(In factor, Out right_sides) {
  int info = 0;
  call("dpbtrs", 'L', factor.cols(), factor.rows() - 1, right_sides.cols(), factor.data(),
       stride(factor), right_sides.data(), stride(right_sides), &info);
}

Matrix diagonalise_tridiagonal(Eigen::Ref<Vector> diagonal, Vector beside) {
  const Index size = diagonal.size();
  Matrix vectors(size, size);
  Vector work(2 * size);
  int info = 0;
  call("dstev", 'V', size, diagonal.data(), beside.data(), vectors.data(), size, work.data(),
       &info);
  if (info != 0) throw InputError("The numbers are too large or too small to compute with.");
  return vectors;
}

}  // namespace gebvkit::lapack
