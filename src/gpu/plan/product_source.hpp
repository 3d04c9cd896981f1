// The few lines that are compiled for each kernel of a product.
#pragma once

#include <string>

#include "gpu/plan/product_launches.hpp"

namespace transom::gpu {

std::string kernel_source(PortableLaunch const& work);
std::string kernel_source(SplitLaunch const& work);
std::string kernel_source(TensorLaunch const& work);

}  // namespace transom::gpu
