// Links modules by name. A function's body is read only once something asks for it.
#pragma once

#include <llvm/IR/Module.h>

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace flushproof::front {

class Symbols {
 public:
  /// Of two definitions or meanings, the one that was added first counts.
  void add(std::unique_ptr<llvm::Module> module, bool is_from_tree);
  /// A file that is not linked overrides this weak symbol, so it counts as undefined.
  void distrust(const std::string& weak) { weak_.erase(weak); }

  [[nodiscard]] const llvm::DataLayout& layout() const { return modules_.front()->getDataLayout(); }
  [[nodiscard]] bool has_tree() const { return !from_tree_.empty(); }
  [[nodiscard]] bool is_from_tree(const llvm::GlobalValue& value) const {
    return from_tree_.contains(value.getParent());
  }

  /// Null if it is undefined. Only what is no part of the tree can name the tree's statics.
  [[nodiscard]] const llvm::GlobalValue* definition_of(const llvm::GlobalValue& used) const;
  [[nodiscard]] const llvm::GlobalValue* find(const std::string& name, bool with_statics) const;
  [[nodiscard]] std::vector<std::string> weak_names() const;
  /// The value of a constant that is no part of the tree, static or not.
  [[nodiscard]] std::optional<std::int64_t> setting(const std::string& name) const;

  // What the annotations of <flushproof/core.h> say.
  [[nodiscard]] bool is_ghost(const llvm::Value& variable) const;
  [[nodiscard]] bool is_uninitialised(const llvm::Value& variable) const {
    return uninitialised_.contains(&variable);
  }
  [[nodiscard]] bool is_per_cpu(const llvm::GlobalVariable& variable) const;
  /// Each is an array of a start and a size.
  [[nodiscard]] const std::vector<const llvm::GlobalVariable*>& translated() const {
    return ranges_;
  }
  /// These two are null if there is none.
  [[nodiscard]] const llvm::Function* meaning_of(const std::string& assembly) const;
  [[nodiscard]] const llvm::Function* replacement_of(const std::string& name) const;
  [[nodiscard]] const std::vector<std::string>& files_to_link() const { return to_link_; }
  [[nodiscard]] const std::vector<std::string>& files_never_to_link() const { return never_; }

 private:
  void read_annotations(const llvm::Module& module);

  std::vector<std::unique_ptr<llvm::Module>> modules_;
  std::set<const llvm::Module*> from_tree_;
  std::map<std::string, const llvm::GlobalValue*, std::less<>> strong_;
  std::map<std::string, const llvm::GlobalValue*, std::less<>> weak_;
  std::vector<const llvm::GlobalVariable*> ranges_;
  std::set<const llvm::Value*> ghosts_;
  std::set<const llvm::Value*> uninitialised_;
  std::set<const llvm::Value*> per_cpu_;
  std::map<std::string, const llvm::Function*> assembly_;
  std::map<std::string, const llvm::Function*> replacements_;
  std::vector<std::string> to_link_;
  std::vector<std::string> never_;
};

void read_body(const llvm::Function& function);

/// Single spaces, none after a comma, and LLVM's $0 written as C's %0.
std::string normalise_assembly(std::string text);

}  // namespace flushproof::front
