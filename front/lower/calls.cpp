// Calls: to functions, to the scenario API, to the compiler's builtins, and inline assembly.
#include "front/lower/assembly.hpp"

namespace flushproof::front {
namespace {

/// clang's number for that check. The only other one that is turned on is of array bounds.
constexpr std::uint64_t division_trap = 3;

/// Undefined functions that runtime.c supplies.
const std::map<std::string, std::string>& runtime_names() {
  static const std::map<std::string, std::string> table{
      {"memcpy", "memmove"},          {"memmove", "memmove"},
      {"memset", "memset"},           {"memcmp", "memcmp"},
      {"fp_send_ipi", "send_ipi"},    {"fp_firmware_call", "firmware_call"},
      {"fp_migratable", "migratable"}};
  return table;
}

}  // namespace

Operands FunctionLowering::arguments_of(const llvm::CallBase& call) {
  Operands arguments;
  for (const llvm::Use& argument : call.args()) {
    for (const Operand& part : values(argument)) arguments.push_back(part);
  }
  return arguments;
}

void FunctionLowering::lower_call(const llvm::CallInst& call) {
  const llvm::Value* callee = call.getCalledOperand()->stripPointerCastsAndAliases();
  if (llvm::isa<llvm::InlineAsm>(callee)) return lower_assembly(call);
  if (const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call)) {
    return lower_intrinsic(*intrinsic);
  }
  Operands arguments = arguments_of(call);
  if (const auto* function = llvm::dyn_cast<llvm::Function>(callee)) {
    const llvm::Function& real = module_->callee_for(*function, source_);
    return call_function(
        real, arguments, values(&call),
        &real == function ? module_->immediates().bindings_for(call, bindings_) : Bindings{});
  }
  arguments.insert(arguments.begin(), value(callee));
  emit(Opcode::call, arguments, values(&call));
}

void FunctionLowering::call_function(const llvm::Function& callee, Operands arguments,
                                     const Operands& results, const Bindings& bindings) {
  if (module_->is_undefined(callee))
    return call_undefined(callee.getName().str(), arguments, results);
  arguments.insert(arguments.begin(), Operand::constant(module_->address_of(callee, bindings)));
  emit(Opcode::call, arguments, results);
}

void FunctionLowering::call_undefined(const std::string& name, Operands arguments,
                                      const Operands& results) {
  if (const auto found = runtime_names().find(name); found != runtime_names().end()) {
    return call_function(*module_->function_named("fp_runtime_" + found->second),
                         std::move(arguments), results);
  }
  const auto* found = std::ranges::find(primitive_table, name, &PrimitiveInfo::function);
  if (found == primitive_table.end())
    return stop(Opcode::refuse, module_->missing_function(name), name);
  if (arguments.size() != found->arity || results.size() > 1) {
    throw NotUnderstood(name + " is not declared as in <flushproof/core.h>");
  }
  assign(results, {primitive(found->primitive, std::move(arguments))});
}

Operand FunctionLowering::call_runtime(const std::string& name, Operands arguments) {
  const Operands result = fresh(1);
  call_function(*module_->function_named("fp_runtime_" + name), std::move(arguments), result);
  return result.front();
}

void FunctionLowering::lower_intrinsic(const llvm::IntrinsicInst& call) {
  namespace id = llvm::Intrinsic;
  if (const auto* checked = llvm::dyn_cast<llvm::WithOverflowInst>(&call)) {
    return lower_overflow(*checked);
  }
  const auto argument = [&](unsigned i) { return value(call.getArgOperand(i)); };
  const auto on_bits = [&](const char* name) {
    define(call, {call_runtime(name, {argument(0), Operand::constant(width_of(call.getType()))})});
  };
  const auto on_bytes = [&](const char* name) {
    // A PTE is a struct, so this is how Linux loads and stores one.
    const auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&call);
    if (copy != nullptr && module_->is_for_tree() && argument(2) == number(word_size) &&
        copy->getDestAlign().valueOrOne() >= word_size &&
        copy->getSourceAlign().valueOrOne() >= word_size) {
      const Operand word =
          primitive(Primitive::load, {argument(1), argument(2), number(Order::relaxed)});
      primitive(Primitive::store, {argument(0), argument(2), number(Order::relaxed), word});
      return;
    }
    call_runtime(name, {argument(0), argument(1), argument(2)});
  };
  switch (call.getIntrinsicID()) {
    case id::memcpy:
    case id::memcpy_inline:
    case id::memmove: return on_bytes("memmove");
    case id::memset:
    case id::memset_inline: return on_bytes("memset");
    case id::ctpop: return on_bits("ctpop");
    case id::cttz: return on_bits("cttz");
    case id::ctlz: return on_bits("ctlz");
    case id::bswap: return on_bits("bswap");
    case id::bitreverse: return on_bits("bitreverse");
    case id::abs: {
      const unsigned bits = width_of(call.getType());
      const Operand negated = compute(Alu::sub, Operand::constant(0), argument(0), bits);
      return define(call, {compute(Alu::smax, argument(0), negated, bits)});
    }
    case id::fshl:
    case id::fshr: {
      if (call.getArgOperand(0) != call.getArgOperand(1)) throw NotUnderstood("a funnel shift");
      const unsigned bits = width_of(call.getType());
      const auto shifted = [&](Alu shift, bool is_forward) {
        const Operand count =
            is_forward ? argument(2) : compute(Alu::sub, Operand::constant(0), argument(2), bits);
        return compute(shift, argument(0),
                       compute(Alu::bit_and, count, Operand::constant(bits - 1)), bits);
      };
      const bool is_left = call.getIntrinsicID() == id::fshl;
      return define(
          call, {compute(Alu::bit_or, shifted(Alu::shl, is_left), shifted(Alu::lshr, !is_left))});
    }
    case id::read_register:
    case id::read_volatile_register:
    case id::write_register: return lower_register(call);
    case id::objectsize:
      return define(call,
                    {number(argument(1) == number(0) ? low_bits(width_of(call.getType())) : 0)});
    case id::expect:
    case id::expect_with_probability: return define(call, {argument(0)});
    case id::returnaddress:
    case id::addressofreturnaddress:
    case id::frameaddress:
    case id::stacksave:
    case id::is_constant: return define(call, {Operand::constant(0)});
    case id::assume:
    case id::prefetch:
    case id::stackrestore:
    case id::lifetime_start:
    case id::lifetime_end:
    case id::var_annotation: return;
    case id::ubsantrap:
      return argument(0) == number(division_trap)
                 ? stop(Opcode::fail, "divides by zero")
                 : fail(Violation::bad_access, "indexes past the bounds of an array");
    case id::trap:
    case id::debugtrap: return stop(Opcode::fail, "traps");
    case id::ptr_annotation: throw NotUnderstood("FP_GHOST on a field: mark the whole variable");
    case id::threadlocal_address:
      throw NotUnderstood("a thread-local variable: use DEFINE_PER_CPU");
    case id::vastart: throw NotUnderstood("variable arguments (va_start)");
    default: throw NotUnderstood("unknown builtin " + call.getCalledFunction()->getName().str());
  }
}

void FunctionLowering::lower_overflow(const llvm::WithOverflowInst& call) {
  const unsigned bits = width_of(call.getLHS()->getType());
  const auto alu = [&](Alu operation, Operand x, Operand y) {
    return compute(operation, x, y, bits);
  };
  const Operand a = value(call.getLHS());
  const Operand b = value(call.getRHS());
  const Operand zero = Operand::constant(0);
  const Alu operation = alu_of(call.getBinaryOp());
  const Operand result = alu(operation, a, b);

  Operand overflows;
  if (operation == Alu::mul) {
    // Dividing back fails to give b, except for -1 times the least number, which wraps both ways.
    const Operand quotient = alu(call.isSigned() ? Alu::sdiv : Alu::udiv, result, a);
    overflows = alu(Alu::bit_and, alu(Alu::ne, a, zero), alu(Alu::ne, quotient, b));
    if (call.isSigned()) {
      const Operand all_negative = alu(Alu::bit_and, alu(Alu::bit_and, a, b), result);
      overflows = alu(Alu::bit_or, overflows, alu(Alu::slt, all_negative, zero));
    }
  } else {
    // It overflows if the result lies on the wrong side of a.
    const Alu less = call.isSigned() ? Alu::slt : Alu::ult;
    const Operand moved = operation == Alu::add ? alu(less, result, a) : alu(less, a, result);
    overflows = alu(Alu::ne, moved, alu(less, b, zero));
  }
  define(call, {result, overflows});
}

/// A global register variable. The stack pointer is only ever passed to assembly that makes a call.
void FunctionLowering::lower_register(const llvm::IntrinsicInst& call) {
  const auto* node = llvm::cast<llvm::MetadataAsValue>(call.getArgOperand(0))->getMetadata();
  const std::string name =
      llvm::cast<llvm::MDString>(llvm::cast<llvm::MDNode>(node)->getOperand(0))->getString().str();
  const bool writes = call.arg_size() > 1;
  if (name.ends_with("sp")) return writes ? void() : define(call, {number(0)});
  if (name != "tp") throw NotUnderstood("a global variable in the register " + name);
  ProgramHost host(*module_, *this);
  const auto set = isa::InstructionSet::of(module_->arch(), *this, host);
  writes ? set->write(name, value(call.getArgOperand(1))) : define(call, {set->read(name)});
}

void FunctionLowering::lower_assembly(const llvm::CallBase& call) {
  const auto& assembly = *llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  const std::string text = normalise_assembly(std::string(assembly.getAsmString()));
  if (const llvm::Function* meaning = module_->symbols().meaning_of(text))
    return call_function(*meaning, arguments_of(call), values(&call));
  // An empty one only restrains the compiler.
  if (text.empty() && call.getType()->isVoidTy()) return;
  AssemblyLowering lowering(*this, call);
  try {
    lowering.run();
  } catch (const NotUnderstood& problem) {
    throw NotUnderstood(lowering.complaint(problem.what()));
  }
}

}  // namespace flushproof::front
