#include "front/lower/function.hpp"

#include <llvm/IR/CFG.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>

namespace flushproof::front {

using Llvm = llvm::Instruction;

unsigned width_of(const llvm::Type* type) {
  if (type->isPointerTy()) return 64;
  const std::uint64_t bits = type->getPrimitiveSizeInBits().getKnownMinValue();
  if (type->isVectorTy() || bits == 0 || bits > 64) {
    throw NotUnderstood("a vector, or a number wider than 64 bits");
  }
  return static_cast<unsigned>(bits);
}

std::uint64_t element_offset(const llvm::DataLayout& layout, llvm::Type* aggregate,
                             unsigned index) {
  if (auto* record = llvm::dyn_cast<llvm::StructType>(aggregate)) {
    return layout.getStructLayout(record)->getElementOffset(index);
  }
  return index * layout.getTypeAllocSize(aggregate->getArrayElementType()).getFixedValue();
}

Alu alu_of(unsigned binary_opcode) {
  switch (binary_opcode) {
    case Llvm::Add: return Alu::add;
    case Llvm::Sub: return Alu::sub;
    case Llvm::Mul: return Alu::mul;
    case Llvm::UDiv: return Alu::udiv;
    case Llvm::SDiv: return Alu::sdiv;
    case Llvm::URem: return Alu::urem;
    case Llvm::SRem: return Alu::srem;
    case Llvm::Shl: return Alu::shl;
    case Llvm::LShr: return Alu::lshr;
    case Llvm::AShr: return Alu::ashr;
    case Llvm::And: return Alu::bit_and;
    case Llvm::Or: return Alu::bit_or;
    case Llvm::Xor: return Alu::bit_xor;
    default:
      throw NotUnderstood(
          std::string("an operation that is not modelled, such as floating point (") +
          Llvm::getOpcodeName(binary_opcode) + ")");
  }
}

void require_object_size(const std::string& name, std::uint64_t size) {
  if (size <= max_object_size) return;
  throw NotUnderstood(name + " has " + std::to_string(size) + " bytes, over the limit of " +
                      std::to_string(max_object_size >> 20) + " MiB for one object");
}

FunctionLowering::FunctionLowering(ModuleLowering& module, const llvm::Function& source,
                                   Bindings bindings, std::uint32_t index)
    : Builder(module.messages()),
      module_(&module),
      source_(&source),
      bindings_(std::move(bindings)),
      index_(index) {
  set_translated({module.translated()});
}

Function FunctionLowering::run() {
  const llvm::DISubprogram* description = source_->getSubprogram();
  const std::string name =
      (description != nullptr ? description->getName() : source_->getName()).str();
  if (description != nullptr) set_location(module_->location(description, description->getLine()));
  Operands parameters;
  understand([&] {
    for (const llvm::Argument& parameter : source_->args()) {
      for (const Operand& part : values(&parameter)) parameters.push_back(part);
    }
    if (!module_->is_undefined(*source_)) return lower_body();
    // Its address was taken, so it needs a body.
    const Operands results = fresh(scalars_in(source_->getReturnType()).size());
    call_undefined(name, parameters, results);
    emit(Opcode::ret, results);
  });
  Function function = finish();
  function.name = name;
  function.parameters = static_cast<std::uint32_t>(parameters.size());
  return function;
}

Builder::Label FunctionLowering::label_of(const llvm::BasicBlock* block) {
  const auto [known, is_new] = labels_.try_emplace(block);
  if (is_new) known->second = label();
  return known->second;
}

void FunctionLowering::understand(const std::function<void()>& lowering) {
  try {
    lowering();
  } catch (const NotUnderstood& problem) {
    stop(Opcode::refuse, problem.what());
  }
}

void FunctionLowering::lower_body() {
  for (const llvm::Argument& parameter : source_->args()) {
    if (!parameter.hasByValAttr()) continue;
    // The callee owns a copy of a struct that is passed by value.
    const std::uint64_t size = module_->layout().getTypeAllocSize(parameter.getParamByValType());
    const Operand copy = add_local({.name = "an argument", .size = size}, nullptr);
    call_runtime("memmove", {copy, value(&parameter), Operand::constant(size)});
    define(parameter, {copy});
  }
  for (const llvm::BasicBlock& block : *source_) {
    place(label_of(&block));
    for (const Llvm& instruction : block) {
      end_and_begin_locals(instruction);
      set_is_check(instruction.hasMetadata(llvm::LLVMContext::MD_nosanitize));
      if (const llvm::DILocation* at = instruction.getDebugLoc();
          at != nullptr && at->getLine() != 0) {
        set_location(module_->location(at->getScope(), at->getLine()));
      }
      understand([&] { lower(instruction); });
    }
  }
}

void FunctionLowering::lower(const Llvm& instruction) {
  using llvm::cast;
  const auto operand = [&](unsigned i) { return instruction.getOperand(i); };
  if (instruction.isTerminator()) return lower_terminator(instruction);
  if (instruction.isCast()) return lower_cast(cast<llvm::CastInst>(instruction));
  switch (instruction.getOpcode()) {
    case Llvm::Alloca: return lower_alloca(cast<llvm::AllocaInst>(instruction));
    case Llvm::Load: return lower_load(cast<llvm::LoadInst>(instruction));
    case Llvm::Store: return lower_store(cast<llvm::StoreInst>(instruction));
    case Llvm::AtomicRMW: return lower_update(cast<llvm::AtomicRMWInst>(instruction));
    case Llvm::AtomicCmpXchg:
      return lower_compare_exchange(cast<llvm::AtomicCmpXchgInst>(instruction));
    case Llvm::Fence: return lower_fence(cast<llvm::FenceInst>(instruction));
    case Llvm::Call: return lower_call(cast<llvm::CallInst>(instruction));
    case Llvm::ICmp: return lower_compare(cast<llvm::ICmpInst>(instruction));
    case Llvm::GetElementPtr:
      return lower_element_pointer(cast<llvm::GetElementPtrInst>(instruction));
    case Llvm::Freeze: return define(instruction, values(operand(0)));
    case Llvm::PHI: {
      auto& incoming = variables_[&instruction];
      if (incoming.empty()) incoming = fresh(values(&instruction).size());
      return define(instruction, incoming);
    }
    case Llvm::Select:
      emit(Opcode::select, {value(operand(0)), value(operand(1)), value(operand(2))},
           {value(&instruction)});
      return;
    case Llvm::ExtractValue: {
      const Operands all = values(operand(0));
      const auto first = static_cast<std::ptrdiff_t>(position_in(
          operand(0)->getType(), cast<llvm::ExtractValueInst>(instruction).getIndices()));
      return define(instruction, {all.begin() + first, all.end()});
    }
    case Llvm::InsertValue: {
      Operands all = values(operand(0));
      std::size_t next =
          position_in(operand(0)->getType(), cast<llvm::InsertValueInst>(instruction).getIndices());
      for (const Operand& part : values(operand(1))) all[next++] = part;
      return define(instruction, all);
    }
    default: {
      const Alu alu = alu_of(instruction.getOpcode());
      return define(instruction, {compute(alu, value(operand(0)), value(operand(1)),
                                          width_of(instruction.getType()))});
    }
  }
}

void FunctionLowering::lower_terminator(const Llvm& terminator) {
  for (const llvm::BasicBlock* next : llvm::successors(&terminator)) {
    for (const llvm::PHINode& phi : next->phis()) {
      auto& incoming = variables_[&phi];
      if (incoming.empty()) incoming = fresh(values(&phi).size());
      assign(incoming, values(phi.getIncomingValueForBlock(terminator.getParent())));
    }
  }

  if (const auto* ret = llvm::dyn_cast<llvm::ReturnInst>(&terminator)) {
    for (const std::uint32_t local : locals_) emit(Opcode::end_local).target = local;
    emit(Opcode::ret,
         ret->getReturnValue() != nullptr ? values(ret->getReturnValue()) : Operands{});
  } else if (const auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&terminator)) {
    for (const auto& arm : choice->cases()) {
      branch(compute(Alu::eq, value(choice->getCondition()), value(arm.getCaseValue())),
             label_of(arm.getCaseSuccessor()));
    }
    jump(label_of(choice->getDefaultDest()));
  } else if (terminator.getOpcode() == Llvm::Br && terminator.getNumSuccessors() == 2) {
    branch(value(terminator.getOperand(0)), label_of(terminator.getSuccessor(0)),
           label_of(terminator.getSuccessor(1)));
  } else if (terminator.getOpcode() == Llvm::Br) {
    jump(label_of(terminator.getSuccessor(0)));
  } else if (const auto* assembly = llvm::dyn_cast<llvm::CallBrInst>(&terminator)) {
    lower_assembly(*assembly);
    jump(label_of(assembly->getDefaultDest()));
  } else if (terminator.getOpcode() == Llvm::Unreachable) {
    stop(Opcode::fail, "reaches code that is marked unreachable");
  } else {
    throw NotUnderstood("a computed goto");
  }
}

void FunctionLowering::lower_cast(const llvm::CastInst& cast) {
  const Operand from = value(cast.getOperand(0));
  const unsigned bits = width_of(cast.getDestTy());
  switch (cast.getOpcode()) {
    case Llvm::SExt: return define(cast, {sign_extended(from, width_of(cast.getSrcTy()), bits)});
    case Llvm::ZExt:
    case Llvm::IntToPtr:
    case Llvm::BitCast: return define(cast, {from});
    case Llvm::Trunc:
    case Llvm::PtrToInt:
      return define(cast, {compute(Alu::bit_and, from, Operand::constant(low_bits(bits)))});
    case Llvm::AddrSpaceCast: throw NotUnderstood("a named address space");
    default: throw NotUnderstood("floating point");
  }
}

void FunctionLowering::lower_compare(const llvm::ICmpInst& compare) {
  Operand a = value(compare.getOperand(0));
  Operand b = value(compare.getOperand(1));
  auto predicate = compare.getPredicate();
  if (llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isGE(predicate)) {
    std::swap(a, b);
    predicate = compare.getSwappedPredicate();
  }
  static const std::map<llvm::CmpInst::Predicate, Alu> tests{
      {llvm::CmpInst::ICMP_EQ, Alu::eq},   {llvm::CmpInst::ICMP_NE, Alu::ne},
      {llvm::CmpInst::ICMP_ULT, Alu::ult}, {llvm::CmpInst::ICMP_ULE, Alu::ule},
      {llvm::CmpInst::ICMP_SLT, Alu::slt}, {llvm::CmpInst::ICMP_SLE, Alu::sle}};
  define(compare, {compute(tests.at(predicate), a, b, width_of(compare.getOperand(0)->getType()))});
}

void FunctionLowering::lower_element_pointer(const llvm::GetElementPtrInst& element) {
  const llvm::DataLayout& layout = module_->layout();
  Operand address = value(element.getPointerOperand());
  for (auto step = llvm::gep_type_begin(element); step != llvm::gep_type_end(element); ++step) {
    const Operand index = value(step.getOperand());
    const Operand offset =
        step.isStruct()
            ? Operand::constant(
                  element_offset(layout, step.getStructType(), static_cast<unsigned>(index.value)))
            : compute(Alu::mul, sign_extended(index, width_of(step.getOperand()->getType())),
                      Operand::constant(step.getSequentialElementStride(layout)));
    address = compute(Alu::add, address, offset);
  }
  define(element, {address});
}

std::vector<FunctionLowering::Scalar> FunctionLowering::scalars_in(llvm::Type* type) const {
  if (type->isVoidTy()) return {};
  if (!type->isAggregateType()) return {{type, 0}};
  const std::uint64_t count =
      type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
  std::vector<Scalar> scalars;
  for (unsigned i = 0; i < count; ++i) {
    for (Scalar scalar : scalars_in(llvm::ExtractValueInst::getIndexedType(type, i))) {
      scalar.offset += element_offset(module_->layout(), type, i);
      scalars.push_back(scalar);
    }
  }
  return scalars;
}

std::size_t FunctionLowering::position_in(llvm::Type* type,
                                          llvm::ArrayRef<unsigned> indices) const {
  std::size_t position = 0;
  for (const unsigned index : indices) {
    for (unsigned i = 0; i < index; ++i) {
      position += scalars_in(llvm::ExtractValueInst::getIndexedType(type, i)).size();
    }
    type = llvm::ExtractValueInst::getIndexedType(type, index);
  }
  return position;
}

Operands FunctionLowering::values(const llvm::Value* value) {
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
    if (!value->getType()->isAggregateType()) return {module_->constant(*constant)};
    Operands parts;
    for (unsigned i = 0; const llvm::Constant* element = constant->getAggregateElement(i); ++i) {
      for (const Operand& part : values(element)) parts.push_back(part);
    }
    return parts;
  }
  if (const auto known = registers_.find(value); known != registers_.end()) return known->second;
  const std::vector<Scalar> scalars = scalars_in(value->getType());
  for (const Scalar& scalar : scalars) width_of(scalar.type);
  return registers_[value] = fresh(scalars.size());
}

Operand FunctionLowering::value(const llvm::Value* scalar) {
  width_of(scalar->getType());
  return values(scalar).front();
}

}  // namespace flushproof::front
