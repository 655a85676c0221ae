// An application that loads Tenon itself at run time, and lets go of it at awkward moments.
// Usage: reloading LIBTENON MODEL PLUGIN [BAD_PLUGIN...]. The model is the digits sample.

#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tenon/api/tenon.h"

#define CHECK(condition) ((condition) ? (void)0 : Fail(#condition))
#define CALL(library, function) (*(__typeof__(function)**)&(void*){dlsym(library, #function)})

static void Fail(const char* condition) {
  fprintf(stderr, "not true: %s\n", condition);
  exit(1);
}

static int CountEntries(const char* path) {
  int count = 0;
  DIR* folder = opendir(path);
  while (readdir(folder) != NULL) ++count;
  closedir(folder);
  return count;
}

static bool IsMapped(const char* path) {
  bool is_mapped = false;
  char line[4096];
  FILE* maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof(line), maps) != NULL)
    is_mapped |= strstr(line, strrchr(path, '/')) != NULL;
  fclose(maps);
  return is_mapped;
}

static tenon_error* Open(void* library, const char* model, const char* plugin,
                         tenon_session** session) {
  const tenon_session_config config = {.size = TENON_SESSION_CONFIG_SIZE,
                                       .model_path = model,
                                       .providers = &plugin,
                                       .provider_count = 1,
                                       .threads = 2};
  return CALL(library, tenon_session_create)(&config, session);
}

static tenon_output* Run(void* library, const tenon_session* session) {
  static const float kPixels[64 * 64] = {0};
  const tenon_tensor images = {TENON_TENSOR_SIZE,
                               TENON_FLOAT32,
                               TENON_DEVICE_HOST,
                               4,
                               (const int64_t[]){64, 1, 8, 8},
                               kPixels};
  const tenon_named_tensor input = {TENON_NAMED_TENSOR_SIZE, "images", &images, NULL};
  const tenon_run_config config = {
      .size = TENON_RUN_CONFIG_SIZE, .inputs = {&input, 1, sizeof(input)}, .output_count = 1};
  tenon_output* output = NULL;
  CHECK(CALL(library, tenon_session_run)(session, &config, &output) == NULL);
  return output;
}

static void CheckProbabilities(const tenon_tensor* tensor) {
  float sum = 0;
  for (int digit = 0; digit < 10; ++digit) sum += ((const float*)tensor->data)[digit];
  CHECK(sum > 0.999F && sum < 1.001F);
}

int main(int argc, const char** argv) {
  const int descriptors = CountEntries("/proc/self/fd");
  for (int round = 0; round < 3; ++round) {
    void* library = dlopen(argv[1], RTLD_NOW);
    CHECK(library != NULL);
    tenon_session* session = NULL;
    for (int i = 4; i < argc; ++i) {
      tenon_error* error = Open(library, argv[2], argv[i], &session);
      CHECK(error != NULL && strstr(CALL(library, tenon_error_message)(error), argv[i]) != NULL);
      CALL(library, tenon_error_release)(error);
      CHECK(!IsMapped(argv[i]));
    }
    CHECK(Open(library, argv[2], argv[3], &session) == NULL);
    tenon_output* output = Run(library, session);
    const tenon_tensor* tensor = CALL(library, tenon_output_tensor)(output);

    // With the session's threads still spinning, and an output alive.
    dlclose(library);
    CheckProbabilities(tensor);
    library = dlopen(argv[1], RTLD_NOW);
    CALL(library, tenon_output_release)(Run(library, session));

    CHECK(IsMapped(argv[3]));
    CALL(library, tenon_session_release)(session);
    CHECK(!IsMapped(argv[3]));
    CheckProbabilities(tensor);
    CALL(library, tenon_output_release)(output);
    dlclose(library);
    CHECK(CountEntries("/proc/self/fd") == descriptors);
  }
  return 0;
}
