// The machine code of the simulated accelerator: a Header, its instructions, and then constants.
#ifndef TENON_SAMPLES_ACCELERATOR_PROGRAM_H_
#define TENON_SAMPLES_ACCELERATOR_PROGRAM_H_

#include <array>
#include <cstdint>
#include <string_view>

#include "tenon/sdk/ops/window.h"

namespace simulated {

// The chips differ in how tensors must be aligned, so a program for one does not run on another.
struct Chip {
  std::string_view name;
  size_t alignment;
};
inline constexpr std::array kChips{Chip{"sim1", 256}, Chip{"sim2", 1024}};

// A run binds these buffers, and after them its inputs and then its outputs.
inline constexpr int64_t kProgramBuffer = 0;
inline constexpr int64_t kArenaBuffer = 1;
inline constexpr int64_t kFirstInputBuffer = 2;

// For int8 elements, real = (element - zero_point) * scale.
struct Operand {
  int64_t buffer = 0;
  int64_t offset = 0;
  float scale = 1;
  int32_t zero_point = 0;
};

enum class Opcode : uint8_t { kQuantize, kDequantize, kRescale, kAdd, kConvolve, kMaxPool, kMean };

// y = max(opcode(a, b), lowest). Images are [batch, channels, height, width], and any other tensor
// is a batch of one-pixel images.
struct Instruction {
  Opcode opcode;
  Operand a;
  Operand b;  // A convolution's is [outputs, channels of a group, height, width].
  Operand y;
  Operand per_output;  // A convolution's: a float scale and bias for each.
  float lowest;
  int64_t batch;
  int64_t channels = 1;
  int64_t outputs = 1;
  int64_t groups = 1;
  tenon::sdk::WindowAxis down;
  tenon::sdk::WindowAxis across;
};

struct Header {
  int64_t instruction_count;
  int64_t arena_size;
};

}  // namespace simulated

#endif  // TENON_SAMPLES_ACCELERATOR_PROGRAM_H_
