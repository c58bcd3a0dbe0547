#pragma once

#include <string>
#include <string_view>

namespace flushproof {

std::string to_base64(std::string_view bytes);
/// Throws Refusal. `role` says where the text came from.
std::string from_base64(const std::string& encoded, const std::string& role);

}  // namespace flushproof
