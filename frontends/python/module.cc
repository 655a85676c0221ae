// tenon._native, which the typed classes in tenon/ wrap.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>

#include "frontends/python/arrays.h"

namespace tenon::python {
namespace {

namespace nb = nanobind;

nb::list DescribeAll(const std::vector<tenon_value_info>& values) {
  nb::list result;
  for (const tenon_value_info& value : values) {
    result.append(nb::make_tuple(Text(value.name), Describe(value.type), value.has_default));
  }
  return result;
}

struct NativeSession {
  Session session;
  std::vector<tenon_value_info> inputs = session.inputs();
  std::vector<tenon_value_info> outputs = session.outputs();
};

void Create(NativeSession* self, nb::handle model, SessionOptions options,
            const nb::dict& initializers) {
  const InputViews views(initializers, {});
  options.initializers = views.get();
  const auto create = [&](const auto& source) {
    const nb::gil_scoped_release unlocked;
    new (self) NativeSession{Session(source, options)};
  };
  if (nb::isinstance<nb::str>(model)) return create(nb::cast<std::filesystem::path>(model));
  const auto bytes = nb::cast<nb::ndarray<nb::ro, nb::c_contig>>(model);
  create(std::span(static_cast<const std::byte*>(bytes.data()), bytes.nbytes()));
}

using Names = std::vector<std::string>;

// None converts faster than an empty container.
nb::list Run(const NativeSession& self, std::optional<Names> wanted, const nb::dict& feeds,
             std::optional<Names> to_keep,
             std::optional<std::map<std::string, std::string>> donated) {
  const Names output_names = std::move(wanted).value_or(Names{});
  const Names kept = std::move(to_keep).value_or(Names{});
  if (!donated) donated.emplace();
  InputViews inputs(feeds, self.inputs);
  std::map<std::string_view, nb::object> donors;
  for (const auto& [input, output] : *donated) {
    inputs.Donate(feeds, input, output);
    donors[output] = feeds[input.c_str()];
  }
  std::vector<Output> outputs;
  {
    const nb::gil_scoped_release unlocked;
    outputs = self.session.Run(inputs.get(), output_names, kept);
  }
  nb::list results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string_view name =
        output_names.empty() ? self.outputs[i].name : output_names[i].c_str();
    if (const auto donor = donors.find(name); donor != donors.end()) {
      results.append(donor->second);
    } else {
      results.append(std::ranges::count(kept, name) != 0 ? nb::cast(std::move(outputs[i]))
                                                         : ToPython(std::move(outputs[i])));
    }
  }
  return results;
}

Output Upload(const NativeSession& self, const nb::dict& feed) {
  const InputViews input(feed, self.inputs);
  const nb::gil_scoped_release unlocked;
  return self.session.Upload(input.get().at(0));
}

nb::object Download(const Output& tensor) {
  return ToPython([&] {
    const nb::gil_scoped_release unlocked;
    return tensor.Download();
  }());
}

void DefineDeviceTensor(nb::module_& module) {
  nb::class_<Output>(module, "DeviceTensor",
                     "A constant tensor that stays where a run made it, to be fed to others.")
      .def_prop_ro("device", &Output::device)
      .def_prop_ro(
          "shape",
          [](const Output& self) {
            return nb::tuple(nb::cast(std::vector(self.shape().begin(), self.shape().end())));
          })
      .def_prop_ro("dtype",
                   [](const Output& self) {
                     return nb::module_::import_("tenon._arrays")
                         .attr("dtype_of")(tenon_element_type_name(self.type()));
                   })
      .def("numpy", Download)
      .def("__array__", [](const Output& self, const nb::args& /*dtype*/,
                           const nb::kwargs& /*options*/) { return Download(self); })
      .def("__repr__", [](nb::handle self) {
        return nb::str("<tenon.DeviceTensor {}{} on {}>")
            .format(self.attr("dtype"), nb::list(nb::handle(self.attr("shape"))),
                    self.attr("device"));
      });
}

// For tenon._arrays, which gives as many elements as the shape holds.
void DefineCopies(nb::module_& module) {
  module.def("from_bytes", [](const std::string& type_name, const std::vector<int64_t>& shape,
                              const nb::bytes& data) {
    tenon_element_type type = TENON_INT2;
    while (type != TENON_UNDEFINED && type_name != tenon_element_type_name(type)) --type;
    return Output(Input("", type, shape, data.data()));
  });
  module.def("from_strings",
             [](const std::vector<int64_t>& shape, const std::vector<nb::bytes>& texts) {
               std::vector<tenon_string> strings(texts.size());
               for (size_t i = 0; i < texts.size(); ++i)
                 strings[i] = {texts[i].c_str(), texts[i].size()};
               return Output(Input("", strings, shape));
             });
  module.def("from_items", [](tenon_type_kind kind, const std::vector<const Output*>& items) {
    return Output(kind, items);
  });
}

void TranslateError(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("tenon._errors").attr("error_type")(error.code());
    PyErr_SetObject(type.ptr(), Text(error.what()).ptr());
  }
}

void Define(nb::module_& module) {
  nb::set_leak_warnings(false);  // A session that a daemon thread still holds at exit is no leak.
  nb::register_exception_translator(TranslateError);
  module.def("version", tenon_version);
  module.def("list_providers", ListProviders, nb::call_guard<nb::gil_scoped_release>());

  nb::class_<SessionOptions>(module, "Options")
      .def(nb::init<>())
      .def_rw("providers", &SessionOptions::providers)
      .def_rw("fallback", &SessionOptions::fallback)
      .def_rw("threads", &SessionOptions::threads)
      .def_rw("optimize", &SessionOptions::optimize)
      .def_rw("memory_limit", &SessionOptions::memory_limit)
      .def_rw("cache", &SessionOptions::cache)
      .def_rw("cache_dir", &SessionOptions::cache_dir)
      .def_rw("sealed", &SessionOptions::sealed)
      .def_rw("base_dir", &SessionOptions::base_dir)
      .def_rw("options", &SessionOptions::options)
      .def_rw("shapes", &SessionOptions::shapes)
      .def_rw("partition_only", &SessionOptions::partition_only)
      .def_rw("plugin_path", &SessionOptions::plugin_path)
      .def("set_precision", [](SessionOptions& self, const std::string& name) {
        self.precision = ParsePrecision(name);
      });

  DefineDeviceTensor(module);
  DefineCopies(module);
  nb::class_<NativeSession>(module, "Session")
      .def("__init__", Create, nb::arg("model"), nb::arg("options"), nb::arg("initializers"))
      .def("run", Run, nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none())
      .def("upload", Upload)
      .def("inputs", [](const NativeSession& self) { return DescribeAll(self.inputs); })
      .def("outputs", [](const NativeSession& self) { return DescribeAll(self.outputs); })
      .def("explain", [](const NativeSession& self) { return self.session.Explain(); })
      .def("stats", [](const NativeSession& self) { return self.session.Stats(); });
}

}  // namespace
}  // namespace tenon::python

NB_MODULE(_native, module) { tenon::python::Define(module); }
