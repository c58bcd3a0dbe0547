// Litmus tests, written on the spot.
#pragma once

#include "tests/support/command.hpp"

namespace flushproof::test {

inline Finished run_litmus(const std::string& text, const std::string& options = "--memory sc") {
  Folder folder;
  return flushproof(Words{"litmus", folder.write("t.litmus", text)} + words_of(options));
}

/// Never, Sometimes or Always for a test called T. Anything else says what went wrong.
inline std::string observation_of(const Finished& run) {
  const std::string prefix = "Observation T ";
  if (run.exit != 0 || !run.out.starts_with(prefix))
    return "exit " + std::to_string(run.exit) + ": " + run.out + run.err;
  return run.out.substr(prefix.size(), run.out.size() - prefix.size() - 1);
}

/// The initial state is on line 2, and the first row on line 4. `;` parts a thread's instructions.
inline std::string litmus_text(const std::string& initial, const Words& threads,
                               const std::string& end, const std::string& arch = "RISCV") {
  std::vector<Words> columns;
  std::size_t rows = 0;
  for (const std::string& code : threads) {
    columns.push_back(Words{"P" + std::to_string(columns.size())} + words_of(code, ';'));
    rows = std::max(rows, columns.back().size());
  }
  std::string text = arch + " T\n{ " + initial + " }\n";
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Words& column : columns) {
      text += (row < column.size() ? column[row] : "") + (&column == &columns.back() ? ";\n" : "|");
    }
  }
  return text + end + "\n";
}

}  // namespace flushproof::test
