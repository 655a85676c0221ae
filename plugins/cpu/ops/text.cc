// Operators on strings.

#include <dlfcn.h>

#include <clocale>
#include <cwchar>
#include <cwctype>
#include <filesystem>
#include <map>
#include <set>

#include "plugins/cpu/eager.h"
#include "plugins/cpu/regex/full_match.h"

namespace tenon::cpu {
namespace {

constexpr sdk::TypeSet kStrings = sdk::SetOf(TENON_STRING);

void StringConcat(const Eager& op) {
  const sdk::Shape shape = sdk::Broadcast(op[0].shape, op[1].shape);
  std::vector<std::string> texts(sdk::ElementCount(shape));
  for (const size_t input : {0, 1}) {
    const sdk::Layout layout = sdk::Layout::Dense(op[input].shape).BroadcastTo(shape);
    for (int64_t i = 0; i < std::ssize(texts); ++i)
      texts[i] += op[input].Element(layout.OffsetOf(i));
  }
  op.ReturnStrings(0, shape, texts);
}

// As Python's str.split does.
std::vector<std::string_view> Split(std::string_view text, std::string_view delimiter,
                                    size_t most_cuts) {
  constexpr std::string_view kSpace = " \t\n\r\f\v";
  std::vector<std::string_view> parts;
  while (true) {
    if (delimiter.empty())
      text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    if (delimiter.empty() && text.empty()) return parts;
    const size_t end = parts.size() == most_cuts ? std::string_view::npos
                       : delimiter.empty()       ? text.find_first_of(kSpace)
                                                 : text.find(delimiter);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + delimiter.size());
  }
}

void StringSplit(const Eager& op) {
  const std::string delimiter = op.node.String("delimiter", "");
  std::vector<std::vector<std::string_view>> rows(op[0].count());
  std::vector<int64_t> counts(rows.size());
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    counts[i] =
        std::ssize(rows[i] = Split(op[0].Element(i), delimiter, op.node.Int("maxsplit", -1)));
  }
  sdk::Shape shape = op[0].shape;
  shape.push_back(counts.empty() ? 0 : std::ranges::max(counts));
  auto* to = op.Allocate<tenon_string>(0, TENON_STRING, shape);
  for (std::vector<std::string_view>& row : rows) {
    for (size_t i = 0; std::cmp_less(i, shape.back()); ++i)
      *to++ = i < row.size() ? tenon_string{row[i].data(), row[i].size()} : tenon_string{};
  }
  op.Return(1, op[0].shape, counts);
}

// By Unicode's simple mappings. Bytes that are not UTF-8 stay.
std::string ChangeCase(std::string_view text, bool to_upper) {
  static const locale_t kUnicode =
      newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);  // NOLINT(misc-misplaced-const)
  const std::shared_ptr<void> restoring(
      nullptr, [old = uselocale(kUnicode)](void* /*nothing*/) { uselocale(old); });
  std::string changed;
  while (!text.empty()) {
    wchar_t letter = 0;
    std::mbstate_t state{};
    const size_t length = std::mbrtowc(&letter, text.data(), text.size(), &state);
    const bool is_letter = length >= 1 && length <= text.size();
    std::array<char, MB_LEN_MAX> bytes{text[0]};
    changed.append(bytes.data(),
                   is_letter ? std::wcrtomb(bytes.data(),
                                            static_cast<wchar_t>(to_upper ? std::towupper(letter)
                                                                          : std::towlower(letter)),
                                            &state)
                             : 1);
    text.remove_prefix(is_letter ? length : 1);
  }
  return changed;
}

class StringNormalizer {
 public:
  StringNormalizer(const Planner& /*planner*/, const sdk::Node& node)
      : minds_case_(node.Int("is_case_sensitive", 0) != 0),
        action_(node.String("case_change_action", "NONE")) {
    if (const auto* words = node.Find<std::string>("stopwords")) {
      for (const std::string& word : *words) stopwords_.insert(KeyOf(word));
    }
  }

  void operator()(const Eager& op) const {
    sdk::Shape shape = op[0].Shaped(op[0].rank() == 2 ? sdk::Shape{1, -1} : sdk::Shape{-1}).shape;
    std::vector<std::string> words;
    for (int64_t i = 0; i < shape.back(); ++i) {
      const std::string_view word = op[0].Element(i);
      if (!stopwords_.contains(KeyOf(word))) {
        words.push_back(action_ == "NONE" ? std::string(word)
                                          : ChangeCase(word, action_ == "UPPER"));
      }
    }
    if (words.empty()) words.emplace_back();
    shape.back() = std::ssize(words);
    op.ReturnStrings(0, shape, words);
  }

 private:
  std::string KeyOf(std::string_view word) const {
    return minds_case_ ? std::string(word) : ChangeCase(word, /*to_upper=*/false);
  }

  bool minds_case_;
  std::string action_;
  std::set<std::string> stopwords_;
};

void RegexFullMatch(const Eager& op) {
  static const auto kMatch = [] {
    Dl_info self{};
    dladdr(&kStrings, &self);
    void* const library =
        dlopen(std::filesystem::path(self.dli_fname).replace_filename("libtenon-regex.so").c_str(),
               RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) sdk::Fail(TENON_NOT_FOUND, dlerror());
    return reinterpret_cast<decltype(&tenon_full_match)>(dlsym(library, "tenon_full_match"));
  }();
  const std::string pattern = op.node.String("pattern", "");
  const bool is_valid = kMatch({pattern.data(), pattern.size()}, op[0].As<tenon_string>(),
                               op[0].count(), op.Allocate<uint8_t>(0, TENON_BOOL, op[0].shape));
  sdk::Require(is_valid, "the pattern '", pattern, "' is not valid in RE2's syntax");
}

class TfIdfVectorizer {
 public:
  TfIdfVectorizer(const Planner& /*planner*/, const sdk::Node& node)
      : columns_(node.Ints("ngram_indexes")) {
    std::vector<std::string> pool;
    if (const auto* texts = node.Find<std::string>("pool_strings")) pool = *texts;
    for (const int64_t number : node.Ints("pool_int64s")) pool.push_back(std::to_string(number));
    std::vector<int64_t> starts = node.Ints("ngram_counts");
    starts.push_back(std::ssize(pool));
    sdk::Require(starts[0] >= 0 && std::ranges::is_sorted(starts) && !columns_.empty() &&
                     std::ranges::min(columns_) >= 0 && std::ranges::max(columns_) < INT32_MAX,
                 "ngram_counts or ngram_indexes do not fit the pool");
    size_t gram = 0;
    for (int64_t length = 1; length < std::ssize(starts); ++length) {
      for (int64_t first = starts[length - 1]; first + length <= starts[length];
           first += length, ++gram) {
        sdk::Require(gram < columns_.size(), "the pool has more n-grams than ngram_indexes");
        int64_t place = 0;
        for (int64_t i = first; i < first + length; ++i)
          place = next_.try_emplace({place, pool[i]}, std::ssize(next_) + 1).first->second;
        grams_[place] = gram;
      }
    }
    width_ = std::ranges::max(columns_) + 1;
    if (const auto* given = node.Find<float>("weights")) weights_ = *given;
    weights_.resize(std::max<size_t>(width_, columns_.size()), 1);
  }

  void operator()(const Eager& op) const {
    const Array& x = op[0].Shaped(op[0].rank() == 2 ? sdk::Shape{-1, -1} : sdk::Shape{-1});
    sdk::Shape shape = x.shape;
    const int64_t length = std::exchange(shape.back(), width_);
    std::vector<std::string> words;
    for (const int64_t number : x.type != TENON_STRING ? x.Ints() : std::vector<int64_t>{})
      words.push_back(std::to_string(number));
    for (int64_t i = 0; x.type == TENON_STRING && i < x.count(); ++i)
      words.emplace_back(x.Element(i));
    const int64_t shortest = op.node.Int("min_gram_length", 1);
    const int64_t longest = op.node.Int("max_gram_length", 1);
    const int64_t skips = longest > 1 ? std::min(op.node.Int("max_skip_count", 0), length) : 0;
    const std::string mode = op.node.String("mode", "TF");
    const std::span y = op.Zeros(shape);
    for (int64_t first = 0; first < std::ssize(words); ++first) {
      for (int64_t step = 1; step <= skips + 1; ++step) {
        for (int64_t count = 1, place = 0;
             count <= longest && first % length + (count - 1) * step < length; ++count) {
          const auto found = next_.find({place, words[first + (count - 1) * step]});
          if (found == next_.end()) break;
          const auto gram = grams_.find(place = found->second);
          if (gram == grams_.end() || count < shortest || (count == 1 && step > 1)) continue;
          const int64_t column = columns_[gram->second];
          double& value = y[first / length * width_ + column];
          value = (mode == "IDF" ? 0 : value) + (mode == "TF" ? 1 : weights_[column]);
        }
      }
    }
    op.Return(0, TENON_FLOAT32, shape, y);
  }

 private:
  std::vector<int64_t> columns_;
  int64_t width_;
  std::vector<float> weights_;
  std::map<std::pair<int64_t, std::string>, int64_t> next_;  // A tree of words, whose root is 0.
  std::map<int64_t, size_t> grams_;
};

const KernelFamily kFamily{
    EagerKernel<RegexFullMatch>("RegexFullMatch", kStrings),
    EagerKernel<StringConcat>("StringConcat", kStrings, 0b11),
    StatefulKernel<StringNormalizer>("StringNormalizer", kStrings),
    EagerKernel<StringSplit>("StringSplit", kStrings),
    StatefulKernel<TfIdfVectorizer>("TfIdfVectorizer", kStrings | kIntegers),
};

}  // namespace
}  // namespace tenon::cpu
