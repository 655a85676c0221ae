// Fourier transforms, and the mel scale.

#include <complex>
#include <numbers>

#include "plugins/cpu/eager.h"

namespace tenon::cpu {
namespace {

using Complex = std::complex<double>;

constexpr int64_t kMaxLength = int64_t{1} << 26;

// Without the operator's costly care for infinities.
Complex Times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// The forward transform of one length. A length with a large prime factor goes by way of
// Bluestein's convolution, so every length takes n log n.
class Fourier {
 public:
  explicit Fourier(int64_t length) : length_(length) {
    sdk::Require(length >= 1 && length <= kMaxLength, "the transform's length is ", length,
                 ", expected 1 to 2^26");
    int64_t rest = length;
    for (int64_t factor = 2; factor <= kMaxFactor; ++factor) {
      while (rest % factor == 0) rest /= factor;
    }
    const int64_t size = rest == 1 ? length : std::bit_ceil<uint64_t>(2 * length);
    for (int64_t i = 0; i < size; ++i) roots_.push_back(Root(i, size));
    if (rest == 1) return;
    std::vector<Complex> filter(size);
    for (int64_t i = 0; i < length; ++i) {
      filter[i] = filter[(size - i) % size] =
          std::conj(chirp_.emplace_back(Root(i * i % (2 * length), 2 * length)));
    }
    filter_ = Direct(filter);
  }

  std::vector<Complex> operator()(std::vector<Complex> x) const {
    if (chirp_.empty()) return Direct(x);
    for (int64_t i = 0; i < length_; ++i) x[i] *= chirp_[i];
    x.resize(roots_.size());
    x = Direct(x);
    for (size_t i = 0; i < x.size(); ++i) x[i] = std::conj(x[i] * filter_[i]);
    x = Direct(x);
    x.resize(length_);
    for (int64_t i = 0; i < length_; ++i)
      x[i] = std::conj(x[i]) * chirp_[i] / static_cast<double>(roots_.size());
    return x;
  }

 private:
  static constexpr int64_t kMaxFactor = 31;

  static Complex Root(int64_t step, int64_t steps) {
    return std::polar(
        1.0, -2 * std::numbers::pi * static_cast<double>(step) / static_cast<double>(steps));
  }

  std::vector<Complex> Direct(const std::vector<Complex>& x) const {
    std::vector<Complex> y(x.size());
    Split(x.data(), 1, std::ssize(x), y.data());
    return y;
  }

  // Cooley and Tukey's method, on the `count` elements that lie `stride` apart.
  void Split(const Complex* x, int64_t stride, int64_t count, Complex* y) const {
    if (count == 1) return void(*y = *x);
    int64_t factor = 2;
    while (count % factor != 0) ++factor;
    const int64_t part = count / factor;
    for (int64_t i = 0; i < factor; ++i) Split(x + i * stride, stride * factor, part, y + i * part);
    for (int64_t k = 0; k < part && factor == 2; ++k) {
      const Complex odd = Times(y[part + k], roots_[k * stride]);
      y[part + k] = y[k] - odd;
      y[k] += odd;
    }
    for (int64_t k = 0; k < part && factor != 2; ++k) {
      std::array<Complex, kMaxFactor> terms;
      for (int64_t i = 0; i < factor; ++i)
        terms[i] = Times(y[i * part + k], roots_[i * k * stride]);
      for (int64_t j = 0; j < factor; ++j) {
        Complex sum = terms[0];
        for (int64_t i = 1; i < factor; ++i)
          sum += Times(terms[i], roots_[i * j % factor * part * stride]);
        y[j * part + k] = sum;
      }
    }
  }

  int64_t length_;
  std::vector<Complex> roots_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
};

// A signal whose last axis holds a real part, and maybe an imaginary one.
struct Signal {
  explicit Signal(const Array& array)
      : values(array.Doubles()), parts(array.shape.empty() ? 0 : array.shape.back()) {
    sdk::Require(array.rank() >= 2 && (parts == 1 || parts == 2), "the signal has shape ",
                 array.shape, ", expected a last axis of 1 or 2");
  }
  Complex operator[](int64_t index) const {
    return {values[index * parts], parts == 2 ? values[2 * index + 1] : 0};
  }

  std::vector<double> values;
  int64_t parts;
};

void Dft(const Eager& op) {
  const Signal x(op[0]);
  const size_t rank = op[0].rank();
  const int64_t axis = sdk::NormalizeAxis(
      op.Has(2) ? op[2].Int() : op.node.Int("axis", op.node.version < 20 ? 1 : -2), rank);
  sdk::Require(axis + 1 < std::ssize(op[0].shape), "the last axis cannot be transformed");
  const bool is_inverse = op.node.Int("inverse", 0) != 0;
  const bool is_onesided = op.node.Int("onesided", 0) != 0;
  const bool gives_reals = is_inverse && is_onesided;
  const int64_t given = op[0].shape[axis];
  const int64_t length = op.Has(1) ? op[1].Int() : gives_reals ? 2 * (given - 1) : given;
  const Fourier transform(length);
  sdk::Shape shape = op[0].shape;
  shape[axis] = is_onesided && !is_inverse ? length / 2 + 1 : length;
  shape.back() = gives_reals ? 1 : 2;
  const int64_t inner = op[0].CountOf(axis + 1, rank - 1);
  const std::span y = op.Zeros(shape);
  op.frame.pool.ForRanges(
      op[0].CountOf(0, axis) * inner, 16 * length, [&](int64_t begin, int64_t end) {
        for (int64_t line = begin; line < end; ++line) {
          // The inverse is the conjugate of the conjugate's transform.
          std::vector<Complex> values(length);
          for (int64_t i = 0; i < std::min(given, gives_reals ? length / 2 + 1 : length); ++i) {
            const Complex value = x[(line / inner * given + i) * inner + line % inner];
            if (gives_reals) values[(length - i) % length] = value;
            values[i] = is_inverse ? std::conj(value) : value;
          }
          values = transform(std::move(values));
          for (int64_t i = 0; i < shape[axis]; ++i) {
            const Complex value =
                is_inverse ? std::conj(values[i]) / static_cast<double>(length) : values[i];
            double* const to =
                &y[((line / inner * shape[axis] + i) * inner + line % inner) * shape.back()];
            to[shape.back() - 1] = value.imag();
            to[0] = value.real();
          }
        }
      });
  op.Return(0, op[0].type, shape, y);
}

void Stft(const Eager& op) {
  const Signal x(op[0].rank() == 2
                     ? Array{op[0].type, {op[0].shape[0], op[0].shape[1], 1}, op[0].data}
                     : op[0].Shaped({-1, -1, -1}));
  const int64_t samples = op[0].shape[1];
  const int64_t step = op[1].Int();
  const int64_t length = op.Has(3) ? op[3].Int() : op.Has(2) ? op[2].count() : samples;
  sdk::Require(step >= 1 && length <= samples, "frames of ", length, " every ", step,
               " do not fit ", samples, " samples");
  const Fourier transform(length);
  const std::vector<double> window =
      op.Has(2) ? op[2].Shaped({length}).Doubles() : std::vector<double>(length, 1);
  const sdk::Shape shape{op[0].shape[0], (samples - length) / step + 1,
                         op.node.Int("onesided", 1) != 0 ? length / 2 + 1 : length, 2};
  const std::span y = op.Zeros(shape);
  op.frame.pool.ForRanges(shape[0] * shape[1], 16 * length, [&](int64_t begin, int64_t end) {
    for (int64_t frame = begin; frame < end; ++frame) {
      std::vector<Complex> values(length);
      for (int64_t i = 0; i < length; ++i)
        values[i] = x[frame / shape[1] * samples + frame % shape[1] * step + i] * window[i];
      std::copy_n(reinterpret_cast<const double*>(transform(std::move(values)).data()),
                  2 * shape[2], &y[frame * 2 * shape[2]]);
    }
  });
  op.Return(0, op[0].type, shape, y);
}

void MelWeightMatrix(const Eager& op) {
  const int64_t length = op[1].Int();
  const sdk::Shape shape{length / 2 + 1, op[0].Int()};
  const std::span y = op.Zeros(shape);
  const auto mel_of = [](double hertz) { return 2595 * std::log10(1 + hertz / 700); };
  const double lowest = mel_of(op[3].Double());
  const double step = (mel_of(op[4].Double()) - lowest) / static_cast<double>(shape[1] + 2);
  const auto edge = [&](int64_t index) {
    const double hertz =
        700 * (std::pow(10, (lowest + static_cast<double>(index) * step) / 2595) - 1);
    const double bin = std::floor(static_cast<double>(length + 1) * hertz / op[2].Double());
    sdk::Require(bin >= 0 && bin <= static_cast<double>(shape[0]), hertz,
                 " Hz is outside the spectrum");
    return static_cast<int64_t>(bin);
  };
  for (int64_t band = 0; band < shape[1]; ++band) {
    const int64_t low = edge(band);
    const int64_t centre = edge(band + 1);
    const int64_t high = edge(band + 2);
    for (int64_t bin = low; bin < std::min(std::max(high, centre + 1), shape[0]); ++bin) {
      const int64_t foot = bin < centre ? low : high;
      y[bin * shape[1] + band] =
          bin == centre ? 1 : static_cast<double>(bin - foot) / static_cast<double>(centre - foot);
    }
  }
  op.Return(0, static_cast<sdk::ElementType>(op.node.Int("output_datatype", TENON_FLOAT32)), shape,
            y);
}

const KernelFamily kFamily{EagerKernel<Dft>("DFT", kReals),
                           EagerKernel<MelWeightMatrix>("MelWeightMatrix", kIntegers),
                           EagerKernel<Stft>("STFT", kReals)};

}  // namespace
}  // namespace tenon::cpu
