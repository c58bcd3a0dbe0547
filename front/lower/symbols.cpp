#include "front/lower/symbols.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>

#include <boost/algorithm/string/replace.hpp>
#include <iterator>
#include <sstream>

namespace flushproof::front {
namespace {

template <class Map>
typename Map::mapped_type found_in(const Map& map, const std::string& name) {
  const auto found = map.find(name);
  return found == map.end() ? nullptr : found->second;
}

void add_words(std::vector<std::string>& words, llvm::StringRef text) {
  std::istringstream stream(text.str());
  words.insert(words.end(), std::istream_iterator<std::string>(stream), {});
}

}  // namespace

std::string normalise_assembly(std::string text) {
  std::istringstream words(text);
  text.clear();
  for (std::string word; words >> word;) text += (text.empty() ? "" : " ") + word;
  boost::replace_all(text, ", ", ",");
  std::ranges::replace(text, '$', '%');
  return text;
}

void read_body(const llvm::Function& function) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it only catches up on reading the file
  if (llvm::Error problem = const_cast<llvm::Function&>(function).materialize())
    throw std::logic_error("unreadable bitcode: " + llvm::toString(std::move(problem)));
}

void Symbols::add(std::unique_ptr<llvm::Module> module, bool is_from_tree) {
  for (const llvm::GlobalValue& value : module->global_values()) {
    if (value.isDeclarationForLinker() || value.hasLocalLinkage()) continue;
    (value.isWeakForLinker() ? weak_ : strong_).try_emplace(value.getName().str(), &value);
  }
  if (is_from_tree) {
    from_tree_.insert(module.get());
  } else {
    read_annotations(*module);
  }
  modules_.push_back(std::move(module));
}

void Symbols::read_annotations(const llvm::Module& module) {
  const auto* table = module.getNamedGlobal("llvm.global.annotations");
  if (table == nullptr) return;
  for (const llvm::Use& row : table->getInitializer()->operands()) {
    const auto* annotation = llvm::cast<llvm::Constant>(row);
    const llvm::Value* subject = annotation->getOperand(0)->stripPointerCasts();
    const auto* function = llvm::dyn_cast<llvm::Function>(subject);
    llvm::StringRef text;
    llvm::getConstantStringInfo(annotation->getOperand(1), text);
    if (text == "fp_ghost") ghosts_.insert(subject);
    if (text == "fp_uninitialised") uninitialised_.insert(subject);
    if (text == "fp_translated") ranges_.push_back(llvm::cast<llvm::GlobalVariable>(subject));
    if (text == "fp_per_cpu") per_cpu_.insert(subject);
    if (text.consume_front("fp_asm:")) assembly_.emplace(normalise_assembly(text.str()), function);
    if (text.consume_front("fp_replaces:")) replacements_.emplace(text, function);
    if (text.consume_front("fp_link:")) add_words(to_link_, text);
    if (text.consume_front("fp_never_link:")) add_words(never_, text);
  }
}

const llvm::GlobalValue* Symbols::definition_of(const llvm::GlobalValue& used) const {
  const bool is_own = used.hasLocalLinkage() || used.hasAvailableExternallyLinkage();
  const llvm::GlobalValue* found =
      is_own ? &used : find(used.getName().str(), has_tree() && !is_from_tree(used));
  // An alias of a whole object is that object, which may be overridden in its turn.
  const auto* alias = llvm::dyn_cast_or_null<llvm::GlobalAlias>(found);
  const auto* whole =
      alias != nullptr ? llvm::dyn_cast<llvm::GlobalValue>(alias->getAliasee()) : nullptr;
  return whole != nullptr ? whole : found;
}

const llvm::GlobalValue* Symbols::find(const std::string& name, bool with_statics) const {
  if (const llvm::GlobalValue* strong = found_in(strong_, name)) return strong;
  if (const llvm::GlobalValue* weak = found_in(weak_, name)) return weak;
  // The scenario's own come last. It may have included one of the tree's files.
  const llvm::GlobalValue* own = nullptr;
  for (const auto& module : modules_) {
    const llvm::GlobalValue* value = with_statics ? module->getNamedValue(name) : nullptr;
    if (value == nullptr || !value->hasLocalLinkage()) continue;
    if (is_from_tree(*value)) return value;
    if (own == nullptr) own = value;
  }
  return own;
}

std::vector<std::string> Symbols::weak_names() const {
  std::vector<std::string> names;
  for (const auto& [name, value] : weak_) {
    if (!strong_.contains(name) && is_from_tree(*value)) names.push_back(name);
  }
  return names;
}

std::optional<std::int64_t> Symbols::setting(const std::string& name) const {
  for (const auto& module : modules_) {
    const llvm::GlobalVariable* variable = module->getNamedGlobal(name);
    if (variable == nullptr || !variable->hasInitializer() || is_from_tree(*variable)) continue;
    const auto* value = llvm::dyn_cast<llvm::ConstantInt>(variable->getInitializer());
    return value != nullptr ? value->getSExtValue() : 0;
  }
  return std::nullopt;
}

bool Symbols::is_ghost(const llvm::Value& variable) const { return ghosts_.contains(&variable); }

bool Symbols::is_per_cpu(const llvm::GlobalVariable& variable) const {
  return per_cpu_.contains(&variable) || variable.getSection().starts_with(".data..percpu");
}

const llvm::Function* Symbols::meaning_of(const std::string& assembly) const {
  return found_in(assembly_, assembly);
}

const llvm::Function* Symbols::replacement_of(const std::string& name) const {
  return found_in(replacements_, name);
}

}  // namespace flushproof::front
