// The whole C++ API. The C ABI is transom.h.
#pragma once

#include "transom/copy.hpp"
#include "transom/device.hpp"
#include "transom/dims.hpp"
#include "transom/dtype.hpp"
#include "transom/error.hpp"
#include "transom/options.hpp"
#include "transom/threads.hpp"
#include "transom/view.hpp"
