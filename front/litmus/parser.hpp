#pragma once

#include <string>

#include "front/litmus/syntax.hpp"

namespace flushproof::front::litmus {

/// Throws Refusal, with FILE:LINE.
Source parse(const std::string& path, const Translation& translation);

}  // namespace flushproof::front::litmus
