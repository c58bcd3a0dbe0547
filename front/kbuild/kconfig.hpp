// Which changes to Kconfig files are safe to try. Kconfig runs the commands in what it expands, and
// Kbuild puts the values of options into commands of its own.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "support/text.hpp"

namespace flushproof::front {

/// Whether `file` is one that make, Kconfig or a host program may read, by its path in the tree.
bool is_build_file(const fs::path& file);
/// Whether a change to it could change what is built: it is no manual, list of people or picture.
bool may_be_code(const fs::path& file);
bool is_kconfig_file(const fs::path& file);

/// Whether the two differ only in lines that expand nothing, set no variable and read no file.
bool expands_alike(std::string_view before, std::string_view after);

/// The options of a .config that are set, by name.
using Settings = std::map<std::string, std::string>;
Settings settings_in(std::string_view config);

/// Whether each that is new or different is y, m or a number.
bool adds_only_plain_values(const Settings& before, const Settings& after);

}  // namespace flushproof::front
