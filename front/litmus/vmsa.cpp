#include "front/litmus/vmsa.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <set>

#include "front/litmus/thread.hpp"

namespace flushproof::front::litmus {
namespace {

constexpr std::uint64_t valid_bit = 1;
constexpr std::uint64_t read_only_bit = 1U << 7;
constexpr std::uint64_t access_flag = 1U << 10;
constexpr std::uint64_t dbm_bit = 1UL << 51;
constexpr Address leaf_tables = root_table + ((vmsa_levels - 1) * page_size);
constexpr Address first_leaf_va = all_locations.address & ~low_bits(level_shift(1));

std::uint64_t usual_entry(std::size_t index) {
  return encode_pte(Arch::arm64, page_of_location(index), right::write | right::global);
}

std::vector<llvm::StringRef> words_in(std::string_view list) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(list, words, ", \t\r");
  return {words.begin(), words.end()};
}

/// Of "P1", or of nothing, which is all of them.
std::optional<CpuSet> threads_called(llvm::StringRef name) {
  Cpu thread = 0;
  if (name.empty()) return every;
  name.consume_front("P");
  return name.getAsInteger(10, thread) ? std::nullopt : std::optional(cpu_or_every(thread));
}

bool is_named(const Statement& statement, const char* pattern) {
  return llvm::Regex(pattern).match(statement.mnemonic);
}

bool has_option(const Statement& statement, std::string_view ending) {
  return !statement.operands.empty() &&
         llvm::StringRef(statement.operands.front()).ends_with_insensitive(ending);
}

/// The first load that comes after a branch or an address that waits for another load, with no
/// barrier in between.
const Statement* speculative_load(const Column& column) {
  std::set<std::string> loaded;
  const auto number_of = [](const std::string& name) { return name.substr(1); };
  const auto is_loaded = [&](const std::string& token) {
    return llvm::isAlpha(token[0]) && loaded.contains(number_of(token));
  };
  bool waits = false;
  for (const Statement& statement : column.statements) {
    const auto& tokens = statement.operands;
    const bool loads = is_named(statement, "^(ld|swp|cas)");
    if (loads && waits) return &statement;
    const auto address = std::ranges::find(tokens, "[");
    waits = waits || (is_branch(Arch::arm64, statement.mnemonic) && !loaded.empty()) ||
            std::any_of(address, tokens.end(), is_loaded);
    if (is_named(statement, "^(isb|dsb|dmb)$") && !has_option(statement, "st")) waits = false;
    for (auto token = tokens.begin(); loads && token != address; ++token)
      loaded.insert(number_of(*token));
    if (address == tokens.end() && std::ranges::any_of(tokens, is_loaded))
      loaded.insert(number_of(tokens.front()));
  }
  return nullptr;
}

/// The first store that comes after a DSB, with no ISB in between.
const Statement* unsynchronised_store(const Column& column) {
  bool is_behind_dsb = false;
  for (const Statement& statement : column.statements) {
    if (is_behind_dsb && is_named(statement, "^(st|swp|cas|ld(add|clr|eor|set|[su]m))"))
      return &statement;
    if (is_named(statement, "^(isb|dsb)$")) is_behind_dsb = statement.mnemonic == "dsb";
  }
  return nullptr;
}

bool broadcasts(const Column& column) {
  return std::ranges::any_of(column.statements, [](const Statement& it) {
    return it.mnemonic == "tlbi" && (has_option(it, "s") || has_option(it, "snxs"));
  });
}

}  // namespace

Address slot_of_location(std::size_t index) {
  return leaf_tables + ((location_address(index) - first_leaf_va) / page_size * word_size);
}

std::optional<std::string> add_variants(Translation& translation, std::string_view list) {
  for (const llvm::StringRef word : words_in(list)) {
    const std::string variant = word.lower();
    translation.is_on = translation.is_on || variant == "vmsa" || variant == "kvm";
    translation.is_fatal = translation.is_fatal || variant == "fatal" || variant == "precise";
    // Every access may have any size here.
    if (!std::set<std::string>{"vmsa", "kvm", "fatal", "precise", "mixed"}.contains(variant))
      return word.str();
  }
  return std::nullopt;
}

bool add_threads(Translation& translation, std::string_view key, std::string_view value) {
  for (const llvm::StringRef word : words_in(value)) {
    auto [who, what] = word.split(':');
    if (key == "TTHM" && what.empty()) std::swap(who, what);
    const auto threads = threads_called(who);
    if (!threads || (key == "TTHM" && what != "HA" && what != "HD" && what != "SW")) return false;
    if (key == "EL0") translation.in_user_mode |= *threads;
    if (what == "HA" || what == "HD") translation.sets_accessed |= *threads;
    if (what == "HD") translation.sets_dirty |= *threads;
    if (what == "SW" && ((translation.sets_accessed & *threads) != 0)) return false;
  }
  return true;
}

std::uint64_t read_entry(Scanner& scanner, std::optional<std::uint32_t> own,
                         Translation& translation,
                         const std::function<std::uint32_t(std::string_view)>& location_called) {
  static const std::map<std::string_view, std::uint64_t> bits{{"valid", valid_bit},
                                                              {"el0", 1U << 6},
                                                              {"db", read_only_bit},
                                                              {"af", access_flag},
                                                              {"dbm", dbm_bit}};
  std::uint64_t set = 0;
  std::uint64_t cleared = 0;
  do {
    const std::string_view field = scanner.word("a field of an entry");
    if (field != "oa" && !bits.contains(field)) scanner.refuse("unsupported field " + quote(field));
    scanner.expect(":");
    if (field != "oa") {
      const bool is_set = (scanner.number() != 0) != (field == "db");
      (is_set ? set : cleared) |= bits.at(field);
    } else if (scanner.accept("PA")) {
      scanner.expect("(");
      own = location_called(scanner.word("a location"));
      scanner.expect(")");
    } else {
      if (!scanner.peek().starts_with("phy_")) scanner.expected("PA(x) or phy_x");
      own = location_called(scanner.take().substr(std::string_view("phy_").size()));
    }
  } while (scanner.accept(","));
  scanner.expect(")");
  if (!own) scanner.refuse("this entry needs an oa");
  translation.has_clean_entry = translation.has_clean_entry || (set & dbm_bit) != 0;
  return (usual_entry(own.value()) | set) & ~cleared;
}

void define_tables(const Source& source, Program& program) {
  for (std::uint32_t index = 0; index < source.locations.size(); ++index) {
    const Address slot = slot_of_location(index);
    Address table = root_table;
    for (unsigned level = vmsa_levels - 1; level > 0; --level, table += page_size) {
      const Address below = level == 1 ? page_of(slot) : table + page_size;
      program.initial_values.set(slot_of(table, level, location_address(index)),
                                 encode_pte(Arch::arm64, below, right::table));
    }
    const auto declared = source.declared.find({.index = index, .is_entry = true});
    const auto value = declared == source.declared.end() ? std::nullopt : declared->second.value;
    program.initial_values.set(slot, value.value_or(usual_entry(index)));
  }
  program.variables.push_back({"tables", {root_table, max_object_size}});
}

Function speculative_walker(const Source& source, Program& program) {
  Builder code(program.messages);
  const Builder::Label again = code.label();
  const Builder::Label done = code.label();
  code.place(again);
  code.branch(code.compute(Alu::eq, code.primitive(Primitive::repeat), number(0)), done);
  const Operand index = code.primitive(Primitive::choose, {number(source.locations.size())});
  const Operand slot = code.compute(
      Alu::add, number(slot_of_location(0)),
      code.compute(Alu::mul, index, number(slot_of_location(1) - slot_of_location(0))));
  const Operand old =
      code.primitive(Primitive::load, {slot, number(word_size), number(Order::relaxed)});
  const Operand flags = code.compute(Alu::bit_and, old, number(valid_bit | access_flag));
  code.primitive(Primitive::assume, {code.compute(Alu::eq, flags, number(valid_bit))});
  code.primitive(Primitive::compare_exchange,
                 {slot, number(word_size), number(Order::full), old,
                  code.compute(Alu::bit_or, old, number(access_flag))});
  code.jump(again);
  code.place(done);
  code.emit(Opcode::ret);
  Function function = code.finish();
  function.name = "walker";
  return function;
}

void require_modelled_order(const Source& source, const std::string& path) {
  const Translation& translation = source.translation;
  const auto refuse = [&](const Statement* at, const std::string& why) {
    if (at != nullptr) throw Refusal(path + ":" + std::to_string(at->line) + ": " + why);
  };
  if (source.arch != Arch::arm64) throw Refusal(path + ": the variant vmsa is for AArch64");
  if (!translation.is_fatal)
    throw Refusal(path + ": only fatal faults are modelled\n  help: give --variant vmsa,fatal");
  for (std::size_t cpu = 0; const Column& column : source.threads) {
    const auto is_others = [&](const Column& it) { return &it != &column && broadcasts(it); };
    if (std::ranges::any_of(source.threads, is_others)) {
      refuse(speculative_load(column),
             "this load may be translated while an earlier branch or address is not settled, and "
             "so before another thread's TLBI, which is not modelled");
    }
    if (translation.has_clean_entry && (translation.sets_dirty >> cpu++ & 1) != 0) {
      refuse(unsynchronised_store(column),
             "the walker may make this store's entry dirty before the DSB, which is not modelled");
    }
  }
}

}  // namespace flushproof::front::litmus
