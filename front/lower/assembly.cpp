#include "front/lower/assembly.hpp"

#include <llvm/ADT/StringExtras.h>

namespace flushproof::front {
namespace {

constexpr std::string_view label_prefix = "fp_label_";
constexpr std::string_view flag_prefix = "{@cc";

/// "ax" of "{ax}", or empty.
std::string named_register(const llvm::InlineAsm::ConstraintInfo& constraint) {
  for (const std::string& code : constraint.Codes) {
    if (code.starts_with('{') && !code.starts_with(flag_prefix))
      return code.substr(1, code.size() - 2);
  }
  return "";
}

}  // namespace

AssemblyLowering::AssemblyLowering(FunctionLowering& function, const llvm::CallBase& call)
    : function_(&function),
      call_(&call),
      assembly_(llvm::cast<llvm::InlineAsm>(call.getCalledOperand())),
      arch_(function.module().arch()),
      host_(function.module(), function),
      set_(isa::InstructionSet::of(arch_, function, host_)),
      spare_(set_->spare_registers()),
      after_(function.label()) {}

std::string AssemblyLowering::complaint(const std::string& why) const {
  constexpr std::size_t longest_quoted = 120;
  const std::string text = normalise_assembly(std::string(assembly_->getAsmString()));
  if (text.size() > longest_quoted) return "unknown assembly, as " + why;
  return "unknown assembly \"" + text + "\", as " + why +
         "\n  help: say what it does, in a function marked FP_ASM(\"" + text + "\")";
}

void AssemblyLowering::read_constraints() {
  unsigned arguments = 0;
  unsigned results = 0;
  unsigned labels = 0;
  for (const auto& constraint : assembly_->ParseConstraints()) {
    const std::string named = set_->full_name(named_register(constraint));
    std::erase(spare_, named);
    if (constraint.Type == llvm::InlineAsm::isClobber) continue;
    Slot& slot = slots_.emplace_back(Slot{.constraint = constraint, .in_register = named});
    if (constraint.Type == llvm::InlineAsm::isLabel) {
      slot.index = labels++;
    } else if (constraint.hasArg()) {
      slot.argument = call_->getArgOperand(arguments++);
      slot.type = slot.argument->getType();
    } else {
      slot.index = results++;
      llvm::Type* all = call_->getType();
      slot.type = all->isStructTy() ? all->getStructElementType(slot.index) : all;
    }
  }
  for (Slot& slot : slots_) {
    if (slot.constraint.hasMatchingInput()) {
      slots_.at(static_cast<std::size_t>(slot.constraint.MatchingInput)).in_register =
          register_of(slot);
    }
  }
}

const std::string& AssemblyLowering::register_of(Slot& slot) {
  if (slot.in_register.empty()) {
    if (spare_.empty()) throw NotUnderstood("it has too many operands");
    slot.in_register = spare_.front();
    spare_.erase(spare_.begin());
  }
  return slot.in_register;
}

std::string AssemblyLowering::spell_immediate(std::size_t number, char modifier) {
  const Slot& slot = slots_[number];
  std::string text;
  if (slot.type->isPointerTy()) {
    text = "fp_operand_" + std::to_string(number);
    host_.define(text, function_->value(slot.argument));
    if (arch_ == Arch::x86 && modifier == 'a') text += "(%rip)";
  } else if (const llvm::ConstantInt* value = constant_of(*slot.argument, function_->bindings())) {
    const std::int64_t signed_value = value->getBitWidth() == 1
                                          ? static_cast<std::int64_t>(value->getZExtValue())
                                          : value->getSExtValue();
    text = llvm::itostr(modifier == 'n' ? -signed_value : signed_value);
  } else {
    throw NotUnderstood("its operand " + std::to_string(number) + " is no constant");
  }
  const bool is_bare = std::string_view("acnpP").find(modifier) != std::string_view::npos;
  return arch_ == Arch::x86 && !is_bare ? "$" + text : text;
}

std::string AssemblyLowering::spell(std::size_t number, char modifier) {
  if (number >= slots_.size()) throw NotUnderstood("it names an operand that it lacks");
  Slot& slot = slots_[number];
  if (slot.constraint.Type == llvm::InlineAsm::isLabel)
    return std::string(label_prefix) + std::to_string(slot.index);
  if (is_immediate(slot.constraint)) return spell_immediate(number, modifier);
  if (slot.constraint.isIndirect) return set_->spell_memory(register_of(slot));
  // RISC-V's "i" adds that letter to a mnemonic if its operand is an immediate.
  if (modifier == 'i') return "";
  return set_->spell(register_of(slot), width_of(slot.type), modifier);
}

/// LLVM writes an operand as $0 or ${0:w}, and the choice between dialects as $(this$|that$).
std::string AssemblyLowering::substitute() {
  std::string text;
  bool has_dialects = false;
  for (llvm::StringRef rest = assembly_->getAsmString(); !rest.empty();) {
    const auto [plain, after] = rest.split('$');
    text += plain;
    rest = after;
    if (rest.consume_front("$")) {
      text += '$';
    } else if (rest.consume_front("(")) {
      has_dialects = true;
    } else if (rest.consume_front("|")) {
      if (has_dialects) rest = rest.substr(rest.find("$)"));
      if (!has_dialects) text += '|';
    } else if (rest.consume_front(")")) {
      has_dialects = false;
    } else if (rest.consume_front("{:uid}")) {
      text += '0';
    } else if (!rest.empty()) {
      const bool has_braces = rest.consume_front("{");
      std::size_t number = 0;
      if (rest.consumeInteger(10, number)) throw NotUnderstood("it has an unknown escape");
      text += spell(number, has_braces && rest.starts_with(":") ? rest[1] : '\0');
      if (has_braces) rest = rest.split('}').second;
    }
  }
  return text;
}

void AssemblyLowering::pass_inputs() {
  for (const Slot& slot : slots_) {
    if (slot.argument == nullptr || slot.in_register.empty()) continue;
    Operand value = function_->value(slot.argument);
    // RISC-V keeps 32-bit values sign-extended, whatever their type.
    if (arch_ == Arch::riscv && width_of(slot.type) == 32)
      value = function_->sign_extended(value, 32);
    set_->write(slot.in_register, value);
  }
}

void AssemblyLowering::leave(const std::string& symbol) {
  const Operands results = function_->values(call_);
  for (const Slot& slot : slots_) {
    if (slot.constraint.Type != llvm::InlineAsm::isOutput || slot.constraint.isIndirect) continue;
    const std::string& code = slot.constraint.Codes.front();
    Operand value;
    if (code.starts_with(flag_prefix)) {
      value =
          set_->condition(code.substr(flag_prefix.size(), code.size() - flag_prefix.size() - 1));
    } else if (!slot.in_register.empty()) {
      value = function_->truncated(set_->read(slot.in_register), width_of(slot.type));
    }
    function_->assign({results.at(slot.index)}, {value});
  }
  if (symbol.empty()) return function_->jump(after_);
  unsigned label = 0;
  llvm::StringRef name = symbol;
  if (!name.consume_front(label_prefix) || name.getAsInteger(10, label))
    throw NotUnderstood("it jumps to " + symbol);
  function_->jump(function_->label_of(llvm::cast<llvm::CallBrInst>(call_)->getIndirectDest(label)));
}

void AssemblyLowering::run() {
  read_constraints();
  isa::Assembler& assembler = function_->module().assembler();
  const isa::Assembled& text = assembler.assemble(substitute());
  const isa::Tables tables = isa::read_tables(text, arch_);
  if (!tables.runtime_constant.empty()) {
    const Operand value = function_->primitive(
        Primitive::load,
        {host_.address_of(tables.runtime_constant), number(word_size), number(Order::relaxed)});
    return function_->assign(function_->values(call_), {value});
  }
  pass_inputs();
  isa::translate(
      assembler, text, tables, *set_, *function_, host_,
      {[&](const std::string& symbol) { leave(symbol); },
       [&](const std::string& why) { function_->stop(Opcode::refuse, complaint(why)); }});
  function_->place(after_);
}

}  // namespace flushproof::front
