#include "front/isa/flow.hpp"

#include <llvm/ADT/StringExtras.h>

#include <set>

namespace flushproof::front::isa {
namespace {

class Flow {
 public:
  Flow(const Assembler& assembler, const Assembled& text, const Tables& tables, InstructionSet& set,
       Builder& code, Host& host, const Exits& exits)
      : assembler_(&assembler),
        text_(&text),
        tables_(&tables),
        set_(&set),
        code_(&code),
        host_(&host),
        exits_(&exits) {}

  void run() {
    label_of({Assembled::begin()});
    while (!pending_.empty()) {
      const Point point = std::move(pending_.back());
      pending_.pop_back();
      code_->place(labels_.at(point));
      try {
        emit(point);
      } catch (const NotUnderstood& problem) {
        exits_->refuse(problem.what());
      }
    }
  }

 private:
  struct Point {
    Place at;
    /// The alternative whose replacement it is in.
    const Alternative* within = nullptr;

    friend auto operator<=>(const Point&, const Point&) = default;
  };

  Builder::Label label_of(Point point) {
    if (const Alternative* patch = point.within) {
      const Place end = patch->replacement.plus(patch->size);
      if (point.at == end) point.at = patch->site.plus(patch->site_size), point.within = nullptr;
      if (point.at < patch->replacement || point.at > end) point.within = nullptr;
    }
    const auto [known, is_new] = labels_.try_emplace(point);
    if (is_new) {
      known->second = code_->label();
      pending_.push_back(point);
    }
    return known->second;
  }

  void emit(const Point& point) {
    const auto& [at, within] = point;
    if (!at.symbol.empty()) return exits_->leave(at.symbol);
    if (within == nullptr) {
      if (tables_->bugs.contains(at)) return code_->stop(Opcode::fail, "hits a WARN or BUG");
      if (at == text_->end) return exits_->leave("");
      for (const Alternative& patch : tables_->alternatives | std::views::reverse) {
        if (patch.site == at) offer(patch);
      }
    }
    Decoded instruction = assembler_->decode(*text_, at);
    const Point next{at.plus(instruction.size), within};
    instruction.is_retried = set_->has_reservation() && is_retried(instruction, next.at);
    if (const auto entry = tables_->jump_labels.find(at); entry != tables_->jump_labels.end()) {
      code_->branch(is_taken(entry->second), label_of({entry->second.target}));
    } else if (const auto taken = set_->translate(instruction)) {
      if (!instruction.target)
        throw NotUnderstood("\"" + instruction.text + "\" has no fixed target");
      const Builder::Label target = label_of({*instruction.target, within});
      if (*taken == number(1)) return code_->jump(target);
      code_->branch(*taken, target);
    }
    code_->jump(label_of(next));
  }

  /// Whether a failure of `store` only leads to a round that does the same again.
  [[nodiscard]] bool is_retried(const Decoded& store, const Place& next) const {
    if (next.offset >= text_->sections.at(next.section).bytes.size()) return exits_->retries;
    const Decoded branch = assembler_->decode(*text_, next);
    const auto& first = branch.target;
    const bool unless_zero =
        branch.mnemonic == "cbnz" || (branch.mnemonic == "bne" && branch.operands[1] == "zero");
    return first && first->section == next.section && first->offset < next.offset && unless_zero &&
           !store.operands.empty() && branch.operands.front() == store.operands.front() &&
           leaves_no_trace(*first, next);
  }

  /// A round accesses memory only to reserve and to store, and changes none of its own inputs.
  [[nodiscard]] bool leaves_no_trace(Place at, const Place& end) const {
    std::set<std::string> inputs;
    std::set<std::string> written;
    unsigned accesses = 0;
    while (at.offset < end.offset) {
      const Decoded each = assembler_->decode(*text_, at);
      at = at.plus(each.size);
      accesses += each.text.find_first_of("([") != std::string::npos ? 1U : 0U;
      llvm::SmallVector<llvm::StringRef> words;
      llvm::SplitString(each.text, words, " ,()[]");
      const bool has_result = words.size() > 1 && !each.target && each.mnemonic != "cmp";
      for (std::size_t i = has_result ? 2 : 1; i < words.size(); ++i) {
        const std::string name = set_->full_name(words[i].str());
        if (!written.contains(name)) inputs.insert(name);
      }
      if (has_result && inputs.contains(*written.insert(set_->full_name(words[1].str())).first))
        return false;
    }
    return accesses == 2;
  }

  void offer(const Alternative& patch) {
    const Operand has = host_->call("fp_has_feature", {number(patch.feature)});
    const Operand applies = code_->compute(patch.if_absent ? Alu::eq : Alu::ne, has, number(0));
    const std::string& patcher = patch.replacement.symbol;
    if (patcher.empty()) return code_->branch(applies, label_of({patch.replacement, &patch}));
    if (patcher != "alt_cb_patch_nops") throw NotUnderstood("it is patched by " + patcher + "()");
    code_->branch(applies, label_of({patch.site.plus(patch.site_size)}));
  }

  /// A key begins with its count, as an int.
  Operand is_taken(const JumpLabel& entry) {
    const Operand tagged = set_->address_of(entry.key);
    const Operand key = code_->compute(Alu::bit_and, tagged, number(~3UL));
    const Operand count =
        code_->primitive(Primitive::load, {key, number(4), number(Order::relaxed)});
    return code_->compute(Alu::bit_xor, code_->compute(Alu::ne, count, number(0)),
                          code_->truncated(tagged, 1));
  }

  const Assembler* assembler_;
  const Assembled* text_;
  const Tables* tables_;
  InstructionSet* set_;
  Builder* code_;
  Host* host_;
  const Exits* exits_;
  std::map<Point, Builder::Label> labels_;
  std::vector<Point> pending_;
};

}  // namespace

void translate(const Assembler& assembler, const Assembled& text, const Tables& tables,
               InstructionSet& set, Builder& code, Host& host, const Exits& exits) {
  Flow(assembler, text, tables, set, code, host, exits).run();
}

}  // namespace flushproof::front::isa
