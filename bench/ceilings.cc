// Prints what a number of threads reach here at best: float32 operations by fused multiply-add, and
// bytes read from memory, each per second.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <thread>
#include <vector>

#include <sys/mman.h>

namespace {

#ifdef __AVX512F__
constexpr size_t kVectorBytes = 64;
#else
constexpr size_t kVectorBytes = 32;
#endif
using Vector = float __attribute__((vector_size(kVectorBytes)));

constexpr size_t kChains = 12;
constexpr size_t kSteps = 10'000'000;
constexpr size_t kBytes = size_t{256} << 20;
constexpr size_t kStreams = 4;
volatile float opaque = 0.5F;

void Multiply(size_t /*thread*/) {
  const Vector factor = Vector{} + opaque;
  Vector sums[kChains];
  for (Vector& sum : sums) sum = Vector{} + opaque;
  for (size_t step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  for (const Vector& sum : sums) opaque = sum[0] / 2;
}

void Read(const Vector* data) {
  constexpr size_t kLength = kBytes / kVectorBytes / kStreams;
  Vector sums[kStreams] = {};
  for (size_t i = 0; i < kLength; ++i) {
#pragma GCC unroll 4
    for (size_t stream = 0; stream < kStreams; ++stream) sums[stream] += data[stream * kLength + i];
  }
  for (const Vector& sum : sums) opaque = sum[0];
}

template <class Work>
double RunsPerSecond(size_t threads, const Work& work) {
  double best = 0;
  for (int attempt = 0; attempt < 15; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (size_t thread = 0; thread < threads; ++thread) workers.emplace_back(work, thread);
    workers.clear();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best = std::max(best, static_cast<double>(threads) / time.count());
  }
  return best;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const size_t threads = std::strtoul(argv[1], nullptr, 10);
  auto* const data = static_cast<Vector*>(std::aligned_alloc(size_t{2} << 20, threads * kBytes));
  madvise(data, threads * kBytes, MADV_HUGEPAGE);
  std::fill_n(data, threads * kBytes / kVectorBytes, Vector{} + 1);
  std::cout << RunsPerSecond(threads, Multiply) * (2 * kSteps * kChains * kVectorBytes) /
                   sizeof(float)
            << ' '
            << RunsPerSecond(threads,
                             [&](size_t thread) { Read(data + thread * kBytes / kVectorBytes); }) *
                   kBytes
            << '\n';
  std::free(data);
}
