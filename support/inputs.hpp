// The user's files that a check has read, for the batch that has started it.
#pragma once

#include <filesystem>
#include <set>

namespace flushproof {

/// Names the file in which they are listed, one to a line.
inline constexpr const char* inputs_variable = "FLUSHPROOF_INPUTS";

/// Does nothing outside a batch. Throws Refusal if they can't be listed.
void list_inputs(const std::set<std::filesystem::path>& files);

}  // namespace flushproof
