// Built against the installed package, with Eigen and CUDA's mdspan where those are present.
#include <array>
#include <cstdio>
#include <numeric>
#include <span>
#include <vector>

#include <transom/transom.hpp>

#ifdef WITH_EIGEN
#include <Eigen/Core>
#endif
#ifdef WITH_MDSPAN
#include <cuda/std/mdspan>
#endif

namespace {

void show(char const* name, transom::ConstView const& given) {
  std::vector<int> elements(given.size());
  transom::copy(transom::view(elements, given.shape()), given);
  std::printf("%s %s", name, to_string(given.shape()).c_str());
  for (int const element : elements) std::printf(" %d", element);
  std::puts("");
}

}  // namespace

int main() {
  using transom::view;
  std::vector<int> six(6);
  std::iota(six.begin(), six.end(), 0);
  static_assert(std::is_same_v<decltype(view(six)), transom::View>);
  static_assert(std::is_same_v<decltype(view(std::as_const(six))), transom::ConstView>);
  static_assert(std::is_same_v<decltype(view(std::span(six))), transom::View>);
  show("vector", view(six, {2, 3}).transposed());
  show("one axis", view(six, {6}));
  show("columns", transom::column_major(six, {2, 3}));
  show("span", view(std::span(six).subspan(4)));
  show("array", view(std::array{7, 8}));
  show("empty", view(std::vector<int>()));
  try {
    show("too short", view(six, {2, 4}));
  } catch (transom::Error const& error) {
    std::puts(error.what());
  }
#ifdef WITH_EIGEN
  Eigen::MatrixXi const matrix = Eigen::Map<Eigen::Matrix<int, 2, 3, Eigen::RowMajor>>(six.data());
  Eigen::MatrixXi product = Eigen::MatrixXi::Zero(3, 2);
  transom::matmul(view(product.bottomRows(2)), view(matrix), view(matrix.transpose()));
  show("product", view(product));
  show("row", view(matrix.row(1)));
  show("diagonal", view(matrix.diagonal()));
  show("every other", view(Eigen::Map<Eigen::VectorXi, 0, Eigen::InnerStride<2>>(six.data(), 3)));
#endif
#ifdef WITH_MDSPAN
  namespace cs = cuda::std;
  show("right", view(cs::mdspan(six.data(), 2, 3)));
  show("left", view(cs::mdspan<int const, cs::extents<int, 2, 3>, cs::layout_left>(six.data())));
  show("strided",
       view(cs::mdspan(six.data(), cs::layout_stride::mapping(cs::dextents<int, 1>(2), cs::array{4}))));
  show("no axes", view(cs::mdspan<int, cs::extents<int>>(&six[5])));
#endif
}
