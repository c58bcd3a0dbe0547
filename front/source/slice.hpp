#pragma once

#include <string>
#include <vector>

#include "front/source/workspace.hpp"

namespace flushproof::front {

/// Makes a unit that includes files of `tree` compile against a few small stand-ins: in the
/// workspace it blanks the tree's functions that nothing outside the tree reaches, and in
/// `empty_headers` it creates each header that the tree asks for and that has no stand-in.
///
/// Line numbers stay. Nothing can go missing silently, as the unit is then compiled strictly.
void slice(Workspace& workspace, const fs::path& unit, const std::vector<std::string>& flags,
           const fs::path& tree, const fs::path& empty_headers);

}  // namespace flushproof::front
