// Runs cutex's test cases in plain CUDA C++ and records the results, so that machines without a GPU can check the CPU
// model against the hardware. ../src/witness.rs describes the files, and ../src/case.rs the enums.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include <cuda.h>

#define CHECK(call)                                                                   \
  if (cudaError_t error = (call)) {                                                   \
    fprintf(stderr, "line %d: %s: %s\n", __LINE__, #call, cudaGetErrorString(error)); \
    exit(1);                                                                          \
  }

enum Geometry : uint32_t { D1, D2, D3, Layered1d, Layered2d, Cube, LayeredCube };
enum Storage : uint32_t { Array, Mipmap, Pitched, Linear };
enum Operation : uint32_t { Sample, Fetch, Gather, Lod, Gradients, Surface };
enum Number : uint32_t { Unsigned, Signed, Float };
enum Reading : uint16_t { Plain, Norm, Srgb };
enum Compression : uint16_t { None, Bc1, Bc2, Bc3, Bc4, Bc5, Bc6h, Bc6hSigned, Bc7 };

struct Header {
  Geometry geometry;
  Storage storage;
  Operation operation;
  Number number;
  Reading reading;
  Compression compression;
  uint32_t channel_bytes, channels, levels;
  uint16_t channel, anisotropy;
  uint32_t queries, size[3];
  uint32_t linear, mip_linear, normalized, seamless, address[3];
  float border[4], bias, least, most;
};

struct Query {
  float x, y, z;
  int layer;
  float lod, dx[3], dy[3];
  int i, j, k;
};

// CUDA C++ has an integer fetch for linear memory only, so the others are PTX.
#define FETCH(shape, list) \
  asm("tex." shape ".v4.u32.s32 {%0, %1, %2, %3}, [%4, {" list "}];" \
      : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w) : "l"(t), "r"(q.i), "r"(q.j), "r"(q.k))

__device__ uint4 fetch(const Header &h, cudaTextureObject_t t, Query q) {
  uint4 r;
  if (h.storage == Linear) return tex1Dfetch<uint4>(t, q.i);
  if (h.geometry == D1 || h.geometry == D2) FETCH("2d", "%5, %6");
  else if (h.geometry == D3) FETCH("3d", "%5, %6, %7, %7");
  else if (h.geometry == Layered1d) FETCH("a1d", "%6, %5");
  else FETCH("a2d", "%7, %5, %6, %6");
  return r;
}

template <class V> __device__ V sample(const Header &h, cudaTextureObject_t t, Query q) {
  if (h.operation == Gather) return tex2Dgather<V>(t, q.x, q.y, h.channel);
  float2 dx2{q.dx[0], q.dx[1]}, dy2{q.dy[0], q.dy[1]};
  float4 dx4{q.dx[0], q.dx[1], q.dx[2], 0}, dy4{q.dy[0], q.dy[1], q.dy[2], 0};
#define ANY(name, dx, dy, ...)                                    \
  return h.operation == Sample ? name<V>(t, __VA_ARGS__)          \
       : h.operation == Lod ? name##Lod<V>(t, __VA_ARGS__, q.lod) \
                            : name##Grad<V>(t, __VA_ARGS__, dx, dy)
  switch (h.geometry) {
    case D1: ANY(tex1D, q.dx[0], q.dy[0], q.x);
    case D2: ANY(tex2D, dx2, dy2, q.x, q.y);
    case D3: ANY(tex3D, dx4, dy4, q.x, q.y, q.z);
    case Layered1d: ANY(tex1DLayered, q.dx[0], q.dy[0], q.x, q.layer);
    case Layered2d: ANY(tex2DLayered, dx2, dy2, q.x, q.y, q.layer);
    case Cube: ANY(texCubemap, dx4, dy4, q.x, q.y, q.z);
    default: ANY(texCubemapLayered, dx4, dy4, q.x, q.y, q.z, q.layer);
  }
}

__global__ void textures(Header h, cudaTextureObject_t t, const Query *queries, uint4 *answers) {
  Query q = queries[threadIdx.x];
  bool integer = h.number != Float && h.reading == Plain;
  uint4 lanes;
  if (h.operation == Fetch) lanes = fetch(h, t, q);
  else if (integer) lanes = sample<uint4>(h, t, q);
  else {
    float4 f = sample<float4>(h, t, q);
    lanes = {__float_as_uint(f.x), __float_as_uint(f.y), __float_as_uint(f.z), __float_as_uint(f.w)};
  }
  // An answer is the bytes of the typed value, padded with zeros.
  unsigned width = integer ? h.channel_bytes : 4, count = h.operation == Gather ? 4 : h.channels;
  for (unsigned c = 0; c < count; c++) memcpy((char *)(answers + threadIdx.x) + c * width, &lanes.x + c, width);
}

template <class T> __global__ void surfaces(Header h, cudaSurfaceObject_t s, bool write, const Query *queries, uint4 *answers) {
  Query q = queries[threadIdx.x];
  unsigned seed = ((q.i ^ unsigned(q.j) << 11 ^ unsigned(q.k) << 22) + 1) * 0x9e3779b9;
  uint4 pattern{seed, ~seed, seed >> 3, seed << 5};
  T value;
  memcpy(&value, &pattern, sizeof value);
  // x is in bytes. An index that would overflow is out of range anyway, so another such index replaces it.
  int x = unsigned(q.i) < 1 << 24 ? q.i * int(sizeof value) : -int(sizeof value);
#define BOTH(name, ...)                                                 \
  if (write) name##write(value, s, __VA_ARGS__, cudaBoundaryModeZero);  \
  else name##read(&value, s, __VA_ARGS__, cudaBoundaryModeZero);        \
  break
  switch (h.geometry) {
    case D1: BOTH(surf1D, x);
    case D2: BOTH(surf2D, x, q.j);
    case D3: BOTH(surf3D, x, q.j, q.k);
    case Layered1d: BOTH(surf1DLayered, x, min(unsigned(q.j), 0xffffu));
    case Layered2d: BOTH(surf2DLayered, x, q.j, min(unsigned(q.k), 0xffffu));
    case Cube: BOTH(surfCubemap, x, q.j, min(unsigned(q.k), 0xffffu));
    default: BOTH(surfCubemapLayered, x, q.j, min(unsigned(q.k), 0xffffu));
  }
  if (!write) memcpy(answers + threadIdx.x, &value, sizeof value);
}

static unsigned axes(const Header &h) { return h.geometry == D1 || h.geometry == Layered1d ? 1 : h.geometry == D3 ? 3 : 2; }

static std::vector<char> take(FILE *in, size_t bytes) {
  std::vector<char> data(bytes);
  if (fread(data.data(), 1, bytes, in) != bytes) fprintf(stderr, "the cases are cut short\n"), exit(1);
  return data;
}

static cudaChannelFormatDesc compressed_format(const Header &h) {
#define KIND(name) cudaCreateChannelDesc<cudaChannelFormatKind##name>()
  bool srgb = h.reading == Srgb, is_signed = h.number == Signed;
  switch (h.compression) {
    case Bc1: return srgb ? KIND(UnsignedBlockCompressed1SRGB) : KIND(UnsignedBlockCompressed1);
    case Bc2: return srgb ? KIND(UnsignedBlockCompressed2SRGB) : KIND(UnsignedBlockCompressed2);
    case Bc3: return srgb ? KIND(UnsignedBlockCompressed3SRGB) : KIND(UnsignedBlockCompressed3);
    case Bc4: return is_signed ? KIND(SignedBlockCompressed4) : KIND(UnsignedBlockCompressed4);
    case Bc5: return is_signed ? KIND(SignedBlockCompressed5) : KIND(UnsignedBlockCompressed5);
    case Bc6h: return KIND(UnsignedBlockCompressed6H);
    case Bc6hSigned: return KIND(SignedBlockCompressed6H);
    default: return srgb ? KIND(UnsignedBlockCompressed7SRGB) : KIND(UnsignedBlockCompressed7);
  }
}

// The driver counts a copy to a compressed array in rows of blocks.
static void upload_blocks(const Header &h, FILE *in, cudaArray_t array, cudaExtent size) {
  CUDA_MEMCPY3D copy{};
  copy.srcPitch = copy.WidthInBytes = (size.width + 3) / 4 * (h.compression == Bc1 || h.compression == Bc4 ? 8 : 16);
  copy.srcHeight = copy.Height = (size.height + 3) / 4;
  copy.Depth = size.depth;
  auto data = take(in, copy.WidthInBytes * copy.Height * copy.Depth);
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = data.data();
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = CUarray(array);
  CHECK(cudaError_t(cuMemcpy3D(&copy)));
}

// Makes a case's storage from the texels that come next in the file. `levels` gets each level's array.
static cudaResourceDesc store(const Header &h, FILE *in, std::vector<cudaArray_t> &levels) {
  int bits = 8 * h.channel_bytes;
  auto kind = h.number == Float ? cudaChannelFormatKindFloat : h.number == Signed ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
  auto format = cudaCreateChannelDesc(bits, bits * (h.channels > 1), bits * (h.channels > 2), bits * (h.channels > 2), kind);
  if (h.compression != None) format = compressed_format(h);
  size_t texel = h.channel_bytes * h.channels, row = h.size[0] * texel;
  cudaResourceDesc resource{};
  if (h.storage == Pitched || h.storage == Linear) {
    size_t pitch = (row + 31) / 32 * 32;
    void *memory;
    CHECK(cudaMalloc(&memory, pitch * h.size[1]));
    CHECK(cudaMemcpy2D(memory, pitch, take(in, row * h.size[1]).data(), row, row, h.size[1], cudaMemcpyHostToDevice));
    resource.resType = h.storage == Linear ? cudaResourceTypeLinear : cudaResourceTypePitch2D;
    if (h.storage == Linear) resource.res.linear = {memory, format, row};
    else resource.res.pitch2D = {memory, format, h.size[0], h.size[1], pitch};
    return resource;
  }
  bool layered = h.geometry == Layered1d || h.geometry == Layered2d || h.geometry == LayeredCube;
  unsigned flags = layered * cudaArrayLayered | (h.geometry >= Cube) * cudaArrayCubemap | (h.operation == Surface) * cudaArraySurfaceLoadStore;
  if (h.operation == Gather && std::max(h.size[0], h.size[1]) <= 16384) flags |= cudaArrayTextureGather;
  cudaExtent extent{h.size[0], axes(h) > 1 ? h.size[1] : 0, h.geometry == Layered1d ? h.size[1] : h.geometry >= D3 ? h.size[2] : 0};
  levels.resize(h.levels);
  if (h.storage == Mipmap) {
    resource.resType = cudaResourceTypeMipmappedArray;
    CHECK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, extent, h.levels, flags));
    for (unsigned l = 0; l < h.levels; l++) CHECK(cudaGetMipmappedArrayLevel(&levels[l], resource.res.mipmap.mipmap, l));
  } else {
    CHECK(cudaMalloc3DArray(&levels[0], &format, extent, flags));
    resource.res.array.array = levels[0];
  }
  for (unsigned l = 0; l < h.levels; l++) {
    auto shrunk = [&](size_t length, unsigned axis) { return std::max<size_t>(axis < axes(h) ? length >> l : length, 1); };
    cudaMemcpy3DParms copy{};
    copy.extent = {shrunk(extent.width, 0), shrunk(extent.height, 1), shrunk(extent.depth, 2)};
    if (h.compression != None) {
      upload_blocks(h, in, levels[l], copy.extent);
      continue;
    }
    auto data = take(in, copy.extent.width * copy.extent.height * copy.extent.depth * texel);
    copy.srcPtr = {data.data(), copy.extent.width * texel, copy.extent.width, copy.extent.height};
    copy.dstArray = levels[l];
    copy.kind = cudaMemcpyHostToDevice;
    CHECK(cudaMemcpy3D(&copy));
  }
  return resource;
}

static void answer(const Header &h, cudaResourceDesc resource, const std::vector<cudaArray_t> &levels, Query *queries, uint4 *answers) {
  if (h.operation == Surface) {
    cudaResourceDesc level{};
    level.res.array.array = levels[std::min(h.levels, 2u) - 1];
    cudaSurfaceObject_t s;
    CHECK(cudaCreateSurfaceObject(&s, &level));
    unsigned texel = h.channel_bytes * h.channels;
    auto kernel = texel == 1 ? surfaces<unsigned char> : texel == 2 ? surfaces<unsigned short> : texel == 4 ? surfaces<unsigned> : texel == 8 ? surfaces<uint2> : surfaces<uint4>;
    kernel<<<1, h.queries / 2>>>(h, s, true, queries, answers);
    kernel<<<1, h.queries>>>(h, s, false, queries, answers);
    return;
  }
  cudaTextureDesc sampler{};
  // Unused axes clamp: with a border along y, a 1D array's linear filter would mix half of it in.
  for (unsigned axis = 0; axis < 3; axis++) sampler.addressMode[axis] = axis < axes(h) ? cudaTextureAddressMode(h.address[axis]) : cudaAddressModeClamp;
  sampler.filterMode = cudaTextureFilterMode(h.linear && h.storage != Linear);
  sampler.readMode = h.reading == Plain ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
  sampler.sRGB = h.reading == Srgb;
  sampler.normalizedCoords = h.normalized;
  sampler.seamlessCubemap = h.seamless;
  memcpy(sampler.borderColor, h.border, sizeof h.border);
  if (h.storage == Mipmap) {
    sampler.mipmapFilterMode = cudaTextureFilterMode(h.mip_linear);
    sampler.mipmapLevelBias = h.bias, sampler.minMipmapLevelClamp = h.least, sampler.maxMipmapLevelClamp = h.most;
    sampler.maxAnisotropy = h.anisotropy;
    sampler.disableTrilinearOptimization = 1;
  }
  cudaTextureObject_t t;
  CHECK(cudaCreateTextureObject(&t, &resource, &sampler, nullptr));
  textures<<<1, h.queries>>>(h, t, queries, answers);
}

int main(int argc, char **argv) {
  FILE *in = argc == 3 ? fopen(argv[1], "rb") : nullptr, *out = in ? fopen(argv[2], "wb") : nullptr;
  if (!out) return fprintf(stderr, "usage: witness CASES OUTPUT\n"), 2;
  cudaDeviceProp card{};
  CHECK(cudaGetDeviceProperties(&card, 0));
  fwrite(take(in, 8).data(), 1, 8, out);
  fwrite(card.name, 1, 64, out);
  Query *queries;
  uint4 *answers, results[1024];
  CHECK(cudaMalloc(&queries, 1024 * sizeof *queries));
  CHECK(cudaMalloc(&answers, sizeof results));
  int count = 0;
  // The cases' storage is small, so it is not freed before the program ends.
  for (Header h; fread(&h, sizeof h, 1, in) == 1; count++) {
    std::vector<cudaArray_t> levels;
    cudaResourceDesc resource = store(h, in, levels);
    CHECK(cudaMemcpy(queries, take(in, h.queries * sizeof(Query)).data(), h.queries * sizeof(Query), cudaMemcpyHostToDevice));
    CHECK(cudaMemset(answers, 0, sizeof results));
    answer(h, resource, levels, queries, answers);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(results, answers, sizeof results, cudaMemcpyDeviceToHost));
    fwrite(results, sizeof(uint4), h.queries, out);
  }
  printf("recorded %d cases on %s\n", count, card.name);
  return fclose(out) != 0;
}
