#include "support/inputs.hpp"

#include <cstdlib>
#include <flushproof/core/refusal.hpp>
#include <fstream>

namespace flushproof {

void list_inputs(const std::set<std::filesystem::path>& files) {
  const char* list = std::getenv(inputs_variable);  // NOLINT(concurrency-mt-unsafe)
  if (list == nullptr) return;
  std::string lines;
  for (const auto& file : files) lines += std::filesystem::absolute(file).string() + "\n";
  if (!(std::ofstream(list, std::ios::app) << lines << std::flush))
    throw Refusal(std::string("can't write ") + list);
}

}  // namespace flushproof
