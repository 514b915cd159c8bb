// The NVIDIA library and driver calls that cutex is compared with. As in twins.cu, each function takes a stream and a
// struct of 64-bit words and floats, and returns 0 on success.
#include <cuda.h>
#include <npp.h>

struct Rotation {
  void *input, *output;
  long side, is_rgb;
  double forward[2][3];
};

extern "C" int npp_warp(cudaStream_t stream, const Rotation *job) {
  static NppStreamContext context = [] {
    NppStreamContext c{};
    cudaDeviceProp card;
    cudaGetDeviceProperties(&card, 0);
    c.nMultiProcessorCount = card.multiProcessorCount;
    c.nMaxThreadsPerMultiProcessor = card.maxThreadsPerMultiProcessor;
    c.nMaxThreadsPerBlock = card.maxThreadsPerBlock;
    c.nSharedMemPerBlock = card.sharedMemPerBlock;
    c.nCudaDevAttrComputeCapabilityMajor = card.major;
    c.nCudaDevAttrComputeCapabilityMinor = card.minor;
    c.nStreamFlags = cudaStreamNonBlocking;
    return c;
  }();
  context.hStream = stream;
  int side = job->side, step = side * (job->is_rgb ? 3 : sizeof(float));
  NppiRect all{0, 0, side, side};
  if (job->is_rgb)
    return nppiWarpAffine_8u_C3R_Ctx((Npp8u *)job->input, {side, side}, step, all, (Npp8u *)job->output, step, all, job->forward, NPPI_INTER_LINEAR, context);
  return nppiWarpAffine_32f_C1R_Ctx((float *)job->input, {side, side}, step, all, (float *)job->output, step, all, job->forward, NPPI_INTER_LINEAR, context);
}

struct Touch {
  cudaTextureObject_t image;
  float *out;
};

__global__ void touch(cudaTextureObject_t image, float *out, unsigned count) {
  if (threadIdx.x < count) out[threadIdx.x] = tex2D<float>(image, 0.5f, 0.5f);
}

extern "C" int raw_launch(cudaStream_t stream, Touch *job) {
  static CUfunction function = [] {
    cudaFunction_t found = nullptr;
    cudaGetFuncBySymbol(&found, (void *)touch);
    return found;
  }();
  unsigned count = 1;
  void *parameters[] = {&job->image, &job->out, &count};
  return cuLaunchKernel(function, 1, 1, 1, 256, 1, 1, 0, stream, parameters, nullptr);
}
