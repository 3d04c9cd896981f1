// Transposes an n x n matrix, where 32 divides n, in blocks of 32 x 8. It is right, but slow.
__global__ void transpose(float* out, float const* in, int n) {
  __shared__ float tile[32][32];
  int const x = threadIdx.x;
  int const left = blockIdx.x * 32;
  int const top = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8) {
    tile[y][x] = in[(top + y) * n + left + x];
  }
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) {
    out[(left + y) * n + top + x] = tile[x][y];
  }
}
