// The whole C++ API. The C ABI is transom.h.
#pragma once

#include "transom/containers.hpp"
#include "transom/copy.hpp"
#include "transom/device.hpp"
#include "transom/dims.hpp"
#include "transom/dtype.hpp"
#include "transom/error.hpp"
#include "transom/expression.hpp"
#include "transom/hardware.hpp"
#include "transom/matmul.hpp"
#include "transom/operand.hpp"
#include "transom/options.hpp"
#include "transom/plan.hpp"
#include "transom/sum.hpp"
#include "transom/threads.hpp"
#include "transom/transpose_inplace.hpp"
#include "transom/view.hpp"
