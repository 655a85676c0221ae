// Chains of element-wise operations, each as one dispatch.
#include "plugins/vulkan/ops/map.h"

namespace tenon::vulkan {
namespace {

// The shaders switch on these numbers.
static_assert(static_cast<int>(sdk::Unary::kTanh) == 18 &&
              static_cast<int>(sdk::Binary::kXor) == 14 &&
              static_cast<int>(sdk::Reduction::kMin) == 3);

constexpr uint32_t kMapCode[] = {
#include "plugins/vulkan/map.spv"
};
constexpr Shader kMap{"map", kMapCode};

bool IsSame(const Tensor& a, const Tensor& b) {
  return a.buffer == b.buffer && a.layout == b.layout;
}

// Each returns the register that has the value.
int AddOperand(Chain& chain, const Tensor& tensor) {
  const size_t index = std::ranges::find_if(chain.operands, std::bind_front(IsSame, tensor)) -
                       chain.operands.begin();
  if (index == chain.operands.size()) chain.operands.push_back(tensor);
  return static_cast<int>(index);
}

int AddChain(Chain& chain, const Chain& part) {
  const int shift = static_cast<int>(chain.links.size());
  for (Link link : part.links) {
    for (int& source : link.registers)
      source = source < kMaxOperands ? AddOperand(chain, part.operands[source]) : source + shift;
    chain.links.push_back(std::move(link));
  }
  return kMaxOperands + static_cast<int>(chain.links.size()) - 1;
}

void LaunchChain(Planner& planner, const Chain& chain, const Tensor& result) {
  Call<MapParams> call(planner);
  std::array<int, kMaxInstructions> code{};
  for (size_t i = 0; i < chain.links.size(); ++i) {
    const Link& link = chain.links[i];
    code.at(i) =
        (link.operation + static_cast<int>(link.function.kind)) | link.from << 20 | link.to << 24;
    for (size_t j = 0; j < link.registers.size(); ++j) code[i] |= link.registers[j] << (8 + 4 * j);
    call.alphas[i] = link.function.alpha;
    call.betas[i] = link.function.beta;
  }
  std::vector<Tensor> views{result};
  int types = 0;
  for (const Tensor& operand : chain.operands) {
    types |= operand.type << 4 * (views.size() - 1);
    views.push_back(operand);
  }
  const MapVariant variant{call.BindViews(views),
                           types,
                           static_cast<int>(chain.links.size()),
                           code[0],
                           code[1],
                           code[2],
                           code[3],
                           code[4],
                           code[5],
                           code[6],
                           code[7]};
  call.LaunchPerElement(kMap, variant, result.count());
}

}  // namespace

Tensor Planner::Map(int operation, const Tensor& result, const std::vector<Tensor>& operands,
                    const sdk::Activation& function) {
  Chain chain{.result = result.layout};
  Link last{
      operation, function, {}, operands.empty() ? result.type : operands[0].type, result.type};
  for (size_t i = 0; i < operands.size(); ++i) {
    const Tensor& operand = operands[i];
    const size_t twin =
        std::ranges::find_if(operands, std::bind_front(IsSame, operand)) - operands.begin();
    if (twin < i) {
      last.registers.push_back(last.registers[twin]);
      continue;
    }
    // One that broadcasts would be computed many times over.
    const auto made = unread_maps_.extract(operand.buffer);
    const bool joins =
        made && made.mapped().result == operand.layout && operand.shape() == result.shape() &&
        chain.links.size() + made.mapped().links.size() < kMaxInstructions &&
        chain.operands.size() + made.mapped().operands.size() + operands.size() - 1 - i <=
            kMaxOperands;
    last.registers.push_back(joins ? AddChain(chain, made.mapped())
                                   : AddOperand(chain, operand.BroadcastTo(result.shape())));
  }
  chain.links.push_back(std::move(last));
  LaunchChain(*this, chain, result);
  if (machine_.host.optimize()) unread_maps_[result.buffer] = std::move(chain);
  return result;
}

}  // namespace tenon::vulkan
