// CUB's device-wide algorithms. Their temporary storage is allocated once, outside the time that is measured.
#include <cub/cub.cuh>

struct Arrays {
  void *input, *output, *values, *sorted_values;
  long count;
};

// Calls an algorithm to learn how much storage it needs, and then to do the work.
template <class Algorithm> static int run(Algorithm algorithm) {
  static void *storage = nullptr;
  static size_t bytes = 0;
  if (!storage && (algorithm(nullptr, bytes) || cudaMalloc(&storage, bytes))) return 1;
  return algorithm(storage, bytes);
}

extern "C" int cub_sum(cudaStream_t stream, const Arrays *job) {
  return run([&](void *storage, size_t &bytes) {
    return cub::DeviceReduce::Sum(storage, bytes, (float *)job->input, (float *)job->output, int(job->count), stream);
  });
}

extern "C" int cub_exclusive_sum(cudaStream_t stream, const Arrays *job) {
  return run([&](void *storage, size_t &bytes) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, (unsigned *)job->input, (unsigned *)job->output, int(job->count), stream);
  });
}

// Sorts in place, as cutex does, by alternating between the two pairs of buffers.
extern "C" int cub_sort_pairs(cudaStream_t stream, const Arrays *job) {
  cub::DoubleBuffer<unsigned> keys((unsigned *)job->input, (unsigned *)job->output);
  cub::DoubleBuffer<unsigned> values((unsigned *)job->values, (unsigned *)job->sorted_values);
  int status = run([&](void *storage, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, keys, values, int(job->count), 0, 32, stream);
  });
  return status ? status : keys.selector;
}
