// What every shader starts with.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

#define Address uint64_t
#define CONSTANT const int
#define VARIANT(name)
#define SPECIAL(id, name) layout(constant_id = id) const int name = 1
#define END_VARIANT

#include "common.inc"

layout(local_size_x = kGroupSize) in;
layout(push_constant) uniform Pushed { Launch launch; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Floats { float at[]; };
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Quads { vec4 at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Ints { int at[]; };
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Faults { Fault first; };

// Makes P the launch's parameters.
#define PARAMETERS(Type) \
  layout(buffer_reference, std430, buffer_reference_align = 8) restrict readonly buffer Block { Type params; }
#define P Block(launch.params).params

#define THREAD int(gl_LocalInvocationID.x)
// A grid has a second axis, because the first is limited.
#define GROUP int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x)
#define INFINITY uintBitsToFloat(0x7F800000u)
#define NAN uintBitsToFloat(0x7FC00000u)

int DivideUp(int value, int divisor) { return (value + divisor - 1) / divisor; }

// A view's offsets may be negative, which an array's index must not be.
Address At(Address data, int offset, int element_size) {
  return data + uint64_t(int64_t(offset) * element_size);
}

// Four floats if it is wide, for which `offset` is a multiple of 4, or else one.
vec4 Read(Address data, int offset, bool is_wide) {
  if (is_wide) return Quads(At(data, offset, 4)).at[0];
  return vec4(Floats(At(data, offset, 4)).at[0], 0, 0, 0);
}

void Write(Address data, int offset, bool is_wide, vec4 value) {
  if (is_wide) {
    Quads(At(data, offset, 4)).at[0] = value;
  } else {
    Floats(At(data, offset, 4)).at[0] = value.x;
  }
}

void Report(int kind, int64_t index, int axis_size) {
  if (Faults(launch.fault).first.kind != 0) return;
  Faults(launch.fault).first = Fault(index, axis_size, kind, launch.number);
}

#include "functions.glsl"
