// C types, from debug information, so that a trace can name fields and print masks as sets.
#include <llvm/BinaryFormat/Dwarf.h>

#include "front/lower/module.hpp"

namespace flushproof::front {
namespace {

const llvm::DIType* without_aliases(const llvm::DIType* type) {
  while (const auto* derived = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type)) {
    if (derived->getTag() == llvm::dwarf::DW_TAG_pointer_type) break;
    type = derived->getBaseType();
  }
  return type;
}

}  // namespace

std::uint32_t ModuleLowering::type_index(const llvm::DIType* type, bool follows_pointers) {
  type = without_aliases(type);
  if (type == nullptr) return no_index;
  if (const auto known = types_.find({type, follows_pointers}); known != types_.end())
    return known->second;
  const auto add = [&](Type made) {
    program_.types.push_back(std::move(made));
    return static_cast<std::uint32_t>(program_.types.size() - 1);
  };

  Type made{.size = type->getSizeInBits() / 8};
  const auto* composite = llvm::dyn_cast<llvm::DICompositeType>(type);
  if (const auto* basic = llvm::dyn_cast<llvm::DIBasicType>(type)) {
    if (basic->getSignedness() == llvm::DIBasicType::Signedness::Signed) {
      made.kind = Type::Kind::signed_number;
    }
  } else if (composite == nullptr) {
    made.kind = Type::Kind::pointer;
    const std::uint32_t pointer = types_[{type, follows_pointers}] = add(std::move(made));
    if (const auto* derived = llvm::dyn_cast<llvm::DIDerivedType>(type);
        derived != nullptr && follows_pointers)
      pointees_.emplace_back(pointer, derived->getBaseType());
    return pointer;
  } else if (composite->getName() == "cpumask") {
    made.kind = Type::Kind::cpumask;
  } else if (composite->getTag() == llvm::dwarf::DW_TAG_array_type) {
    // One description has all the dimensions. Each inner one becomes an array of its own.
    std::uint32_t element = type_index(composite->getBaseType(), follows_pointers);
    const auto dimensions = composite->getElements();
    for (unsigned i = dimensions.size(); i > 1 && element != no_index; --i) {
      const auto* count = llvm::dyn_cast_if_present<llvm::ConstantInt*>(
          llvm::cast<llvm::DISubrange>(dimensions[i - 1])->getCount());
      const std::uint64_t size =
          count == nullptr ? 0 : count->getZExtValue() * program_.types[element].size;
      element = add({Type::Kind::array, size, {{"", 0, element}}});
    }
    made = {Type::Kind::array, made.size, {{"", 0, element}}};
  } else if (composite->getTag() != llvm::dwarf::DW_TAG_enumeration_type) {
    made.kind = Type::Kind::record;
    for (const llvm::DINode* node : composite->getElements()) {
      const auto* member = llvm::dyn_cast<llvm::DIDerivedType>(node);
      if (member == nullptr || member->isBitField()) continue;
      made.fields.push_back({member->getName().str(), member->getOffsetInBits() / 8,
                             type_index(member, follows_pointers)});
    }
    // Linux's ends in a flexible array, which begins with the mm's cpumask.
    if (composite->getName() == "mm_struct" && !made.fields.empty() &&
        made.fields.back().offset == made.size)
      made.fields.back() = {"mm_cpumask", made.size, add({Type::Kind::cpumask, word_size})};
  }
  return types_[{type, follows_pointers}] = add(std::move(made));
}

/// Afterwards, as a type may lead back to itself.
void ModuleLowering::follow_pointers() {
  while (!pointees_.empty()) {
    const auto [pointer, pointee] = pointees_.back();
    pointees_.pop_back();
    const std::uint32_t type = type_index(pointee, true);
    program_.types[pointer].pointee = type;
  }
}

}  // namespace flushproof::front
