// From a file as it arrived to the patches in it. git splits and decodes the mail.
#pragma once

#include <string>
#include <vector>

#include "front/patch/files.hpp"
#include "front/workspace.hpp"

namespace flushproof::front {

inline constexpr std::size_t max_mails = 1000;

struct Patch {
  /// The mail's subject. Empty for a bare diff.
  std::string title;
  std::string diff;
};

struct Series {
  /// At least one, in the order in which they apply.
  std::vector<Patch> patches;
  /// What was passed over, or is missing.
  std::vector<std::string> notes;
};

/// Each file is a diff, a mail or an mbox. A Refusal begins with `source`.
Series read_series(Workspace& workspace, std::vector<PatchFile> files, const std::string& source);

}  // namespace flushproof::front
