// Unmaps a page in user mode. That leaves a stale translation, unless the TLB is flushed.
#include <flushproof/machine.hpp>

namespace fp = flushproof;

static fp::Violation unmap(bool flushes) {
  constexpr fp::Address va = 0x1000;
  fp::Machine<> machine{{.arch = fp::Arch::x86, .cores = {1}}};
  const auto run = [&](const fp::Op<>& op) { return fp::apply(machine, 0, op); };
  const fp::Address root = run(fp::op::AllocatePage{true}).value;
  const fp::Address page = run(fp::op::AllocatePage{false}).value;
  const fp::Address slot = run(fp::op::Map{root, va, page, fp::right::read}).value;
  run(fp::op::LoadRoot{root, 1, 0});
  run(fp::op::EnterUser{root});
  run(fp::op::Retire{root, va});
  run(fp::op::Store<>{{slot, 8}, 0, fp::Order::relaxed});
  if (flushes) run(fp::op::FlushTlb{1, va, 0});
  return run(fp::op::Promise{root}).kind();
}

int main() {
  return unmap(true) == fp::Violation::none && unmap(false) == fp::Violation::stale_tlb ? 0 : 1;
}
