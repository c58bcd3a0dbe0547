// Local variables, loads, stores and C11's atomics.
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugProgramInstruction.h>

#include "front/lower/function.hpp"
#include "front/lower/lifetime.hpp"

namespace flushproof::front {
namespace {

Order order_of(llvm::AtomicOrdering ordering) {
  switch (ordering) {
    case llvm::AtomicOrdering::Acquire: return Order::acquire;
    case llvm::AtomicOrdering::Release: return Order::release;
    case llvm::AtomicOrdering::AcquireRelease: return Order::acq_rel;
    case llvm::AtomicOrdering::SequentiallyConsistent: return Order::seq_cst;
    default: return Order::relaxed;
  }
}

/// Whether it is only ever loaded and stored whole, so that a register can hold it.
bool is_plain_scalar(const llvm::AllocaInst& alloca) {
  llvm::Type* type = alloca.getAllocatedType();
  if (!type->isIntOrPtrTy() || type->getScalarSizeInBits() > 64) return false;
  const auto same_width = [&](const llvm::Type* other) {
    return other->isIntOrPtrTy() && other->getScalarSizeInBits() <= 64 &&
           width_of(other) == width_of(type);
  };
  return llvm::all_of(alloca.users(), [&](const llvm::User* user) {
    if (llvm::isa<llvm::LoadInst>(user)) return same_width(user->getType());
    return llvm::isa<llvm::StoreInst>(user) && user->getOperand(0) != &alloca &&
           same_width(user->getOperand(0)->getType());
  });
}

}  // namespace

void FunctionLowering::lower_alloca(const llvm::AllocaInst& alloca) {
  if (!alloca.isArrayAllocation() && alloca.isStaticAlloca() && is_plain_scalar(alloca)) {
    variables_[&alloca] = fresh(1);
    return;
  }

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): LLVM only reads it
  const auto declarations = llvm::findDVRDeclares(const_cast<llvm::AllocaInst*>(&alloca));
  const llvm::DILocalVariable* source =
      declarations.empty() ? nullptr : declarations.front()->getVariable();
  // An array whose length is a const variable is allocated like a variable-length one.
  const auto size = alloca.getAllocationSize(module_->layout());
  if (!size || (source == nullptr && (!alloca.isStaticAlloca() || alloca.isArrayAllocation()))) {
    throw NotUnderstood("a variable-length array, or alloca()");
  }
  if (source != nullptr) set_location(module_->location(source->getScope(), source->getLine()));
  const bool is_ghost = llvm::any_of(alloca.users(), [](const llvm::User* user) {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(user);
    return call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::var_annotation;
  });
  const auto lifetime =
      source != nullptr ? lifetime_of(alloca, *declarations.front()) : std::nullopt;
  const Local local{.name = source != nullptr ? source->getName().str() : "a temporary",
                    .size = size->getFixedValue(),
                    .function = index_,
                    .is_ghost = is_ghost,
                    .is_in_block = lifetime.has_value()};
  const llvm::DIType* type = source != nullptr ? source->getType() : nullptr;
  if (!lifetime) return define(alloca, {add_local(local, type)});
  const std::uint32_t index = module_->add_local(local, type);
  begins_[lifetime->begin].emplace_back(index, &alloca);
  for (const llvm::Instruction* end : lifetime->ends) ends_[end].push_back(index);
}

/// Of the locals of inner blocks.
void FunctionLowering::end_and_begin_locals(const llvm::Instruction& next) {
  if (const auto ending = ends_.find(&next); ending != ends_.end()) {
    for (const std::uint32_t local : ending->second) emit(Opcode::end_local).target = local;
  }
  if (const auto beginning = begins_.find(&next); beginning != begins_.end()) {
    for (const auto& [local, alloca] : beginning->second)
      emit(Opcode::begin_local, {}, values(alloca)).target = local;
  }
}

Operand FunctionLowering::add_local(Local local, const llvm::DIType* type) {
  local.function = index_;
  locals_.push_back(module_->add_local(std::move(local), type));
  const Operands address = fresh(1);
  emit(Opcode::begin_local, {}, address).target = locals_.back();
  return address.front();
}

Operand FunctionLowering::part_of(const llvm::Value* pointer, std::uint64_t offset) {
  if (pointer->getType()->getPointerAddressSpace() != 0)
    throw NotUnderstood("a named address space");
  return offset == 0 ? value(pointer) : compute(Alu::add, value(pointer), number(offset));
}

/// The operands that every access begins with: address, size and order.
Operands FunctionLowering::access(Operand address, llvm::Type* type,
                                  llvm::AtomicOrdering ordering) {
  return {address, Operand::constant((width_of(type) + 7) / 8), number(order_of(ordering))};
}

void FunctionLowering::lower_load(const llvm::LoadInst& load) {
  const llvm::Value* pointer = load.getPointerOperand();
  if (llvm::isa<llvm::AllocaInst>(pointer) && variables_.contains(pointer)) {
    return define(load, variables_[pointer]);
  }
  Operands loaded;
  for (const Scalar& scalar : scalars_in(load.getType())) {
    const Operand address = part_of(pointer, scalar.offset);
    Operand part = primitive(Primitive::load, access(address, scalar.type, load.getOrdering()));
    if (const unsigned bits = width_of(scalar.type); bits % 8 != 0) {
      part = compute(Alu::bit_and, part, Operand::constant(low_bits(bits)));
    }
    loaded.push_back(part);
  }
  define(load, loaded);
}

void FunctionLowering::lower_store(const llvm::StoreInst& store) {
  const llvm::Value* pointer = store.getPointerOperand();
  const Operands stored = values(store.getValueOperand());
  if (llvm::isa<llvm::AllocaInst>(pointer) && variables_.contains(pointer)) {
    return assign(variables_[pointer], stored);
  }
  std::size_t next = 0;
  for (const Scalar& scalar : scalars_in(store.getValueOperand()->getType())) {
    const Operand address = part_of(pointer, scalar.offset);
    Operands operands = access(address, scalar.type, store.getOrdering());
    operands.push_back(stored[next++]);
    primitive(Primitive::store, operands);
  }
}

void FunctionLowering::lower_update(const llvm::AtomicRMWInst& update) {
  using Rmw = llvm::AtomicRMWInst;
  static const std::map<Rmw::BinOp, Alu> operations{
      {Rmw::Xchg, Alu::second}, {Rmw::Add, Alu::add},   {Rmw::Sub, Alu::sub},
      {Rmw::And, Alu::bit_and}, {Rmw::Or, Alu::bit_or}, {Rmw::Xor, Alu::bit_xor},
      {Rmw::Nand, Alu::nand},   {Rmw::Min, Alu::smin},  {Rmw::Max, Alu::smax},
      {Rmw::UMin, Alu::umin},   {Rmw::UMax, Alu::umax}};
  const auto operation = operations.find(update.getOperation());
  if (operation == operations.end()) throw NotUnderstood("a floating-point atomic operation");
  Operands operands =
      access(value(update.getPointerOperand()), update.getType(), update.getOrdering());
  operands.insert(operands.end(), {number(operation->second), value(update.getValOperand())});
  define(update, {primitive(Primitive::update, operands)});
}

void FunctionLowering::lower_compare_exchange(const llvm::AtomicCmpXchgInst& swap) {
  const Operand expected = value(swap.getCompareOperand());
  const Operand address = value(swap.getPointerOperand());
  llvm::Type* type = swap.getCompareOperand()->getType();
  Operands operands = access(address, type, swap.getMergedOrdering());
  // Unlike Linux's cmpxchg_acquire(), this one is an acquire even if it fails.
  if (swap.getMergedOrdering() == llvm::AtomicOrdering::Acquire &&
      swap.getFailureOrdering() == llvm::AtomicOrdering::Acquire) {
    operands.back() = number(Order::annotated_acquire);
  }
  operands.insert(operands.end(), {expected, value(swap.getNewValOperand())});
  const Operands failing = access(address, type, swap.getFailureOrdering());

  // With load-reserved and store-conditional, a weak one may fail for no reason.
  const Label done = label();
  if (swap.isWeak() && module_->arch() != Arch::x86) {
    const Label fails = label();
    const Label tries = label();
    branch(primitive(Primitive::choose, {number(2)}), fails, tries);
    place(fails);
    define(swap, {primitive(Primitive::load, failing), number(0)});
    jump(done);
    place(tries);
  }
  const Operand old = primitive(Primitive::compare_exchange, operands);
  define(swap, {old, compute(Alu::eq, old, expected)});
  place(done);
}

void FunctionLowering::lower_fence(const llvm::FenceInst& fence) {
  if (fence.getSyncScopeID() == llvm::SyncScope::SingleThread) return;  // for the compiler only
  static const std::map<Order, Barrier> barriers{{Order::acquire, Barrier::acquire},
                                                 {Order::release, Barrier::release},
                                                 {Order::acq_rel, Barrier::acq_rel},
                                                 {Order::seq_cst, Barrier::full}};
  primitive(Primitive::fence, {number(barriers.at(order_of(fence.getOrdering())))});
}

}  // namespace flushproof::front
