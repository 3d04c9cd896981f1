// Adds up n numbers, in blocks of 256. It often gives the right answer.
__global__ void sum(int* total, int const* in, int n) {
  __shared__ int sums[256];
  int const x = threadIdx.x;
  int const i = blockIdx.x * 256 + x;
  if (i < n) sums[x] = in[i];
  for (int half = 128; half > 0; half /= 2) {
    if (half >= 32) __syncthreads();
    if (x < half) sums[x] += sums[x + half];
  }
  if (x == 0) *total += sums[0];
}
