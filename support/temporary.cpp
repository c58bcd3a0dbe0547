#include "support/temporary.hpp"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>

#include <flushproof/core/refusal.hpp>

namespace flushproof {

TemporaryFolder::TemporaryFolder(const std::string& prefix) {
  llvm::SmallString<128> made;
  if (const auto error = llvm::sys::fs::createUniqueDirectory(prefix, made))
    throw Refusal("can't make a temporary folder (see TMPDIR): " + error.message());
  path_ = std::filesystem::canonical(made.str().str());
  // LLVM lets the group in, and it holds copies of the user's files.
  std::filesystem::permissions(path_, std::filesystem::perms::owner_all);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace flushproof
