// A file has a header, an initial state in braces, a column of code per thread, and a condition.
#include "front/litmus/parser.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <array>

#include "front/litmus/litmus.hpp"
#include "front/litmus/scanner.hpp"
#include "front/litmus/thread.hpp"
#include "front/litmus/vmsa.hpp"
#include "support/text.hpp"

namespace flushproof::front::litmus {
namespace {

constexpr std::size_t max_terms = 1UL << 16;
constexpr unsigned max_nesting = 256;
constexpr Scalar pointer_type{64, false};

std::optional<Scalar> find_type(std::string_view name) {
  if (name == "char") return Scalar{8, true};
  if (name == "short") return Scalar{16, true};
  if (name == "int") return Scalar{32, true};
  if (name == "long" || name == "intptr_t") return Scalar{64, true};
  if (name == "uintptr_t" || name == "pteval_t") return pointer_type;
  for (const unsigned bits : {8U, 16U, 32U, 64U}) {
    const std::string spelling = "int" + std::to_string(bits) + "_t";
    if (name == spelling || name == "u" + spelling) return Scalar{bits, name == spelling};
  }
  return std::nullopt;
}

class Parser {
 public:
  Parser(const std::string& path, std::string_view text, const Translation& translation)
      : scanner_(path, text) {
    source_.translation = translation;
  }

  Source run() {
    read_header();
    registers_.emplace(source_.arch);
    read_initial_state();
    read_thread_names();
    while (!at_end_of_code()) read_row();
    read_final_part();
    check_names();
    return std::move(source_);
  }

 private:
  void read_header() {
    constexpr std::array<std::string_view, 3> headers{"RISCV", "X86_64", "AArch64"};
    const auto* header = std::ranges::find(headers, scanner_.peek());
    if (header == headers.end()) scanner_.expected("RISCV, AArch64 or X86_64");
    source_.arch = static_cast<Arch>(header - headers.begin());
    scanner_.take();
    const bool has_name = scanner_.line() == scanner_.last_line();
    llvm::StringRef name = has_name ? scanner_.take_until(" \t\r\n\"{") : "";
    name.consume_back(".litmus");
    if (name.empty() || !std::ranges::all_of(name, llvm::isPrint))
      scanner_.refuse("expected the test's name, in ASCII, after " + quote(*header));
    source_.name = name;

    // Descriptions and most KEY=VALUE lines are for people and other tools.
    while (!scanner_.accept("{")) {
      if (scanner_.peek().empty()) scanner_.expected("the initial state, in braces");
      if (scanner_.peek() == "\"") {
        scanner_.take_string();
      } else if (const std::string_view key = scanner_.take(); scanner_.peek() == "=") {
        read_setting(key, trim(scanner_.take_until("\n").substr(1)));
      }
    }
  }

  void read_setting(std::string_view key, std::string_view value) {
    if (key == "Variant" || key == "variant") {
      if (const auto variant = add_variants(source_.translation, value))
        scanner_.refuse("unsupported variant " + quote(*variant));
    } else if (key == "MemoryType" ||
               ((key == "TTHM" || key == "EL0") && !add_threads(source_.translation, key, value))) {
      scanner_.refuse("unsupported " + std::string(key) + " " + quote(value));
    }
  }

  void read_initial_state() {
    while (!scanner_.accept("}")) {
      if (scanner_.accept(";")) continue;
      read_declaration();
      if (scanner_.peek() != "}") scanner_.expect(";");
    }
    scanner_.accept(";");
  }

  /// [TYPE] [*] PLACE [= VALUE], or TYPE NAME[SIZE] [= {VALUES}]
  void read_declaration() {
    const std::string_view first = scanner_.peek();
    const std::optional<Scalar> type = read_type();
    Place place = read_place();
    if (!type && (scanner_.at_word() || scanner_.at_number()) &&
        scanner_.line() == scanner_.last_line() && !place.thread) {
      scanner_.refuse("unsupported type " + quote(first));
    }
    const std::uint64_t elements = type ? std::exchange(place.element, 0) : 0;
    Declaration& declared = source_.declared[place];
    declared.elements = std::max(declared.elements, elements);
    if (type && std::exchange(declared.type, type).value_or(*type) != *type)
      scanner_.refuse("it already has another type");
    if (!scanner_.accept("=")) return;
    for (const std::uint64_t value : read_values(place)) {
      if (std::exchange(source_.declared[place].value, value).value_or(value) != value)
        scanner_.refuse("it already has another initial value");
      if (value != 0 && (place.name == "zero" || place.name == "xzr"))
        scanner_.refuse("that register is always 0");
      ++place.element;
    }
  }

  [[nodiscard]] bool at_entry() const {
    return source_.translation.is_on && scanner_.peek() == "(";
  }

  /// One, or an array's in braces.
  std::vector<std::uint64_t> read_values(const Place& of) {
    if (at_entry()) {
      scanner_.take();
      return {read_entry(scanner_, of.is_entry ? std::optional(of.index) : std::nullopt,
                         source_.translation,
                         [&](std::string_view name) { return location_called(name).index; })};
    }
    if (!scanner_.accept("{")) return {read_value()};
    std::vector<std::uint64_t> values;
    do {
      values.push_back(read_value());
    } while (scanner_.accept(","));
    scanner_.expect("}");
    return values;
  }

  std::optional<Scalar> read_type() {
    std::optional<Scalar> type = find_type(scanner_.peek());
    if (type) scanner_.take();
    while (scanner_.accept("*")) type = pointer_type;
    return type;
  }

  /// 0:x5, P0:x5, %name, x, x[1] or [x]
  Place read_place() {
    if (scanner_.accept("%")) return {every_thread, symbolic_register(scanner_.word("a register"))};
    const bool has_brackets = scanner_.accept("[");
    const std::string_view name = read_atom("a register or a location");
    if (scanner_.accept(":")) return read_register_of(name);
    Place place = location_called(name);
    if (scanner_.accept("[")) {
      place.element = scanner_.number();
      if (place.element > max_elements) refuse_over(max_elements, "elements");
      scanner_.expect("]");
    }
    if (has_brackets) scanner_.expect("]");
    return place;
  }

  /// herd7 has names for registers that it is left to choose.
  std::string symbolic_register(std::string_view name) {
    const auto spare = registers_->spare();
    const std::size_t index =
        symbolic_.try_emplace(std::string(name), symbolic_.size()).first->second;
    if (index == spare.size()) refuse_over(spare.size(), "symbolic registers");
    return spare[index];
  }

  std::string_view read_atom(std::string_view what) {
    return scanner_.at_number() ? scanner_.take() : scanner_.word(what);
  }

  Place read_register_of(llvm::StringRef name) {
    Cpu thread = 0;
    name.consume_front("P");
    if (name.getAsInteger(10, thread)) scanner_.refuse(quote(name) + " is no thread's number");
    thread_named_at_.try_emplace(thread, scanner_.last_line());
    if (scanner_.accept("%") && source_.arch != Arch::x86)
      return {thread, symbolic_register(scanner_.word("a register"))};
    const auto known = registers_->full_name(scanner_.peek());
    if (!known) scanner_.expected("a register");
    scanner_.take();
    return {thread, *known};
  }

  /// x; or its entry, as pte_x, PTE(x) or TTD(x).
  Place location_called(llvm::StringRef name) {
    if (source_.translation.is_on) {
      const bool has_parentheses = (name == "PTE" || name == "TTD") && scanner_.accept("(");
      if (has_parentheses) name = scanner_.word("a location");
      if (name.starts_with("phy_") || scanner_.peek() == "(")
        scanner_.refuse(quote(name) + " is supported only as an entry's oa");
      if (has_parentheses || name.consume_front("pte_")) {
        if (name.empty() || name.starts_with("pte_"))
          scanner_.refuse("only a location has an entry");
        if (has_parentheses) scanner_.expect(")");
        return {.index = plain_location(name).index, .is_entry = true};
      }
    }
    return plain_location(name);
  }

  Place plain_location(std::string_view name) {
    if (!llvm::isAlpha(name[0]) && name[0] != '_')
      scanner_.refuse("expected a register or a location, but found " + quote(name));
    auto& names = source_.locations;
    const auto index = static_cast<std::uint32_t>(std::ranges::find(names, name) - names.begin());
    if (index == max_locations) refuse_over(max_locations, "locations");
    if (index == names.size()) names.emplace_back(name);
    return {.index = index};
  }

  /// A number, or a location's address.
  std::uint64_t read_value() {
    if (scanner_.at_number()) return scanner_.number();
    scanner_.accept("&");
    const Place place = location_called(scanner_.word("a number or a location"));
    if (scanner_.peek() == "[" || scanner_.peek() == ":")
      scanner_.refuse("a value can be only a number, or a whole location's address");
    return place.is_entry ? slot_of_location(place.index) : location_address(place.index);
  }

  void read_thread_names() {
    do {
      scanner_.expect("P" + std::to_string(source_.threads.size()));
      if (source_.threads.size() == max_cpus) refuse_over(max_cpus, "threads");
      source_.threads.emplace_back();
    } while (scanner_.accept("|"));
    scanner_.expect(";");
  }

  [[nodiscard]] bool at_end_of_code() const {
    constexpr std::array<std::string_view, 6> ends{"",       "locations", "filter",
                                                   "exists", "forall",    "~"};
    return std::ranges::count(ends, scanner_.peek()) > 0;
  }

  void read_row() {
    const std::size_t threads = source_.threads.size();
    for (std::size_t thread = 0; thread < threads; ++thread) {
      read_cell(source_.threads[thread]);
      const bool is_last = thread + 1 == threads;
      if (scanner_.accept(is_last ? "|" : ";")) {
        scanner_.refuse(std::string("this row has too ") + (is_last ? "many" : "few") +
                        " columns: expected " + std::to_string(threads));
      }
      scanner_.expect(is_last ? ";" : "|");
    }
  }

  /// Any number of labels, and then at most one instruction.
  void read_cell(Column& column) {
    while (scanner_.peek() != "|" && scanner_.peek() != ";") {
      const std::uint32_t line = scanner_.line();
      const std::string_view word = scanner_.word("an instruction");
      if (++instructions_ > max_instructions)
        refuse_over(max_instructions, "instructions and labels");
      if (!scanner_.accept(":")) {
        column.statements.push_back({llvm::StringRef(word).lower(), read_operands(word), line});
        return;
      }
      if (!column.labels.emplace(word, column.statements.size()).second)
        scanner_.refuse("this thread already has a label " + quote(word));
    }
  }

  std::vector<std::string> read_operands(std::string_view mnemonic) {
    std::vector<std::string> tokens;
    while (scanner_.peek() != "|" && scanner_.peek() != ";" && !scanner_.peek().empty()) {
      const bool is_address = source_.arch == Arch::x86 && !tokens.empty() && scanner_.at_word() &&
                              (tokens.back() == "(" || tokens.back() == "$");
      if (is_address) {
        tokens.back() = tokens.back() + std::to_string(read_value());
      } else if (source_.arch != Arch::x86 && scanner_.accept("%")) {
        tokens.push_back(symbolic_register(scanner_.word("a register")));
      } else {
        tokens.emplace_back(scanner_.take());
      }
    }
    if (!tokens.empty() && is_branch(source_.arch, llvm::StringRef(mnemonic).lower()))
      tokens.back().insert(0, label_prefix);
    return tokens;
  }

  void read_final_part() {
    const bool has_locations = scanner_.accept("locations");
    if (has_locations) read_locations();
    if (scanner_.accept("filter")) read_disjunction(source_.filter);
    if (has_locations && scanner_.peek().empty()) return source_.condition.push_back({.value = 1});
    const bool negated = scanner_.accept("~");
    if (!scanner_.accept("exists") && (negated || !scanner_.accept("forall")))
      scanner_.expected("a condition: exists, ~exists or forall");
    read_disjunction(source_.condition);
    scanner_.accept(";");
    if (!scanner_.peek().empty()) scanner_.expected("the end of the file");
  }

  /// They only add columns to herd7's list of final states.
  void read_locations() {
    scanner_.expect("[");
    while (!scanner_.accept("]")) {
      Proposition unused;
      at_fault() ? read_fault(unused) : void(read_place());
      read_type();
      if (scanner_.peek() != "]") scanner_.expect(";");
    }
  }

  // From loosest to tightest, herd7 has \/, /\, => and ~.
  void read_disjunction(Proposition& terms) {
    read_conjunction(terms);
    while (scanner_.accept("\\/")) {
      read_conjunction(terms);
      terms.push_back({Term::Kind::either});
    }
  }

  void read_conjunction(Proposition& terms) {
    read_implication(terms);
    while (scanner_.accept("/\\")) {
      read_implication(terms);
      terms.push_back({Term::Kind::both});
    }
  }

  void read_implication(Proposition& terms) {
    const llvm::SaveAndRestore nested(nesting_, nesting_ + 1);
    read_negation(terms);
    if (!scanner_.accept("=>")) return;
    terms.push_back({Term::Kind::negation});
    read_implication(terms);
    terms.push_back({Term::Kind::either});
  }

  void read_negation(Proposition& terms) {
    if (nesting_ > max_nesting) refuse_over(max_nesting, "levels in a condition");
    if (terms.size() > max_terms) refuse_over(max_terms, "terms in a condition");
    bool negated = false;
    while (scanner_.accept("~") || scanner_.accept("not")) negated = !negated;
    if (scanner_.accept("(")) {
      read_disjunction(terms);
      scanner_.expect(")");
    } else if (scanner_.peek() == "true" || scanner_.peek() == "false") {
      terms.push_back({.value = scanner_.take() == "true" ? 1U : 0U});
    } else if (at_fault()) {
      read_fault(terms);
    } else {
      read_comparison(terms);
    }
    if (negated) terms.push_back({Term::Kind::negation});
  }

  [[nodiscard]] bool at_fault() const {
    return source_.translation.is_on &&
           llvm::StringRef(scanner_.peek()).equals_insensitive("fault");
  }

  /// fault(P0), fault(P0:L0) or fault(P0:L0,x)
  void read_fault(Proposition& terms) {
    scanner_.take();
    scanner_.expect("(");
    Cpu thread = 0;
    if (llvm::StringRef(read_atom("a thread")).ltrim('P').getAsInteger(10, thread) ||
        thread >= source_.threads.size()) {
      scanner_.refuse("there is no such thread");
    }
    std::uint64_t value = fault_at(0, 0);
    std::uint64_t mask = value;
    if (scanner_.accept(":")) {
      const auto& labels = source_.threads[thread].labels;
      const auto label = labels.find(std::string(scanner_.word("a label")));
      if (label == labels.end()) scanner_.refuse("that thread has no such label");
      value |= fault_at(label->second, 0);
      mask |= fault_at((max_instructions * 2) - 1, 0);
    }
    if (scanner_.accept(",")) {
      value |= fault_at(0, read_value());
      mask |= fault_at(0, low_bits(32));
    }
    if (!scanner_.accept(")")) scanner_.refuse("the kinds of fault are not told apart");
    terms.push_back({Term::Kind::has_value, {thread, fault_register}, {}, value, mask});
  }

  void read_comparison(Proposition& terms) {
    const Place place = read_place();
    const bool differs = scanner_.accept("!=") || scanner_.accept("<>");
    if (!differs && !scanner_.accept("==")) scanner_.expect("=");
    const std::string_view first = scanner_.peek();
    Scanner ahead = scanner_;
    ahead.take();
    if (place.thread && ahead.accept(":")) {
      scanner_ = ahead;
      terms.push_back({Term::Kind::same_registers, place, read_register_of(first)});
    } else {
      const std::uint64_t mask = at_entry() ? every : 0;
      for (Place each = place; const std::uint64_t value : read_values(place)) {
        terms.push_back({Term::Kind::has_value, each, {}, value, mask});
        if (each.element++ > place.element) terms.push_back({Term::Kind::both});
      }
    }
    if (differs) terms.push_back({Term::Kind::negation});
  }

  void check_names() const {
    for (const auto& [thread, line] : thread_named_at_) {
      if (thread >= source_.threads.size())
        scanner_.refuse("there is no thread " + std::to_string(thread), line);
    }
  }

  [[noreturn]] void refuse_over(std::size_t limit, const std::string& what) const {
    scanner_.refuse("over the limit of " + std::to_string(limit) + " " + what);
  }

  Scanner scanner_;
  Source source_;
  std::optional<Registers> registers_;
  std::map<std::string, std::size_t> symbolic_;
  std::map<Cpu, std::uint32_t> thread_named_at_;
  std::size_t instructions_ = 0;
  unsigned nesting_ = 0;
};

}  // namespace

Source parse(const std::string& path, const Translation& translation) {
  return Parser(path, read_text(path, "litmus test"), translation).run();
}

}  // namespace flushproof::front::litmus
