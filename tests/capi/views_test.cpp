#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <string>
#include <thread>

#include "helpers.hpp"

namespace {

/// Overlaps, and so needs scratch.
transom_status transpose_in_place(Six& data, transom_options const* options) {
  transom_view const out = matrix(data, 3, 2);
  transom_view in = matrix(data, 2, 3);
  EXPECT_EQ(transom_transposed(&in, &in, nullptr), TRANSOM_OK);
  return transom_copy(&out, &in, options);
}

TEST(CAbi, CopiesBetweenLayouts) {
  Six const a{1, 2, 3, 4, 5, 6};
  Six b{};
  std::array<std::int64_t, 2> const shape{2, 3};
  std::array<std::int64_t, 2> const mirrored{12, -4};
  std::array<std::int64_t, 2> const axes{-1, 0};
  transom_view in{};
  ASSERT_EQ(transom_make_view(&in, &a[2], c_int32, 2, shape.data(), mirrored.data(), {}), TRANSOM_OK);
  ASSERT_EQ(transom_transposed(&in, &in, axes.data()), TRANSOM_OK);
  transom_view const out = matrix(b, 3, 2);
  ASSERT_EQ(transom_copy(&out, &in, nullptr), TRANSOM_OK);
  EXPECT_EQ(b, (Six{3, 6, 2, 5, 1, 4}));

  ASSERT_EQ(transom_make_view(&in, a.data(), c_int32, 0, nullptr, nullptr, {}), TRANSOM_OK);
  ASSERT_EQ(transom_copy(&out, &in, nullptr), TRANSOM_OK);
  EXPECT_EQ(b, (Six{1, 1, 1, 1, 1, 1}));
}

TEST(CAbi, ReportsBadArgumentsAsAStatusAndAMessage) {
  Six const a{};
  transom_view view = matrix(a, 2, 3);
  EXPECT_EQ(outcome(transom_copy(nullptr, &view, nullptr)), "1: copy: out is null");
  EXPECT_EQ(outcome(transom_copy(&view, nullptr, nullptr)), "1: copy: in is null");
  EXPECT_EQ(outcome(transom_transposed(nullptr, &view, nullptr)), "1: transpose: result is null");
  EXPECT_EQ(outcome(transom_make_view(&view, a.data(), c_int32, 2, nullptr, nullptr, {})),
            "1: view: shape is null");
  EXPECT_EQ(outcome(transom_num_threads(nullptr)), "1: num_threads: count is null");

  view.device = {TRANSOM_DEVICE_CUDA, 999};
  EXPECT_EQ(transom_copy(&view, &view, nullptr), TRANSOM_DEVICE_UNAVAILABLE);
  view.dtype.kind = 77;
  EXPECT_EQ(outcome(transom_copy(&view, &view, nullptr)), "1: view: there is no dtype of kind 77 of 4 bytes");
  view.rank = 65;
  EXPECT_EQ(outcome(transom_copy(&view, &view, nullptr)), "1: view: rank 65 is above 64");
}

TEST(CAbi, EachThreadHasItsOwnMessage) {
  ASSERT_EQ(transom_num_threads(nullptr), TRANSOM_INVALID_ARGUMENT);
  std::thread([] {
    EXPECT_STREQ(transom_last_error(), "");
    EXPECT_EQ(transom_set_num_threads(-1), TRANSOM_INVALID_ARGUMENT);
  }).join();
  EXPECT_STREQ(transom_last_error(), "num_threads: count is null");
}

TEST(CAbi, OptionsMustBeInitialised) {
  Six data{1, 2, 3, 4, 5, 6};
  transom_options options = TRANSOM_OPTIONS_INIT;
  options.dtype = &c_int32;
  EXPECT_EQ(transpose_in_place(data, &options), TRANSOM_OK);
  options.size = 0;
  EXPECT_EQ(outcome(transpose_in_place(data, &options)),
            "1: copy: the size of the options is 0; start from TRANSOM_OPTIONS_INIT");
  EXPECT_EQ(data, (Six{1, 4, 2, 5, 3, 6}));
}

TEST(CAbi, UsesTheCallersAllocatorAndLetsNoExceptionOut) {
  std::string log;
  transom_allocator allocator{&log, nullptr, nullptr};
  transom_options options = TRANSOM_OPTIONS_INIT;
  options.allocator = &allocator;
  Six data{1, 2, 3, 4, 5, 6};
  EXPECT_EQ(transpose_in_place(data, &options), TRANSOM_INVALID_ARGUMENT);

  allocator.allocate = [](void* context, std::size_t bytes, transom_device, void*) {
    *static_cast<std::string*>(context) += "+" + std::to_string(bytes);
    return std::malloc(bytes);
  };
  allocator.deallocate = [](void* context, void* memory, std::size_t bytes, transom_device, void*) {
    *static_cast<std::string*>(context) += "-" + std::to_string(bytes);
    std::free(memory);
  };
  EXPECT_EQ(transpose_in_place(data, &options), TRANSOM_OK);
  EXPECT_EQ(log, "+24-24");

  allocator.allocate = [](void*, std::size_t, transom_device, void*) -> void* { return nullptr; };
  EXPECT_EQ(transpose_in_place(data, &options), TRANSOM_OUT_OF_MEMORY);
  allocator.allocate = [](void*, std::size_t, transom_device, void*) -> void* { throw 1; };
  EXPECT_EQ(transpose_in_place(data, &options), TRANSOM_UNEXPECTED_FAILURE);
  EXPECT_EQ(data, (Six{1, 4, 2, 5, 3, 6}));
}

TEST(CAbi, SetsTheNumberOfThreads) {
  int count = 0;
  ASSERT_EQ(transom_set_num_threads(3), TRANSOM_OK);
  ASSERT_EQ(transom_num_threads(&count), TRANSOM_OK);
  EXPECT_EQ(count, 3);
  EXPECT_EQ(transom_set_num_threads(0), TRANSOM_OK);
}

}  // namespace
