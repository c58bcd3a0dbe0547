#include "support/base64.hpp"

#include <llvm/Support/Base64.h>

#include <flushproof/core/refusal.hpp>

namespace flushproof {

std::string to_base64(std::string_view bytes) { return llvm::encodeBase64(bytes); }

std::string from_base64(const std::string& encoded, const std::string& role) {
  std::vector<char> bytes;
  if (llvm::Error error = llvm::decodeBase64(encoded, bytes))
    throw Refusal(role + ": " + llvm::toString(std::move(error)));
  return {bytes.begin(), bytes.end()};
}

}  // namespace flushproof
