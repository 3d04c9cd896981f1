// Cases are kept as tab-separated text, so that the command and the scripts that score other libraries read
// the same file. The first line tells which kind it holds:
//
//     suite  name  dtype    shape    axes              suite  name  expression  operands
//     mine   flat  float32  640,480  1,0               mine   both  A + B.T     A=int32[64,48] B=int32[48,64]
//
//     suite  name  a            b              result  values
//     mine   wide  int8[64,48]  int8[80,48].T  int32   all
#pragma once

#include <filesystem>
#include <string_view>
#include <variant>
#include <vector>

#include "bench/cases.hpp"

namespace transom::bench {

/// Never empty.
using CaseTable = std::variant<std::vector<Case>, std::vector<ExpressionCase>, std::vector<MatmulCase>>;

/// Errors name `source` and the line.
CaseTable parse_cases(std::string_view text, std::string_view source);

CaseTable read_cases(std::filesystem::path const& file);

/// bench/permute.tsv, which is compiled in.
CaseTable builtin_permutations();
/// bench/inplace.tsv and bench/expressions.tsv, likewise.
CaseTable builtin_in_place();
CaseTable builtin_expressions();
/// bench/matmul-gpu.tsv or bench/matmul-cpu.tsv, whose cases are smaller.
CaseTable builtin_matmuls(bool for_gpu);

/// From the first table that has the suite. Throws, naming the suites that there are, if none does.
CaseTable cases_of_suite(std::vector<CaseTable> tables, std::string_view suite);

}  // namespace transom::bench
