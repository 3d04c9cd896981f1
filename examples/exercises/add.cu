// Adds two vectors, 8 elements to a thread. It is right, but slow.
__global__ void add(float* out, float const* a, float const* b, int n) {
  int const id = blockIdx.x * blockDim.x + threadIdx.x;
  for (int step = 0; step < 8; ++step) {
    int const i = id * 8 + step;
    if (i < n) out[i] = a[i] + b[i];
  }
}
