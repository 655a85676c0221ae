#include <algorithm>
#include <cctype>
#include <format>
#include <iostream>
#include <set>

#include "frontends/cli/commands.h"
#include "frontends/cli/npy.h"
#include "frontends/cli/printing.h"

namespace tenon::cli {
namespace {

constexpr size_t kShownValues = 10;

// The first `limit` values. Floats are widened through their shortest decimal form, so 0.1 stays
// 0.1.
Json ValuesOf(const Output& output, size_t limit) {
  Json values = Json::array();
  if (output.kind() != TENON_KIND_TENSOR) {
    for (const Output& item : output.Items()) {
      if (values.size() < limit) values.push_back(ValuesOf(item, limit));
    }
  } else if (output.type() == TENON_STRING) {
    for (const tenon_string& text :
         output.As<tenon_string>().first(std::min(output.count(), limit)))
      values.push_back(std::string(text.data, text.length));
  }
  VisitElements(output.type(), [&]<class T>(T) {
    for (const T value :
         std::span(static_cast<const T*>(output.data()), std::min(output.count(), limit))) {
      if constexpr (std::is_integral_v<T>) {
        values.push_back(output.type() == TENON_BOOL ? Json(value != 0) : Json(value));
      } else {
        using Printed = std::conditional_t<sizeof(T) == sizeof(double), double, float>;
        const std::string text = std::format("{}", static_cast<Printed>(value));
        const double number = std::strtod(text.c_str(), nullptr);
        values.push_back(std::isfinite(number) ? Json(number) : Json(text));  // JSON has no NaN.
      }
    }
  });
  return values;
}

std::string TypeOf(const Output& output) {
  constexpr const char* kKinds[] = {"", "", "sequence", "map", "empty optional"};
  return output.kind() == TENON_KIND_TENSOR ? tenon_element_type_name(output.type())
                                            : kKinds[output.kind()];
}

void PrintOutput(const std::string& name, const Output& output) {
  std::string values;
  for (const Json& value : ValuesOf(output, kShownValues)) {
    values += ' ' + (value.is_string() ? value.get<std::string>()
                     : value.is_number_float()
                         ? std::format("{:.5g}", value.get<double>())
                         : value.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  std::cout << std::format(
      "{}: {}\n {}{}\n", Printable(name),
      output.kind() == TENON_KIND_TENSOR ? TypeText(output.type(), output.shape()) : TypeOf(output),
      Printable(values), output.count() > kShownValues ? " ..." : "");
}

// An output's name can be anything, "../x" included.
std::string FileNameFor(std::string name, std::set<std::string>& taken) {
  constexpr size_t kMaxLength = 200;
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  if (name.empty() || name.front() == '.') name.insert(0, "_");
  name = name.substr(0, kMaxLength);
  std::string unique = name;
  for (int copy = 2; !taken.insert(unique).second; ++copy)
    unique = std::format("{}-{}", name, copy);
  return unique + ".npy";
}

}  // namespace

int RunCommand(const Flags& flags) {
  const Session session = OpenSession(flags);
  const Inputs inputs(session, flags.inputs);
  for (const std::string& line : inputs.generated())
    std::cerr << "generated input " << line << '\n';
  const std::vector<Output> outputs = session.Run(inputs.views());
  const std::vector<tenon_value_info> declared = session.outputs();

  if (!flags.output_dir.empty()) std::filesystem::create_directories(flags.output_dir);
  std::set<std::string> file_names;
  Json report = Json::array();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string name = declared[i].name;
    Json entry{{"name", name}, {"type", TypeOf(outputs[i])}, {"shape", outputs[i].shape()}};
    if (!flags.json) PrintOutput(name, outputs[i]);
    if (!flags.output_dir.empty()) {
      const std::string path =
          std::filesystem::path(flags.output_dir) / FileNameFor(name, file_names);
      WriteNpy(path, outputs[i]);
      entry["file"] = path;
      if (!flags.json) std::cout << "  saved as " << Printable(path) << '\n';
    } else if (flags.json) {
      entry["values"] = ValuesOf(outputs[i], SIZE_MAX);
    }
    report.push_back(std::move(entry));
  }
  if (flags.json) PrintJson(report);
  return 0;
}

}  // namespace tenon::cli
