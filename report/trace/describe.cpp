// One event in a few words, and how much it matters.
#include <fmt/format.h>

#include <flushproof/memory/annotation.hpp>

#include "report/trace/story.hpp"

namespace flushproof::report {
namespace {

std::string flush_scope(std::uint64_t asid, Address va, const Names& names) {
  if (asid == every) return va == every ? "the whole TLB" : "TLB at " + names.address(va);
  return fmt::format("TLB, ASID {}{}", asid, va == every ? "" : " at " + names.address(va));
}

/// As the instruction, if C's name for it is not sure.
std::string barrier_words(Barrier barrier, const Architecture& switches) {
  if (barrier == Barrier::isb) return "ISB";
  const auto [after_reads, after_writes] = sets_of(barrier, switches);
  const Kinds later = after_reads | after_writes;
  const auto letter = [](bool is, const char* text) { return is ? text : ""; };
  if (switches.arch == Arch::riscv) {
    return fmt::format("barrier: fence {}{},{}{}{}", letter(after_reads != 0, "r"),
                       letter(after_writes != 0, "w"), letter((later & counts::device) != 0, "o"),
                       letter((later & counts::read) != 0, "r"),
                       letter((later & counts::write) != 0, "w"));
  }
  if (!switches.has_dsb) return (after_writes & counts::read) != 0 ? "full barrier" : "barrier";
  return fmt::format("barrier: {}{}{}", (later & counts::device) != 0 ? "DSB" : "DMB",
                     letter(after_reads == 0, " ST"), letter(after_writes == 0, " LD"));
}

std::string flush_verb(std::uint32_t how) {
  return (how & how::broadcast) != 0 ? "broadcasts: flush" : "flushes";
}

std::string bare_flush_words(const op::Invalidate& flush, Arch arch, const Names& names) {
  constexpr std::array mnemonics{"sinval.vma", "INVLPGB", "TLBI"};
  std::string text =
      fmt::format("{}{}: {}", mnemonics.at(static_cast<std::size_t>(arch)),
                  arch == Arch::arm64 && (flush.how & how::broadcast) == 0 ? " (local)" : "",
                  flush_scope(flush.asid, flush.va, names));
  if (flush.further > 0) text += fmt::format(" and {} more", flush.further);
  if ((flush.how & how::leaf) != 0) text += ", leaf only";
  if (flush.hint == Reach::no_level) return text + ", for another granule";
  return flush.hint == 0 ? text : text + ", for " + size_words(1UL << level_shift(flush.hint - 1));
}

std::string access_words(const op::Translate& access, std::uint64_t result, const Names& names) {
  const char* verb = (access.right & right::write) != 0 ? "writes" : "reads";
  if ((access.right & right::exec) != 0) verb = "runs";
  return fmt::format("{} {:#x}{}", verb, access.va,
                     result == 0 ? ": FAULT" : ", in " + names.page(result - 1));
}

std::string call_kind(Level level) { return level == Level::firmware ? "firmware call" : "IPI"; }

std::string_view handover_words(Handover handover) {
  constexpr std::array<std::string_view, 5> words{"its task is preempted", "MOVE: the task leaves",
                                                  "MOVE: the task arrives", "the task goes on",
                                                  "the task returns"};
  return words.at(static_cast<std::size_t>(handover));
}

std::string describe_operation(const Event& event, const Names& names, const Platform<>& platform) {
  using Text = std::string;
  using namespace op;
  const auto page = [&](Address address) { return names.page(address); };
  return std::visit(
      Overloaded{
          [&](const Fence& fence) { return barrier_words(fence.barrier, platform.switches()); },
          [&](const BeginLocal& begin) {
            return names.cell({begin.at.address, 0}) + " comes into scope";
          },
          [&](const EndLocal& end) {
            return names.cell({end.at.address, 0}) + " goes out of scope";
          },
          [&](const Lock& lock) { return "waits for " + names.cell(lock.at); },
          [&](const AllocatePage&) { return "allocates " + page(event.value); },
          [&](const AllocateLarge&) { return "allocates " + page(event.value); },
          [&](const Translate& access) { return access_words(access, event.value, names); },
          [](const EndAccess&) -> Text { return "its access is issued"; },
          [&](const Invalidate& flush) { return bare_flush_words(flush, platform.arch, names); },
          [](const OrderInvalidations&) -> Text { return "sfence.w.inval"; },
          [&](const FinishFlushes&) -> Text {
            return platform.arch == Arch::riscv ? "sfence.inval.ir" : "DSB NSH";
          },
          [&](const InvalidateCode& flush) {
            return flush.at == every ? "IC: the whole icache" : "IC: " + page(page_of(flush.at));
          },
          [&](const CleanCode& clean) { return "DC: " + page(page_of(clean.at)); },
          [&](const Free& free) { return "frees " + page(free.page); },
          [&](const Map& map) { return fmt::format("maps {:#x} in {}", map.va, page(map.root)); },
          [](const SetIrqs& set) -> Text { return set.off ? "turns IRQs off" : "turns IRQs on"; },
          [](const ReadIrqs&) -> Text { return "reads its IRQ mask"; },
          [](const SetPreemption& set) -> Text {
            return set.off ? "disables preemption" : "enables preemption";
          },
          [](const SetReader& set) -> Text {
            return set.on ? "becomes an RCU reader" : "is no RCU reader any more";
          },
          [](const ReadPreemption&) -> Text { return "reads its preemption count"; },
          [](const EnterUser&) -> Text { return "enters user mode"; },
          [](const LeaveUser&) -> Text { return "leaves user mode"; },
          [](const BeginGracePeriod&) -> Text { return "begins a grace period"; },
          [](const AwaitGracePeriod&) -> Text { return "waits out the grace period"; },
          [&](const ReadAssumption& read) {
            return fmt::format("{} is {}", name(read.assumption), event.value != 0);
          },
          [&](const LoadRoot& load) {
            return fmt::format("loads {}{}{}", page(load.root),
                               load.asid != 0 ? fmt::format(", ASID {}", load.asid) : "",
                               (load.how & how::flush) != 0 ? ", flush" : "");
          },
          [&](const StageRoot& stage) {
            return fmt::format("TTBRs: {}, ASID {}", page(stage.root), stage.asid);
          },
          [](const Synchronise&) -> Text { return "ISB: the TTBRs take effect"; },
          [&](const FlushTlb& flush) {
            return fmt::format("{} {}{}", flush_verb(flush.how),
                               flush_scope(flush.asid, flush.va, names),
                               (flush.how & how::leaf) != 0 ? ", leaf only" : "");
          },
          [&](const FlushIcache& flush) {
            return platform.arch == Arch::riscv ? "fence.i" : flush_verb(flush.how) + " icache";
          },
          [&](const WriteCode& write) { return "writes new code to " + page(write.page); },
          [](const SendIpi& send) { return fmt::format("sends an IPI to CPU {}", send.target); },
          [&](const FirmwareCall& call) {
            return "firmware call to " + cpu_set(call.targets & low_bits(platform.cpus()));
          },
          [](const AwaitCalls& await) { return "waits for its " + call_kind(await.level) + "s"; },
          [](const AwaitPosted&) -> Text { return "waits for any earlier IPI to be taken"; },
          [](const AwaitBroadcasts&) -> Text { return "waits for its broadcasts"; },
          [](const Drain&) -> Text { return "a store reaches memory"; },
          [](const CallAfterGracePeriod&) -> Text { return "queues an RCU callback"; },
          [&](const ReadCpu&) { return fmt::format("finds itself on CPU {}", event.value); },
          [](const SwitchTask& next) { return Text(handover_words(next.handover)); },
          [](const Interrupt& taken) -> Text {
            if (taken.call.delivery == Delivery::callback) return "runs an RCU callback";
            return fmt::format("takes CPU {}'s {}", taken.call.sender, call_kind(taken.call.level));
          },
          [](const ReturnFromInterrupt& from) {
            return "returns from the " + call_kind(from.level);
          },
          [](const Receive& receive) {
            return fmt::format("receives CPU {}'s broadcast", receive.broadcast.issuer);
          },
          [](const Retire& retire) -> Text {
            return retire.va == every ? "retires every address"
                                      : fmt::format("retires {:#x}", retire.va);
          },
          [](const Promise&) -> Text { return "promises"; },
          [&](const OneOf<Load, Store<>, Update<>, CompareExchange<>> auto& access) {
            return "accesses " + names.cell(access.at);
          }},
      event.statement.op);
}

}  // namespace

Weight weight_of(const Statement& statement) {
  if (statement.kind == Statement::Kind::choice) return Weight::context;
  if (statement.kind != Statement::Kind::operation) return Weight::noise;
  using namespace op;
  // Each is listed, so that a new operation has to be given its weight.
  return std::visit(
      Overloaded{
          [](const OneOf<LoadRoot, StageRoot, FlushTlb, FlushIcache, WriteCode, SendIpi,
                         FirmwareCall, Interrupt, Receive, Promise, Free, Translate, Invalidate,
                         InvalidateCode> auto&) { return Weight::key; },
          [](const OneOf<EnterUser, Synchronise, AwaitCalls, AwaitBroadcasts, AllocatePage,
                         BeginGracePeriod, AwaitGracePeriod, CallAfterGracePeriod, ReadCpu,
                         AllocateLarge, OrderInvalidations, FinishFlushes, CleanCode> auto&) {
            return Weight::detail;
          },
          [](const OneOf<SetIrqs, LeaveUser, ReturnFromInterrupt, Retire, EndLocal> auto&) {
            return Weight::context;
          },
          [](const OneOf<Load, Store<>, Update<>, CompareExchange<>, Lock, Fence, BeginLocal, Drain,
                         Map, ReadIrqs, SetPreemption, SetReader, ReadPreemption, ReadAssumption,
                         AwaitPosted, EndAccess> auto&) { return Weight::noise; },
          [](const SwitchTask& next) {
            const bool moves =
                next.handover == Handover::leave || next.handover == Handover::arrive;
            return moves ? Weight::key : Weight::context;
          }},
      statement.op);
}

std::string describe(const Event& event, const Names& names, const Result& result) {
  const Statement& statement = event.statement;
  switch (statement.kind) {
    case Statement::Kind::operation: return describe_operation(event, names, result.platform);
    case Statement::Kind::idle: return "has returned";
    case Statement::Kind::begin: return "begins";
    case Statement::Kind::choice: return fmt::format("chooses {}", event.value);
    case Statement::Kind::pause: return "spins";
    case Statement::Kind::stalled: return "waits for a load";
    case Statement::Kind::cover: return "reaches a cover";
    case Statement::Kind::end_of_run: return "ends the run";
    case Statement::Kind::fault:
      if (statement.label == 0) return std::string(statement.reason);
      return fmt::format("{} ({})", statement.reason, names.cell({statement.label, 1}));
  }
  return "";
}

}  // namespace flushproof::report
