#include "tenon/sdk/executable.h"

namespace tenon::sdk {

Executable::Executable()
    : tenon_executable{
          .size = TENON_EXECUTABLE_SIZE,
          .run =
              [](tenon_executable* self, tenon_context* context, tenon_run* current) noexcept {
                return Guard(context, [&] {
                  static_cast<Executable*>(self)->Execute(Context(context), Run(current));
                });
              },
          .destroy = [](tenon_executable* self) noexcept { delete static_cast<Executable*>(self); },
      } {}

}  // namespace tenon::sdk
