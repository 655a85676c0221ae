// Runs a model that has one float32 input on zeros, and prints its first output.
//
//   cc run_model.c $(tenon config --cflags --libs) -o run_model
//   ./run_model MODEL [PROVIDER]

#include <stdio.h>
#include <stdlib.h>

#include "tenon/api/tenon.h"

enum { kMaxRank = 8 };

static void Check(tenon_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", tenon_error_message(error));
  tenon_error_release(error);
  exit(1);
}

static size_t Count(size_t rank, const int64_t* dims) {
  size_t count = 1;
  for (size_t axis = 0; axis < rank; ++axis) count *= dims[axis];
  return count;
}

int main(int argc, const char** argv) {
  if (argc < 2) return fputs("usage: run_model MODEL [PROVIDER]\n", stderr), 2;
  const tenon_session_config config = {.size = TENON_SESSION_CONFIG_SIZE,
                                       .model_path = argv[1],
                                       .providers = argv + 2,
                                       .provider_count = argc - 2};
  tenon_session* session = NULL;
  Check(tenon_session_create(&config, &session));

  const tenon_array inputs = tenon_session_inputs(session);
  const tenon_value_info* input = TENON_AT(tenon_value_info, inputs, 0);
  if (inputs.count != 1 || input->type->rank < 0 || input->type->rank > kMaxRank) {
    return fputs("the model must have one input, of a known rank\n", stderr), 1;
  }
  const size_t rank = input->type->rank;
  int64_t dims[kMaxRank];
  for (size_t axis = 0; axis < rank; ++axis) {
    dims[axis] = input->type->dims[axis] == TENON_DYNAMIC ? 1 : input->type->dims[axis];
  }
  float* zeros = calloc(Count(rank, dims), sizeof(float));
  const tenon_tensor tensor = {
      TENON_TENSOR_SIZE, TENON_FLOAT32, TENON_DEVICE_HOST, rank, dims, zeros};
  const tenon_named_tensor named = {TENON_NAMED_TENSOR_SIZE, input->name, &tensor, NULL};

  const char* name = TENON_AT(tenon_value_info, tenon_session_outputs(session), 0)->name;
  const tenon_run_config run = {.size = TENON_RUN_CONFIG_SIZE,
                                .inputs = {&named, 1, sizeof(named)},
                                .output_names = &name,
                                .output_count = 1};
  tenon_output* output = NULL;
  Check(tenon_session_run(session, &run, &output));

  const tenon_tensor* result = tenon_output_tensor(output);
  for (size_t i = 0; result->element_type == TENON_FLOAT32 && i < Count(result->rank, result->dims);
       ++i) {
    printf("%.9g\n", ((const float*)result->data)[i]);
  }
  tenon_output_release(output);
  tenon_session_release(session);
  free(zeros);
  return 0;
}
