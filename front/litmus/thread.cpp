#include "front/litmus/thread.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "front/isa/flow.hpp"
#include "front/litmus/scanner.hpp"
#include "front/litmus/vmsa.hpp"

namespace flushproof::front::litmus {
namespace {

/// Making one takes longer than most tests.
isa::Assembler& assembler_for(Arch arch) {
  thread_local std::map<Arch, isa::Assembler> assemblers;
  return assemblers.try_emplace(arch, arch).first->second;
}

std::string text_of(const Statement& statement) {
  llvm::StringRef stem = statement.mnemonic;
  // The order of RISC-V's two bits is herd7's.
  std::string text = stem.consume_back(".aq.rl") ? stem.str() + ".aqrl " : stem.str() + " ";
  for (const std::string& token : statement.operands) {
    if (llvm::isAlnum(text.back()) && (llvm::isAlnum(token.front()) || token == "%")) text += ' ';
    text += token;
  }
  return llvm::StringRef(text).rtrim().str();
}

class ThreadLowering {
 public:
  ThreadLowering(const Source& source, Cpu cpu, Program& program, isa::Host& host)
      : column_(&source.threads[cpu]),
        program_(&program),
        host_(&host),
        assembler_(&assembler_for(source.arch)),
        arch_(source.arch),
        code_(program.messages),
        set_(isa::InstructionSet::of(arch_, code_, host)) {}

  void translate(const Translation& translation, Cpu cpu, const FaultUse& fault) {
    const auto if_among = [&](CpuSet threads, std::uint32_t flag) {
      return (threads >> cpu & 1) != 0 ? flag : 0;
    };
    has_tables_ = true;
    code_.set_translated(
        {{all_locations},
         how::known_walker | if_among(translation.sets_accessed, how::sets_accessed) |
             if_among(translation.sets_dirty, how::sets_dirty),
         [this, &fault](Operand va) {
           const Operand page = code_.compute(Alu::bit_and, va, number(page_of(every)));
           fault(code_, code_.compute(Alu::bit_or, page, number(fault_at(next_, 0))));
           code_.jump(starts_.back());
         }});
  }

  Function run(const RegisterUse& begin, const RegisterUse& end) {
    while (starts_.size() <= column_->statements.size()) starts_.push_back(code_.label());
    // Only at the end is it known which registers there are to clear.
    const Builder::Label prologue = code_.label();
    code_.jump(prologue);
    set_->drop_reservation();
    for (; next_ < column_->statements.size(); ++next_) {
      const Statement& statement = column_->statements[next_];
      code_.place(starts_[next_]);
      code_.set_location({0, statement.line});
      try {
        lower(statement);
      } catch (const NotUnderstood& problem) {
        refuse(problem.what());
      }
    }
    code_.place(starts_.back());
    end(code_, *set_);
    code_.emit(Opcode::ret);
    code_.place(prologue);
    set_->clear_all();
    begin(code_, *set_);
    code_.jump(starts_.front());
    return code_.finish();
  }

 private:
  [[noreturn]] void refuse(const std::string& why) const {
    const Statement& statement = column_->statements[next_];
    throw Refusal(program_->describe({0, statement.line}) + ": unsupported instruction " +
                  quote(statement.mnemonic) + ", as " + why);
  }

  void lower(const Statement& statement) {
    // herd7 has no fetches, and for it FENCE.I orders nothing.
    if (statement.mnemonic == "fence.i") return;
    static const llvm::Regex of_mmu(R"(^(sfence\.|sinval|csr|ic$|dc$|msr$|inv|\.))");
    if (statement.mnemonic == "tlbi" && !has_tables_) refuse("only the variant vmsa has tables");
    if (of_mmu.match(statement.mnemonic)) refuse("a test has no caches or system registers");
    const std::string text = text_of(statement);
    const isa::Assembled* assembled = nullptr;
    try {
      assembled = &assembler_->assemble(text);
    } catch (const NotUnderstood&) {
      if (lower_with_wide_immediate(text)) return;
      throw;
    }
    isa::translate(*assembler_, *assembled, {}, *set_, code_, *host_,
                   {[&](const std::string& symbol) { go_to(symbol); },
                    [&](const std::string& why) { refuse(why); }, is_retried()});
  }

  /// Whether the next statement goes back to the previous one unless this one's result is 0.
  [[nodiscard]] bool is_retried() const {
    const auto& statements = column_->statements;
    if (next_ == 0 || next_ + 1 == statements.size()) return false;
    const auto& own = statements[next_].operands;
    const auto& [mnemonic, operands, line] = statements[next_ + 1];
    if ((mnemonic != "cbnz" && mnemonic != "bnez") || own.empty() || operands.empty() ||
        operands.front() != own.front() || !operands.back().starts_with(label_prefix)) {
      return false;
    }
    const auto target = column_->labels.find(operands.back().substr(label_prefix.size()));
    return target != column_->labels.end() && target->second == next_ - 1;
  }

  /// herd7 takes any number where the encoding has room for only some.
  bool lower_with_wide_immediate(const std::string& text) {
    static const llvm::Regex ending("^(.*,#?)(-?(0x[0-9a-f]{1,16}|[0-9]{1,19}))$",
                                    llvm::Regex::IgnoreCase);
    llvm::SmallVector<llvm::StringRef> parts;
    if (!ending.match(text, &parts)) return false;
    const isa::Assembled& narrow = assembler_->assemble(parts[1].str() + "2");
    isa::Decoded decoded = assembler_->decode(narrow, isa::Assembled::begin());
    decoded.operands.back() = parts[2].lower();
    return !set_->translate(decoded);
  }

  /// Only runs that end have a final state. So that the others are no deadlock, a run may be given
  /// up at each round of a loop.
  void go_to(const std::string& symbol) {
    if (symbol.empty()) return code_.jump(starts_[next_ + 1]);
    const std::string label = symbol.substr(std::min(symbol.size(), label_prefix.size()));
    const auto found = column_->labels.find(label);
    if (found == column_->labels.end()) refuse("this thread has no label " + quote(label));
    if (found->second <= next_)
      code_.primitive(Primitive::assume, {code_.primitive(Primitive::repeat)});
    code_.jump(starts_[found->second]);
  }

  const Column* column_;
  Program* program_;
  isa::Host* host_;
  isa::Assembler* assembler_;
  Arch arch_;
  Builder code_;
  std::unique_ptr<isa::InstructionSet> set_;
  std::vector<Builder::Label> starts_;
  std::size_t next_ = 0;
  bool has_tables_ = false;
};

}  // namespace

Address TestHost::system_register(const std::string& name, bool is_known) {
  if (!is_known) throw NotUnderstood("it uses the register " + name);
  const auto [known, is_new] = registers_.try_emplace(name, global_address(registers_.size()));
  for (Cpu cpu = 0; is_new && cpu < cpus_; ++cpu) {
    variables_->push_back({.name = name,
                           .extent = {known->second + per_cpu_offset(cpu), word_size},
                           .is_ghost = true});
  }
  return known->second;
}

Operand TestHost::address_of(const std::string& symbol) {
  throw NotUnderstood("it names " + quote(symbol));
}

Operand TestHost::call(const std::string& symbol, Operands /*arguments*/) {
  throw NotUnderstood("it calls " + quote(symbol));
}

Registers::Registers(Arch arch) : arch_(arch), set_(isa::InstructionSet::of(arch, code_, host_)) {}

std::optional<std::string> Registers::full_name(std::string_view name) const {
  constexpr std::array<std::string_view, 3> moves{"mv ", "incq %", "mov "};
  std::string full = set_->full_name(llvm::StringRef(name).lower());
  if (full.empty() || !std::ranges::all_of(full, llvm::isAlnum)) return std::nullopt;
  try {
    assembler_for(arch_).assemble(std::string(moves.at(static_cast<std::size_t>(arch_))) + full +
                                  (arch_ == Arch::x86 ? "" : "," + full));
  } catch (const NotUnderstood&) {
    return std::nullopt;
  }
  return full;
}

bool is_branch(Arch arch, std::string_view mnemonic) {
  static const std::array<llvm::Regex, 3> branches{
      llvm::Regex("^(j|jal|b(eq|ne|lt|le|gt|ge)[uz]?)$"), llvm::Regex("^j"),
      llvm::Regex("^(b|b\\..*|[ct]bn?z)$")};
  return branches.at(static_cast<std::size_t>(arch)).match(mnemonic);
}

Function lower_thread(const Source& source, Cpu cpu, Program& program, isa::Host& host,
                      const RegisterUse& begin, const RegisterUse& end, const FaultUse& fault) {
  ThreadLowering lowering(source, cpu, program, host);
  if (source.translation.is_on) lowering.translate(source.translation, cpu, fault);
  Function function = lowering.run(begin, end);
  function.name = "P" + std::to_string(cpu);
  return function;
}

}  // namespace flushproof::front::litmus
