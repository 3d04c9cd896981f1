#pragma once

#include <string>

#include "gpu/map/program.hpp"

namespace transom::gpu {

/// `struct Program`, with a line for each instruction. It is made from numbers and enumerators alone:
/// no text of the user's reaches the compiler.
std::string program_source(KernelProgram const& body, kernels::Tile const& tile);

}  // namespace transom::gpu
