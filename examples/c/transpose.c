/* Transposes a 2 x 3 matrix through the C ABI. */
#include <stdio.h>

#include <transom/transom.h>

int main(void) {
  float const a[2][3] = {{1, 2, 3}, {4, 5, 6}};
  float b[3][2];

  transom_dtype const float32 = {TRANSOM_KIND_REAL, sizeof(float)};
  transom_device const cpu = {TRANSOM_DEVICE_CPU, 0};
  int64_t const a_shape[] = {2, 3};
  int64_t const b_shape[] = {3, 2};
  transom_view in;
  transom_view out;
  if (transom_make_view(&in, a, float32, 2, a_shape, NULL, cpu) != TRANSOM_OK ||
      transom_make_view(&out, b, float32, 2, b_shape, NULL, cpu) != TRANSOM_OK ||
      transom_transposed(&in, &in, NULL) != TRANSOM_OK || transom_copy(&out, &in, NULL) != TRANSOM_OK) {
    fprintf(stderr, "%s\n", transom_last_error());
    return 1;
  }

  for (int row = 0; row < 3; ++row) printf("%g %g\n", b[row][0], b[row][1]);
  return 0;
}
