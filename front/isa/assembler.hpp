// LLVM's assembler and disassembler. Going through bytes settles macros, directives and aliases, so
// that each instruction has one spelling.
#pragma once

#include <flushproof/core/architecture.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace flushproof::front::isa {

/// A place in what was assembled, or an offset from a symbol that it does not define.
struct Place {
  std::string section{};
  std::uint64_t offset = 0;
  std::string symbol{};

  [[nodiscard]] Place plus(std::uint64_t bytes) const { return {section, offset + bytes, symbol}; }
  friend auto operator<=>(const Place&, const Place&) = default;
};

struct Section {
  std::string bytes;
  /// What the field at each offset refers to.
  std::map<std::uint64_t, Place> references{};

  /// Little-endian.
  [[nodiscard]] std::uint64_t field(std::uint64_t offset, std::uint64_t size) const;
};

struct Assembled {
  std::map<std::string, Section> sections;
  /// Where the text goes on to the code that follows it.
  Place end{};

  [[nodiscard]] static Place begin() { return {".text"}; }
};

struct Decoded {
  /// As the disassembler prints it.
  std::string text{};
  std::string mnemonic{};
  /// Split at the commas that are outside brackets.
  std::vector<std::string> operands{};
  /// x86's.
  std::vector<std::string> prefixes{};
  std::uint64_t size = 0;
  /// Where it branches to, or the symbol that an operand names.
  std::optional<Place> target{};
  /// The next instruction branches back, as it does to repeat a store-conditional that has failed.
  bool is_retried = false;
};

class Assembler {
 public:
  explicit Assembler(Arch arch);
  ~Assembler();
  Assembler(const Assembler&) = delete;
  Assembler& operator=(const Assembler&) = delete;
  Assembler(Assembler&&) = delete;
  Assembler& operator=(Assembler&&) = delete;

  // Both throw NotUnderstood.
  const Assembled& assemble(const std::string& text);
  [[nodiscard]] Decoded decode(const Assembled& code, const Place& at) const;

 private:
  struct Target;

  std::unique_ptr<Target> target_;
  std::map<std::string, Assembled> known_;
};

}  // namespace flushproof::front::isa
