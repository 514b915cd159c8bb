// Line-for-line CUDA C++ equivalents of the examples' and the benchmarks' kernels, with the same block sizes.
#include <cuda_runtime.h>

// The argument of every twin_* function. src/twins.rs shows what each one stores in the fields.
struct Job {
  unsigned long long handles[4], size[2];
  float values[10];
};

static dim3 blocks(const Job *job, unsigned x, unsigned y) { return {unsigned(job->size[0] + x - 1) / x, unsigned(job->size[1] + y - 1) / y}; }

__device__ float4 add_scaled(float4 a, float4 b, float f) { return {a.x + b.x * f, a.y + b.y * f, a.z + b.z * f, a.w + b.w * f}; }
__device__ float3 add_scaled(float3 a, float3 b, float f) { return {a.x + b.x * f, a.y + b.y * f, a.z + b.z * f}; }

#define PIXEL(width, height)                                                                  \
  unsigned px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y; \
  if (px >= width || py >= height) return;                                                    \
  float x = px + 0.5f, y = py + 0.5f

__global__ void straighten(cudaTextureObject_t raw, float2 centre, float cos, float sin, float *out, unsigned width, unsigned height) {
  PIXEL(width, height);
  float dx = x - centre.x, dy = y - centre.y;
  float u = fmaf(cos, dx, fmaf(-sin, dy, centre.x));
  float v = fmaf(sin, dx, fmaf(cos, dy, centre.y));
  float upper = tex2D<float>(raw, u - 0.5f, v - 0.5f) + tex2D<float>(raw, u + 0.5f, v - 0.5f);
  float lower = tex2D<float>(raw, u - 0.5f, v + 0.5f) + tex2D<float>(raw, u + 0.5f, v + 0.5f);
  out[py * width + px] = 0.25f * (upper + lower);
}

extern "C" int twin_straighten(cudaStream_t stream, const Job *job) {
  const float *v = job->values;
  straighten<<<blocks(job, 32, 8), {32, 8}, 0, stream>>>(job->handles[0], {v[0], v[1]}, v[2], v[3], (float *)job->handles[1], job->size[0], job->size[1]);
  return cudaGetLastError();
}

__global__ void grow(cudaTextureObject_t field, float step, cudaSurfaceObject_t next, unsigned side) {
  const float DT = 0.1f, KAPPA = 1.0f;
  unsigned px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y, pz = blockIdx.z * blockDim.z + threadIdx.z;
  if (px >= side || py >= side || pz >= side) return;
  float x = (px + 0.5f) * step, y = (py + 0.5f) * step, z = (pz + 0.5f) * step;
  float4 here = tex3D<float4>(field, x, y, z);
  float4 laplacian{here.x * -6, here.y * -6, here.z * -6, here.w * -6};
  for (float offset : {-step, step}) {
    laplacian = add_scaled(laplacian, tex3D<float4>(field, x + offset, y, z), 1);
    laplacian = add_scaled(laplacian, tex3D<float4>(field, x, y + offset, z), 1);
    laplacian = add_scaled(laplacian, tex3D<float4>(field, x, y, z + offset), 1);
  }
  float squares = here.x * here.x + here.y * here.y + here.z * here.z + here.w * here.w;
  auto moved = [&](float eta, float curve) { return eta + DT * (KAPPA * curve + eta * (2 * eta * eta + (1 - 3 * squares))); };
  float4 value{moved(here.x, laplacian.x), moved(here.y, laplacian.y), moved(here.z, laplacian.z), moved(here.w, laplacian.w)};
  surf3Dwrite(value, next, px * sizeof value, py, pz, cudaBoundaryModeZero);
}

extern "C" int twin_grow(cudaStream_t stream, const Job *job) {
  unsigned side = job->size[0];
  grow<<<{(side + 31) / 32, (side + 3) / 4, (side + 1) / 2}, {32, 4, 2}, 0, stream>>>(job->handles[0], job->values[0], job->handles[1], side);
  return cudaGetLastError();
}

__global__ void view(cudaTextureObject_t field, float4 *out, unsigned width, unsigned height) {
  const unsigned STEPS = 256;
  const float3 RIGHT{1.44f, 0, -1.08f}, DOWN{-0.48f, 1.61f, -0.64f}, AHEAD{0.97f, 0.80f, 1.29f};
  PIXEL(width, height);
  float u = x / width, v = y / height;
  float3 start = add_scaled(add_scaled(add_scaled(float3{0.5f, 0.5f, 0.5f}, RIGHT, u - 0.5f), DOWN, v - 0.5f), AHEAD, -0.5f);
  float4 light{};
  float clear = 1;
  for (unsigned i = 0; i < STEPS; i++) {
    float3 place = add_scaled(start, AHEAD, i * (1.0f / STEPS));
    if (fabsf(place.x - 0.5f) < 0.5f && fabsf(place.y - 0.5f) < 0.5f && fabsf(place.z - 0.5f) < 0.5f) {
      float4 eta = tex3D<float4>(field, place.x, place.y, place.z);
      light = add_scaled(light, {eta.x * eta.x, eta.y * eta.y, eta.z * eta.z, eta.w * eta.w}, 0.2f * clear);
      clear *= 0.8f;
    }
  }
  out[py * width + px] = light;
}

extern "C" int twin_view(cudaStream_t stream, const Job *job) {
  view<<<blocks(job, 32, 8), {32, 8}, 0, stream>>>(job->handles[0], (float4 *)job->handles[1], job->size[0], job->size[1]);
  return cudaGetLastError();
}

struct Fluid {
  cudaTextureObject_t particles, sorted, starts;
  float reach_squared, normalization;
};

__global__ void density(Fluid fluid, float *out, unsigned count) {
  const int CELLS = 50;
  unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= count) return;
  float4 own = tex1Dfetch<float4>(fluid.particles, tex1Dfetch<unsigned>(fluid.sorted, at));
  int cx = own.x * CELLS, cy = own.y * CELLS, cz = own.z * CELLS;
  float sum = 0;
  for (int k = max(cz - 1, 0); k < min(cz + 2, CELLS); k++) {
    for (int j = max(cy - 1, 0); j < min(cy + 2, CELLS); j++) {
      int row = (k * CELLS + j) * CELLS;
      unsigned end = tex1Dfetch<unsigned>(fluid.starts, row + min(cx + 2, CELLS));
      for (unsigned slot = tex1Dfetch<unsigned>(fluid.starts, row + max(cx - 1, 0)); slot < end; slot++) {
        float4 other = tex1Dfetch<float4>(fluid.particles, tex1Dfetch<unsigned>(fluid.sorted, slot));
        float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        float gap = fmaxf(fmaf(-dx, dx, fmaf(-dy, dy, fmaf(-dz, dz, fluid.reach_squared))), 0);
        sum = fmaf(other.w * gap, gap * gap, sum);
      }
    }
  }
  out[at] = sum * fluid.normalization;
}

extern "C" int twin_density(cudaStream_t stream, const Job *job) {
  Fluid fluid{job->handles[0], job->handles[1], job->handles[2], job->values[0], job->values[1]};
  density<<<blocks(job, 256, 1), 256, 0, stream>>>(fluid, (float *)job->handles[3], job->size[0]);
  return cudaGetLastError();
}

struct Pair {
  float near, far, weight;
};

__device__ float outer_share(float t) { return t * t * (((t * 0.17821725f - 0.40139022f) * t + 0.3581641f) * t + 0.06532239f); }

__device__ Pair pair(float coordinate) {
  float from_centre = coordinate - 0.5f, index = floorf(from_centre), t = from_centre - index;
  float weight = ((t * (-1.0f / 3) + 0.5f) * t + 0.5f) * t + 1.0f / 6;
  return {index + (0.5f - outer_share(1 - t)), index + (1.5f + outer_share(t)), weight};
}

__device__ float mix(float a, float b, float t) { return a * (1 - t) + b * t; }

__global__ void cubic(cudaTextureObject_t image, float3 a, float3 b, float *out, unsigned width, unsigned height) {
  PIXEL(width, height);
  Pair u = pair(fmaf(a.x, x, fmaf(a.y, y, a.z))), v = pair(fmaf(b.x, x, fmaf(b.y, y, b.z)));
  float upper = mix(tex2D<float>(image, u.near, v.near), tex2D<float>(image, u.far, v.near), u.weight);
  float lower = mix(tex2D<float>(image, u.near, v.far), tex2D<float>(image, u.far, v.far), u.weight);
  out[py * width + px] = mix(upper, lower, v.weight);
}

extern "C" int twin_cubic(cudaStream_t stream, const Job *job) {
  const float *v = job->values;
  cubic<<<blocks(job, 32, 8), {32, 8}, 0, stream>>>(job->handles[0], {v[0], v[1], v[2]}, {v[3], v[4], v[5]}, (float *)job->handles[1], job->size[0], job->size[1]);
  return cudaGetLastError();
}

constexpr unsigned TAPS = 9, WIDE = 32 + TAPS - 1, HIGH = 16 + TAPS - 1;

struct Weights {
  float of[TAPS];
};

__global__ void __launch_bounds__(512) smooth(const float *__restrict__ image, Weights weights, float *__restrict__ out, unsigned width, unsigned height) {
  __shared__ float patch[WIDE * HIGH], rows[32 * HIGH];
  unsigned left = blockIdx.x * 32 - TAPS / 2, top = blockIdx.y * 16 - TAPS / 2, number = threadIdx.y * 32 + threadIdx.x;
#pragma unroll
  for (unsigned round = 0; round < (WIDE * HIGH + 511) / 512; round++) {
    unsigned i = round * 512 + number, x = left + i % WIDE, y = top + i / WIDE;
    if (i < WIDE * HIGH) patch[i] = x < width && y < height ? image[y * width + x] : 0;
  }
  __syncthreads();
#pragma unroll
  for (unsigned round = 0; round < (32 * HIGH + 511) / 512; round++) {
    unsigned i = round * 512 + number;
    if (i >= 32 * HIGH) break;
    float sum = 0;
    for (unsigned k = 0; k < TAPS; k++) sum += weights.of[k] * patch[i / 32 * WIDE + i % 32 + k];
    rows[i] = sum;
  }
  __syncthreads();
  unsigned px = blockIdx.x * 32 + threadIdx.x, py = blockIdx.y * 16 + threadIdx.y;
  if (px < width && py < height) {
    float sum = 0;
    for (unsigned k = 0; k < TAPS; k++) sum += weights.of[k] * rows[number + 32 * k];
    out[py * width + px] = sum;
  }
}

extern "C" int twin_smooth(cudaStream_t stream, const Job *job) {
  Weights weights;
  for (unsigned k = 0; k < TAPS; k++) weights.of[k] = job->values[k];
  smooth<<<blocks(job, 32, 16), {32, 16}, 0, stream>>>((float *)job->handles[0], weights, (float *)job->handles[1], job->size[0], job->size[1]);
  return cudaGetLastError();
}

constexpr unsigned ITEMS = 8, ALL = 0xffffffff;

__global__ void __launch_bounds__(256) block_sums(const float *__restrict__ input, float *__restrict__ out, unsigned count) {
  __shared__ float totals[8];
  float sum = 0;
#pragma unroll
  for (unsigned item = 0; item < ITEMS; item++) {
    unsigned i = (blockIdx.x * ITEMS + item) * 256 + threadIdx.x;
    sum += i < count ? input[i] : 0;
  }
  for (unsigned distance = 1; distance < 32; distance *= 2) sum += __shfl_down_sync(ALL, sum, distance);
  if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned warp = 1; warp < 8; warp++) sum += totals[warp];
  out[blockIdx.x] = sum;
}

extern "C" int twin_block_sums(cudaStream_t stream, const Job *job) {
  block_sums<<<blocks(job, 256 * ITEMS, 1), 256, 0, stream>>>((float *)job->handles[0], (float *)job->handles[1], job->size[0]);
  return cudaGetLastError();
}

__global__ void __launch_bounds__(256) block_scans(const float4 *__restrict__ input, float4 *__restrict__ out, unsigned count) {
  __shared__ float totals[8];
  unsigned i = blockIdx.x * 256 + threadIdx.x, lane = threadIdx.x % 32;
  float4 own = i < count ? input[i] : float4{};
  own.y += own.x, own.z += own.y, own.w += own.z;
  float within = own.w;
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    float below = __shfl_up_sync(ALL, within, distance);
    if (lane >= distance) within += below;
  }
  if (lane == 31) totals[threadIdx.x / 32] = within;
  __syncthreads();
  float before = 0, below = __shfl_up_sync(ALL, within, 1);
  for (unsigned warp = 0; warp < 7; warp++)
    if (warp < threadIdx.x / 32) before += totals[warp];
  if (lane > 0) before += below;
  if (i < count) out[i] = {before + own.x, before + own.y, before + own.z, before + own.w};
}

extern "C" int twin_block_scans(cudaStream_t stream, const Job *job) {
  block_scans<<<blocks(job, 256, 1), 256, 0, stream>>>((float4 *)job->handles[0], (float4 *)job->handles[1], job->size[0]);
  return cudaGetLastError();
}

__global__ void waves(unsigned count, float *out, unsigned width, unsigned height) {
  PIXEL(width, height);
  float sum = 0;
  for (unsigned wave = 0; wave < count; wave++) {
    float frequency = fmaf(wave, 0.001f, 0.01f);
    sum = fmaf(sinf(frequency * x), cosf(frequency * y), sum);
  }
  out[py * width + px] = sum;
}

extern "C" int twin_waves(cudaStream_t stream, const Job *job) {
  waves<<<blocks(job, 32, 8), {32, 8}, 0, stream>>>(job->values[0], (float *)job->handles[0], job->size[0], job->size[1]);
  return cudaGetLastError();
}
