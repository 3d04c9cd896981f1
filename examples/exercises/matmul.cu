// Multiplies n x n matrices, where 16 divides n, in blocks of 16 x 16. It is wrong, and also slow.
__global__ void matmul(float* c, float const* a, float const* b, int n) {
  __shared__ float a_tile[16][16];
  __shared__ float b_tile[16][16];
  int const x = threadIdx.y;
  int const y = threadIdx.x;
  int const row = blockIdx.y * 16 + y;
  int const column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int first = 0; first < n; first += 16) {
    a_tile[y][x] = a[row * n + first + x];
    b_tile[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int term = 0; term < 16; ++term) sum += a_tile[y][term] * b_tile[term][x];
  }
  c[row * n + column] = sum;
}
