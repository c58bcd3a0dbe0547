#include "random.hpp"

namespace flushproof::test {
namespace {

constexpr std::array roots{pool_page(0), pool_page(1)};
constexpr std::array data_pages{pool_page(2), pool_page(3)};
constexpr std::array leaf_tables{pool_page(4), pool_page(5)};
constexpr Extent local{StackSlot{}.address(), word_size};

Op<> store_to(Address slot, std::uint64_t value) {
  return op::Store<>{{slot, word_size}, value, Order::relaxed};
}

Op<> table_op(const Rig& rig, Dice& dice) {
  const Rights rights = dice.among(std::array{read_write, read_exec, read_exec | right::global});
  const Address slot = slot_of(dice.among(leaf_tables), 0, va);
  const Address link = slot_of(dice.among(roots), 1, va);
  const Address page = dice.among(data_pages);
  switch (dice.below(8)) {
    case 0:
    case 1: return store_to(slot, 0);
    case 2: return store_to(slot, rig.pte(page, rights));
    case 3: return store_to(link, 0);
    case 4: return store_to(link, rig.pte(dice.among(leaf_tables), right::table));
    case 5: return op::Free{pool_page(dice.below(6))};
    case 6: return op::AllocatePage{dice.flip()};
    default: return op::WriteCode{page};
  }
}

Op<> cache_op(const Rig& rig, Dice& dice) {
  const bool broadcast = rig.machine.platform().switches().has_broadcast && dice.flip();
  const std::uint32_t where = broadcast ? how::broadcast : 0;
  switch (dice.below(7)) {
    case 5: return op::StageRoot{dice.among(roots), 1 + dice.below(2)};
    case 6: return op::Synchronise{};
    case 0: return op::FlushIcache{where};
    case 1:
      return op::LoadRoot{dice.among(std::array{roots[0], roots[1], Address{0}}), 1 + dice.below(2),
                          dice.flip() ? how::flush : 0};
    case 2: return op::AwaitBroadcasts{};
    default:
      return op::FlushTlb{dice.among(std::array{1UL, 2UL, every}),
                          dice.among(std::array{va, every}), where | (dice.flip() ? how::leaf : 0)};
  }
}

/// The instructions that come without their barriers, large pages, and accesses.
Op<> bare_op(const Rig& rig, Dice& dice) {
  const Platform<>& platform = rig.machine.platform();
  const Architecture& switches = platform.switches();
  const bool broadcast = switches.has_invlpg || (switches.has_broadcast && dice.flip());
  const std::uint32_t where = broadcast ? how::broadcast : 0;
  const std::uint64_t kind = dice.below(10);
  if (kind == 0) return op::AllocateLarge{9};
  if (kind == 1) {
    return store_to(slot_of(dice.among(roots), 1, va),
                    rig.pte(large_pages.at(0), read_write | right::large));
  }
  if (kind == 2 && switches.has_fence_i) return op::OrderInvalidations{};
  if (kind == 3) return op::FinishFlushes{};
  if (kind == 4 && switches.has_dsb) return op::CleanCode{dice.among(data_pages)};
  if (kind == 5 && switches.has_dsb)
    return op::InvalidateCode{dice.flip() ? every : dice.among(data_pages), where};
  if (kind == 6 && platform.translates) return op::EndAccess{dice.flip()};
  if (kind == 7 && platform.translates)
    return op::Translate{va, dice.flip() ? right::read : right::write, dice.below(op::max_ways), 0};
  const auto hint = static_cast<std::uint32_t>(switches.has_dsb ? dice.below(3) : 0);
  return op::Invalidate{dice.among(std::array{1UL, 2UL, every}), dice.among(std::array{va, every}),
                        where, 0, hint};
}

Op<> promise_op(Dice& dice) {
  if (dice.flip()) return op::Retire{dice.among(roots), dice.among(std::array{va, every})};
  return op::Promise{dice.among(std::array{roots[0], roots[1], Address{0}})};
}

Op<> memory_op(Dice& dice) {
  const Extent at = dice.among(
      std::array{variable, Extent{variable.address + 7, 2}, local, Extent{data_pages[0], 4}});
  const std::uint64_t value = dice.below(3);
  const Order order = dice.flip() ? Order::relaxed : static_cast<Order>(dice.below(13));
  switch (dice.below(8)) {
    case 0: return op::Load{at, order};
    case 1: return op::Store<>{at, value, order};
    case 2: return op::Update<>{at, dice.flip() ? Alu::add : Alu::bit_xor, value, order};
    case 3: return op::CompareExchange<>{at, dice.below(2), value, order};
    case 4: return op::Lock{at, order};
    case 5: return op::BeginLocal{local};
    case 6: return dice.flip() ? Op<>{op::EndLocal{local}} : op::Drain{0};
    default: return op::Fence{static_cast<Barrier>(dice.below(10))};
  }
}

Op<> hart_op(Dice& dice) {
  switch (dice.below(13)) {
    case 11: return op::SetReader{static_cast<Cpu>(dice.below(2)), dice.flip()};
    case 0: return op::SetIrqs{dice.flip()};
    case 1: return op::ReadIrqs{};
    case 2: return op::SetPreemption{dice.flip()};
    case 3: return op::ReadPreemption{};
    case 4: return op::EnterUser{dice.among(roots)};
    case 5: return op::LeaveUser{};
    case 6: return op::BeginGracePeriod{};
    case 7: return op::AwaitGracePeriod{};
    case 8: return op::CallAfterGracePeriod{handler, 0};
    case 9: return op::ReadCpu{};
    case 10: return op::SwitchTask{Handover::resume, {false, 0, dice.flip(), 0, false, false, 0}};
    default: return op::ReadAssumption{dice.among(known_assumptions).assumption};
  }
}

Op<> request_op(Dice& dice) {
  const Level level = dice.flip() ? Level::ipi : Level::firmware;
  switch (dice.below(6)) {
    case 0:
    case 1: return op::SendIpi{dice.below(4), handler, 0, static_cast<Delivery>(dice.below(3))};
    case 2: return op::FirmwareCall{dice.below(8), handler, 0};
    case 3: return op::AwaitCalls{level};
    case 4: return op::AwaitPosted{every};
    default: return op::ReturnFromInterrupt{level};
  }
}

}  // namespace

rc::Gen<std::uint64_t> numbers() {
  return rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
}

rc::Gen<Script> scripts(std::size_t max_length) {
  return rc::gen::scale(static_cast<double>(max_length) / rc::kNominalSize,
                        rc::gen::container<Script>(numbers()));
}

Script sample_script(std::uint64_t seed, std::size_t length) {
  rc::Random random{seed};
  Script script(length);
  for (auto& number : script) number = random.next();
  return script;
}

Options random_options(Dice dice) {
  Options options{.arch = dice.among(architectures).arch, .cores = {2, 1}};
  for (const auto& known : known_assumptions) {
    (dice.flip() ? options.assume : options.deny).push_back(known.assumption);
  }
  return options;
}

std::vector<std::pair<Cpu, Op<>>> opening_moves() {
  return {{0, op::AllocatePage{true}},
          {0, op::AllocatePage{true}},
          {0, op::AllocatePage{false}},
          {0, op::AllocatePage{false}},
          {0, op::Map{roots[0], va, data_pages[0], read_exec}},
          {0, op::Map{roots[1], va, data_pages[1], read_write}},
          {0, op::LoadRoot{roots[0], 1, 0}},
          {1, op::LoadRoot{roots[1], 2, 0}},
          {2, op::LoadRoot{roots[0], 1, 0}},
          {1, op::EnterUser{roots[1]}},
          {2, op::EnterUser{roots[0]}}};
}

std::pair<Cpu, Op<>> random_move(const Rig& rig, Dice dice) {
  const auto cpu = static_cast<Cpu>(dice.below(rig.machine.cpus()));
  const auto& calls = rig.machine.requests.pending.rows();
  const auto& broadcasts = rig.machine.paging.broadcasts.rows();
  if (!calls.empty() && dice.below(6) == 0) {
    const Call& call = calls[dice.below(calls.size())].first;
    return {call.target, op::Interrupt{call}};
  }
  if (!broadcasts.empty() && dice.below(4) == 0) {
    const Broadcast& message = broadcasts[dice.below(broadcasts.size())].first;
    return {message.target, op::Receive{message}};
  }
  if (!rig.machine.backlogs.empty() && !rig.buffer(cpu).empty() && dice.below(4) == 0) {
    return {cpu, op::Drain{dice.below(2)}};
  }
  switch (dice.below(9)) {
    case 8: return {cpu, bare_op(rig, dice)};
    case 0:
    case 1: return {cpu, table_op(rig, dice)};
    case 2: return {cpu, cache_op(rig, dice)};
    case 3:
    case 4: return {cpu, promise_op(dice)};
    case 5: return {cpu, memory_op(dice)};
    case 6: return {cpu, hart_op(dice)};
    default: return {cpu, request_op(dice)};
  }
}

}  // namespace flushproof::test
