// Each fuzz target, on seeded mutations of good inputs. It needs no libFuzzer, so it runs wherever the tests
// do.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "io/containers/member.hpp"
#include "support/random_copy.hpp"
#include "targets.hpp"
#include "transom/threads.hpp"

namespace transom::fuzz {
namespace {

using namespace std::string_literals;
using test::between;
using Inputs = std::vector<std::string>;

void mutate(std::string& input, std::string const& donor, test::Random& random) {
  std::size_t const at = between(random, 0, std::ssize(input));
  std::size_t const length = between(random, 1, 6);
  std::string const piece = donor.substr(between(random, 0, std::ssize(donor)), length);
  switch (random() % 5) {
    case 0:
      input.erase(at, length);
      break;
    case 1:
      input.insert(at, piece);
      break;
    case 2:
      input.replace(at, piece.size(), piece);
      break;
    default:
      input.replace(at, 1, 1, test::one_in(random, 2) ? static_cast<char>(random()) : piece.c_str()[0]);
  }
}

/// `choices` bytes before each input pick its options.
void expect_promises_kept(void (*target)(std::string_view), Inputs const& seeds, int choices, int trials) {
  int const threads = num_threads();
  test::Random random(1);
  int accepted = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::string input = seeds[random() % seeds.size()];
    for (auto count = between(random, 0, 3); count > 0; --count)
      mutate(input, seeds[random() % seeds.size()], random);
    for (int choice = 0; choice < choices; ++choice)
      input.insert(0, 1, test::one_in(random, 8) ? static_cast<char>(random() | 128U) : ' ');
    // With no byte to spare, so that AddressSanitizer sees a read beyond the end.
    std::vector<char> const exact(input.begin(), input.end());
    ASSERT_NO_THROW(accepted += run(target, {exact.data(), exact.size()})) << testing::PrintToString(input);
  }
  set_num_threads(threads);
  EXPECT_GT(accepted, trials / 10);
  EXPECT_LT(accepted, trials);
}

constexpr int text_choices = 9;

Inputs sample_tables() {
  return {"1 2 3\n4 5 6\n",
          "\357\273\277gene,s1,s2\r\nTP53,1,3.5\r\n\"a, \"\"b\"\"\",NA,-1e3\r\n",
          "Title\n\n;x;y\na;1,5;2\nb;3;4,25\n;;\n",
          "# made today\n#id\ta\tb\nx\t1\t2 # two\n#3\t5\t6\n!end\n",
          "\"V1\" \"V2\"\n\"1\" 5 6\n\"2\" 7 8\n",
          "sep=|\n1|(2+3j)|\n0.1D+01|-1.#IND|\n",
          ",0,1\n0, 5,\n1, 7,8\r",
          "x\n1\n\n\"\"\n2\n",
          "\377\3761\0,\0002\0\n\0"s,
          "a,b\n\"" + std::string(300, 'w') + "\n\",1\n" + std::string(300, '7') + ",2\n"};
}

TEST(Fuzz, Cells) { expect_promises_kept(cells, sample_tables(), text_choices + 1, 3000); }

TEST(Fuzz, NumericTable) { expect_promises_kept(numeric_table, sample_tables(), text_choices, 5000); }

TEST(Fuzz, Stream) {
  Inputs const seeds{"1 2\n3 -4\n5 6.5\n", "n k A[n,2]@Title\n2;0,5\n1;2 # c\n3;4\n", "A[3]@1,\"2\",nan\r\n"};
  expect_promises_kept(stream, seeds, text_choices, 2000);
}

TEST(Fuzz, MatrixMarket) {
  Inputs const seeds{"%%MatrixMarket matrix array real general\n% c\n2 2\n1\n2.5\n3\n4\n",
                     "%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 1 2\n"};
  expect_promises_kept(matrix_market, seeds, text_choices, 1000);
}

TEST(Fuzz, Expression) {
  Inputs const seeds{"where(a,b,l)", "(a+b*c-d/e+f//g+h%i)", "sum(d,axis=1)", "(a+f.T)@k.astype(int8)"};
  expect_promises_kept(expression, seeds, 0, 500);
}

TEST(Fuzz, Ptx) {
  std::string const start = R"(.file 1 "a.cu"
.extern .func vprintf(.param .b64 f, .param .b64 a);
.global .b8 text[6] = {37, 42, 100, 37, 115, 0};
.func (.param .b32 r) twice(.param .b32 x) {
.reg .b32 %r<2>; ld.param.b32 %r1, [x]; add.s32 %r1, %r1, %r1; st.param.b32 [r], %r1; ret; }
.entry k(.param .u64 p, .param .u32 n) {
.reg .b32 %r<9>; .reg .b64 %d<9>; .reg .pred %p<3>; .shared .align 16 .b8 s[256]; .local .b8 l[32];
.loc 1 2 3
ld.param.u64 %d1, [p]; mov.u32 %r1, %tid.x; mul.wide.u32 %d2, %r1, 16; add.s64 %d3, %d1, %d2;
)";
  Inputs seeds;
  for (char const* const body :
       {"ld.global.v2.f32 {%r2, %r3}, [%d3+8]; st.shared.u8 [s+3], %r2; bar.sync 0; atom.add.u32 %r4, [%d1], "
        "1;",
        "L: sub.u32 %r1, %r1, 7; setp.gt.s32 %p1|%p2, %r1, 0; @%p1 bra L; shfl.sync.up.b32 %r2, %r1, 1, 0, "
        "-1;",
        "{ .param .b32 a; .param .b32 b; st.param.b32 [a], %r1; call (b), twice, (a); ld.param.b32 %r2, [b]; "
        "}",
        "{ .param .b64 a; .param .b64 b; st.param.b64 [a], text; st.param.b64 [b], %d1; call vprintf, (a, "
        "b); }",
        "cp.async.ca.shared.global [s], [%d3], 16, %r1; cp.async.wait_all; vote.sync.any.pred %p1, !%p2, 15;",
        "cvt.rn.f16x2.f32 %r2, %r1, 0f3F800000; fma.rz.f64 %d4, %d2, 1.5, %d2; bfe.s32 %r3, %r2, 4, %r1;",
        "mov.b64 {%r2, %r3}, %d3; T: .branchtargets A, B; brx.idx %r1, T; A: bar.red.popc.u32 %r2, 1, 32, "
        "%p1; B:"})
    seeds.push_back(start + body + "\n}");
  expect_promises_kept(ptx, seeds, 0, 3000);
}

std::string small_npy() { return io::format_npy_header(*io::npy_dtype_of(int16), {2, 3}) + "123456789012"; }

TEST(Fuzz, Npy) { expect_promises_kept(npy, {small_npy()}, 0, 2000); }

TEST(Fuzz, Npz) {
  std::string const array = small_npy();
  auto const member = os::RandomFile::temporary(testing::TempDir());
  auto const archive = os::RandomFile::temporary(testing::TempDir());
  member.write(0, std::as_bytes(std::span(array)));
  std::string stored(io::write_npz(archive, {{"a", {member, std::ssize(array)}}}), '\0');
  archive.read(0, std::as_writable_bytes(std::span(stored)));
  std::string const deflated =
      "PK\3\4\24\0\0\0\10\0\0\0\41\0\360q\32\304\6\0\0\0\50\0\0\0\5\0\0\0a.npy\253\250\40\16\0\0PK\1"
      "\2\24\3\24\0\0\0\10\0\0\0\41\0\360q\32\304\6\0\0\0\50\0\0\0\5\0\0\0\0\0\0\0\0\0\0\0\200\1\0\0"
      "\0\0a.npyPK\5\6\0\0\0\0\1\0\1\0\63\0\0\0\51\0\0\0\0\0"s;
  expect_promises_kept(npz, {stored, deflated}, 0, 3000);
}

TEST(Fuzz, Safetensors) {
  Inputs seeds;
  for (std::string const json :
       {R"({"w":{"dtype":"BF16","shape":[2,2],"data_offsets":[0,8]}})",
        R"({"__metadata__":{"a":"b"},"x":{"dtype":"F8_E4M3","shape":[4],"data_offsets":[4,8]},)"
        R"("y":{"dtype":"I32","shape":[],"data_offsets":[0,4]}})"}) {
    seeds.push_back(static_cast<char>(json.size()) + std::string(7, '\0') + json + "12345678");
  }
  expect_promises_kept(safetensors, seeds, 0, 3000);
}

}  // namespace
}  // namespace transom::fuzz
