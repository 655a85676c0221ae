// Generated models. A generator is called once for each run, and must build the same model each
// time: only its inputs' data and free sizes differ. Those that do are declared dynamic.
#ifndef TENON_TESTS_CONFORMANCE_CASES_BUILDER_H_
#define TENON_TESTS_CONFORMANCE_CASES_BUILDER_H_

#include <initializer_list>
#include <random>

#include "tests/conformance/cases/case.h"

namespace tenon::conform {

// What a case stresses. Successive cases of an operator take these in turn.
struct Flavour {
  bool has_constants;
  bool changes_shapes;
  bool has_empty = false;
  bool has_special_values = false;
  bool varies_types = false;
  bool is_usual = false;  // The form that networks mostly use, which even a narrow provider claims.
};

enum class Values : uint8_t { kAny, kPositive, kNonZero, kFew };

// The values that are not finite on which ONNX defines an operator's result.
enum Specials : uint8_t { kFinite = 0, kNan = 1, kInfinity = 2, kBoth = 3 };

class Builder {
 public:
  struct Value {
    std::string name;
    Tensor tensor;
  };
  struct Node {
    std::string op_type;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::string attributes;
  };

  Builder(const Seeding& seeding, const Flavour& flavour, Specials specials, std::seed_seq& seed,
          int run);

  // ---- Choices that are the same in each run.
  int64_t Int(int64_t low, int64_t high);
  bool Coin() { return Int(0, 1) == 1; }
  template <class T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Int(0, std::ssize(choices) - 1)];
  }
  // Sizes cluster around the widths of vectors and tiles.
  int64_t Size(int64_t most);
  // float32, or in some flavours another of these.
  sdk::ElementType Type(std::initializer_list<sdk::ElementType> others);

  void NeedOpset(int64_t version) { opset_ = std::max(opset_, version); }
  bool HasOpset(int64_t version) const { return opset_ >= version; }
  bool IsUsual() const { return flavour_.is_usual; }
  bool HasSpecialValues() const { return flavour_.has_special_values; }

  // ---- Sizes that may differ between runs, and be 0 unless `least` is given.
  int64_t Free(int64_t most, int64_t least = 0);
  sdk::Shape FreeShape(int64_t rank, int64_t least = 0);

  // ---- The model. Each returns a value's name.
  std::string Input(const sdk::Shape& shape, sdk::ElementType type = TENON_FLOAT32,
                    Values values = Values::kAny);
  // A constant or an input, by flavour. Its shape must not be free.
  std::string Weight(const sdk::Shape& shape, Values values = Values::kAny, double scale = 1,
                     sdk::ElementType type = TENON_FLOAT32);
  // Like a weight, with numbers in [-limit, limit).
  std::string Indices(const sdk::Shape& shape, int64_t limit);
  // A constant with numbers in [low, high], each times `unit`.
  std::string Steps(const sdk::Shape& shape, sdk::ElementType type, int64_t low, int64_t high,
                    double unit = 1);
  std::string Constant(Tensor tensor);
  std::string Ints(const std::vector<int64_t>& values);
  std::string Scalar(double value, sdk::ElementType type = TENON_FLOAT32);
  // Attributes are in ONNX's text syntax.
  std::string Add(const std::string& op_type, std::vector<std::string> inputs,
                  std::string attributes = {}, size_t output_count = 1);
  // Besides those that nothing uses.
  void Expose(const std::string& value) { exposed_.insert(value); }

  // The same model from all runs' builders.
  static Example Finish(const std::vector<Builder>& runs);

 private:
  Tensor Fill(const sdk::Shape& shape, sdk::ElementType type,
              const std::function<double()>& next) const;
  Tensor Random(std::mt19937& random, const sdk::Shape& shape, sdk::ElementType type, Values values,
                double scale) const;
  std::string AddInput(Tensor tensor);

  bool is_coarse_;
  Flavour flavour_;
  Specials specials_;
  bool may_be_empty_;
  int64_t opset_;
  std::mt19937 fixed_;
  std::mt19937 sizes_;
  std::mt19937 data_;
  std::vector<Value> inputs_;
  std::vector<Value> constants_;
  std::vector<Node> nodes_;
  std::set<std::string> exposed_;
};

// Case `index` of a generator. The seed, `name` and the index alone decide it.
Case GeneratedCase(const std::string& suite, const std::string& name, int index,
                   const Seeding& seeding, Specials specials,
                   const std::function<void(Builder&)>& generate);

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_CASES_BUILDER_H_
