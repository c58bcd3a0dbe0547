#include "front/kbuild/link.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Support/MemoryBuffer.h>

#include <atomic>
#include <flushproof/core/refusal.hpp>
#include <future>
#include <thread>

#include "front/clang/clang.hpp"
#include "front/kbuild/index.hpp"
#include "front/kbuild/objects.hpp"
#include "front/protocols.hpp"

namespace flushproof::front {
namespace {

class TreeLinker {
 public:
  TreeLinker(Workspace& workspace, const Input& input, const Tree& tree,
             const BuildRequest& request)
      : workspace_(&workspace),
        input_(&input),
        tree_(&tree),
        request_(&request),
        cache_([&workspace] { workspace.poll(); }),
        configuration_(configure(workspace, cache_, request)),
        objects_(workspace, cache_, request, configuration_) {}

  LinkedTree run() {
    add_own_units();
    for (const auto& [file, flags] : configuration_.commands)
      index_.add(file, workspace_->read(tree_->root / file));
    add_files(first_files());
    for (const std::string& name : input_->flags.wanted) add_definition(name);
    distrust_overridden();
    cache_.trim();

    ModuleLowering lowering(symbols_, input_->arch, input_->cpus, input_->name_file,
                            [&](const fs::path& file) { return tree_->holds(file); });
    result_.linked.program = lowering.run(input_->scenario);
    result_.linked.replaced = lowering.replaced();
    result_.linked.files_read.insert(files_read_.begin(), files_read_.end());
    result_.linked.files_read.insert(configuration_.kconfigs.begin(),
                                     configuration_.kconfigs.end());
    result_.config = configuration_.objtree() / ".config";
    result_.warnings = configuration_.warnings;
    return std::move(result_);
  }

 private:
  std::unique_ptr<llvm::Module> load(const Object& object) {
    auto module = llvm::getOwningLazyBitcodeModule(
        llvm::MemoryBuffer::getMemBufferCopy(object.bitcode), context_, true, true);
    llvm::Error problem = module ? (*module)->materializeMetadata() : module.takeError();
    if (problem) {
      throw Refusal("the cache is damaged: " + llvm::toString(std::move(problem)) +
                    "\n  help: remove " +
                    configuration_.entry.folder.parent_path().parent_path().string());
    }
    return std::move(*module);
  }

  void add(const Object& object, std::unique_ptr<llvm::Module> module, bool is_from_tree) {
    for (const fs::path& file : object.files_read) files_read_.insert(file.native());
    // A scenario may include a tree's .c file, to reach its statics.
    for (const auto& [file, flags] : configuration_.commands) {
      if (!linked_.contains(file) && files_read_.contains((tree_->root / file).native()))
        linked_.insert(file), note_functions(file, *module);
    }
    symbols_.add(std::move(module), is_from_tree);
  }

  void note_functions(const std::string& file, const llvm::Module& module) {
    Index own;
    own.add(file, workspace_->read(tree_->root / file));
    auto& functions = result_.functions[file];
    for (const std::string& name : own.functions_in(file)) {
      const llvm::Function* function = module.getFunction(name);
      if (function != nullptr && !function->isDeclaration()) functions.insert(name);
    }
  }

  void add_own(const fs::path& unit, const std::vector<std::string>& flags) {
    const Object object = objects_.of_unit(unit, flags);
    add(object, load(object), false);
  }

  void add_own_units() {
    for (const Unit& unit : input_->units)
      add_own(unit.file, flags_for(*workspace_, unit, *input_));
    result_.linked.levels = levels_in(symbols_);
    if (files_read_.contains((runtime_folder() / "flushproof/linux.h").native())) {
      add_own(runtime_folder() / "linux/boundary.c",
              scenario_flags(input_->cpus,
                             {.defines = {"FP_LEVELS=" + std::to_string(result_.linked.levels)}}));
    }
    symbols_.add(compile_runtime(*workspace_, input_->arch, context_), false);
  }

  [[nodiscard]] bool may_link(const std::string& file) const {
    return configuration_.commands.contains(file) && !linked_.contains(file) &&
           std::ranges::none_of(symbols_.files_never_to_link(),
                                [&](const std::string& start) { return file.starts_with(start); });
  }

  [[nodiscard]] std::vector<std::string> first_files() const {
    std::vector<std::string> named = symbols_.files_to_link();
    named.insert(named.end(), input_->flags.changed.begin(), input_->flags.changed.end());
    for (const fs::path& file : request_->patched)
      named.push_back(file.lexically_relative(tree_->root));
    std::vector<std::string> files;
    for (const std::string& file : named) {
      if (may_link(file) && std::ranges::count(files, file) == 0) files.push_back(file);
    }
    return files;
  }

  void add_files(const std::vector<std::string>& files) {
    std::vector<Object> objects(files.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t i = 0; (i = next++) < files.size();) objects[i] = objects_.of_file(files[i]);
    };
    {
      std::vector<std::future<void>> workers;
      for (unsigned i = 1; i < input_->flags.jobs; ++i)
        workers.push_back(std::async(std::launch::async, work));
      work();
      for (std::future<void>& worker : workers) worker.get();
    }
    for (const Object& object : objects) add(object, load(object), true);
  }

  void add_definition(const std::string& name) {
    for (const Index::Mention& mention : index_.definitions_of(name)) {
      const llvm::GlobalValue* known = symbols_.find(name, false);
      if (known != nullptr && !known->isWeakForLinker()) return;
      if (!may_link(mention.file) || (known != nullptr && mention.is_static)) continue;
      const Object object = objects_.of_file(mention.file);
      auto module = load(object);
      const llvm::GlobalValue* found = module->getNamedValue(name);
      if (found != nullptr && !found->isDeclarationForLinker())
        add(object, std::move(module), true);
    }
  }

  /// A weak default must not run in the place of what the kernel has.
  void distrust_overridden() {
    for (const std::string& name : symbols_.weak_names()) {
      const bool was_sought = std::ranges::count(input_->flags.wanted, name) > 0;
      const auto overrides = [&](const Index::Mention& mention) {
        return !mention.is_static && !mention.is_weak && !linked_.contains(mention.file) &&
               !(was_sought && may_link(mention.file));
      };
      if (std::ranges::any_of(index_.definitions_of(name), overrides)) symbols_.distrust(name);
    }
  }

  Workspace* workspace_;
  const Input* input_;
  const Tree* tree_;
  const BuildRequest* request_;
  Cache cache_;
  Configuration configuration_;
  Objects objects_;
  llvm::LLVMContext context_;
  Symbols symbols_;
  Index index_;
  std::set<std::string> linked_;
  std::set<std::string> files_read_;
  LinkedTree result_;
};

}  // namespace

LinkedTree link_with_tree(Workspace& workspace, const Input& input, const Tree& tree,
                          const BuildRequest& request) {
  return TreeLinker(workspace, input, tree, request).run();
}

}  // namespace flushproof::front
