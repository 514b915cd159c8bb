// A kernel that knows nothing of cutex. foreign.ptx is `nvcc --ptx -arch=sm_75 foreign.cu`.
extern "C" __global__ void shift(cudaTextureObject_t image, cudaSurfaceObject_t copy, float *sums, float by) {
  float value = tex2D<float>(image, threadIdx.x + 0.5f + by, 0.5f);
  surf2Dwrite(value, copy, threadIdx.x * sizeof(float), 0);
  sums[threadIdx.x] = value + by;
}
