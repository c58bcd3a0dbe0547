#include "run/profile.hpp"

#include <bit>

namespace flushproof::props {
namespace {

/// <flushproof/kernel/cost.h> calls it for each load that Linux makes and our vocabulary does not.
constexpr std::string_view load_marker = "fp_count_load";

struct Price {
  Cost cost = Cost::loads;
  std::uint64_t count = 1;
};

Price price_of(const Program& program, const Op<>& operation, Cpu cpu) {
  constexpr Price nothing{.count = 0};
  const auto access = [&](const Extent& at, Cost cost) {
    return program.is_ghost(at.address) ? nothing : Price{cost};
  };
  const auto flush = [](std::uint32_t flags) {
    return Price{(flags & how::broadcast) != 0 ? Cost::broadcasts : Cost::local_flushes};
  };
  return std::visit(
      Overloaded{
          [&](const op::Load& it) { return access(it.at, Cost::loads); },
          [&](const op::Store<>& it) { return access(it.at, Cost::stores); },
          [&](const op::Update<>& it) { return access(it.at, Cost::atomics); },
          [&](const op::CompareExchange<>& it) { return access(it.at, Cost::atomics); },
          [&](const op::Lock& it) { return access(it.at, Cost::locks); },
          [](const op::WriteCode&) { return Price{Cost::stores}; },
          [](const op::Fence&) { return Price{Cost::barriers}; },
          [](const op::AwaitBroadcasts&) { return Price{Cost::barriers}; },
          [](const OneOf<op::OrderInvalidations, op::FinishFlushes> auto&) {
            return Price{Cost::barriers};
          },
          [&](const OneOf<op::FlushTlb, op::FlushIcache, op::Invalidate, op::InvalidateCode> auto&
                  it) { return flush(it.how); },
          [&](const op::LoadRoot& it) { return (it.how & how::flush) != 0 ? flush(0) : nothing; },
          [](const op::SendIpi&) { return Price{Cost::ipis}; },
          // Firmware interrupts each of the other targets.
          [&](const op::FirmwareCall& it) {
            const int others = std::popcount(it.targets & ~(std::uint64_t{1} << cpu));
            return Price{Cost::ipis, static_cast<std::uint64_t>(others)};
          },
          // Listed, so that a new operation has to be given its price.
          [&](const OneOf<op::BeginLocal, op::EndLocal, op::Drain, op::AllocatePage, op::Free,
                          op::Map, op::SetIrqs, op::ReadIrqs, op::SetPreemption, op::ReadPreemption,
                          op::EnterUser, op::LeaveUser, op::SwitchTask, op::ReadCpu,
                          op::ReadAssumption, op::AwaitCalls, op::AwaitPosted, op::Interrupt,
                          op::ReturnFromInterrupt, op::Receive, op::BeginGracePeriod,
                          op::AwaitGracePeriod, op::CallAfterGracePeriod, op::Retire, op::Promise,
                          op::StageRoot, op::Synchronise, op::SetReader, op::AllocateLarge,
                          op::Translate, op::EndAccess, op::CleanCode> auto&) { return nothing; }},
      operation);
}

void pay(Ledger& ledger, const Price& price, std::size_t floor) {
  for (Ledger::Account& account : ledger.accounts) {
    if (account.depth >= floor)
      account.counts.at(static_cast<std::size_t>(price.cost)) += price.count;
  }
}

}  // namespace

Profile::Profile(const Program& program, const std::set<std::string>& measured)
    : program_(&program), measured_(measured) {
  for (const Function& function : program.functions) {
    executed_.emplace_back(function.code.size());
    is_measured_.push_back(measured.contains(function.name));
  }
}

void Profile::note_all(const Executed& executed) {
  for (std::uint32_t function = 0; function < executed.size(); ++function) {
    std::ranges::transform(executed[function], executed_[function], executed_[function].begin(),
                           std::bit_or<Seen>{});
  }
}

void Profile::add(const Profile& other) {
  note_all(other.executed_);
  for (const auto& [function, costs] : other.costs_) note_costs(function, costs);
}

void Profile::clear() {
  for (std::vector<Seen>& function : executed_) function.assign(function.size(), 0);
  costs_.clear();
  states_.clear();
  ids_.clear();
  entries_.resize(1);
}

void Profile::note_costs(const std::string& function, const CallCosts& costs) {
  CallCosts& known = costs_.try_emplace(function, costs).first->second;
  for (std::size_t i = 0; i < cost_names.size(); ++i) {
    CostRange& range = known.at(i);
    range = {std::min(range.least, costs.at(i).least), std::max(range.most, costs.at(i).most),
             range.repeats || costs.at(i).repeats};
  }
}

void Profile::enter(Ledger& ledger, std::uint32_t function, std::size_t depth,
                    std::size_t floor) const {
  if (is_measured_[function]) ledger.accounts.push_back({function, depth});
  if (!ledger.accounts.empty() && program_->functions[function].name == load_marker)
    pay(ledger, {Cost::loads}, floor);
}

void Profile::charge(Ledger& ledger, const Statement& statement, Cpu cpu, std::size_t floor) const {
  if (statement.kind == Statement::Kind::operation)
    pay(ledger, price_of(*program_, statement.op, cpu), floor);
}

void Profile::leave(Ledger& ledger, std::size_t depth) {
  if (ledger.accounts.empty() || ledger.accounts.back().depth != depth) return;
  const Ledger::Account& account = ledger.accounts.back();
  CallCosts costs;
  for (std::size_t i = 0; i < cost_names.size(); ++i)
    costs.at(i) = {account.counts.at(i), account.counts.at(i), account.repeats.at(i)};
  note_costs(program_->functions[account.function].name, costs);
  ledger.accounts.pop_back();
  ledger.kept = std::min(ledger.kept, ledger.accounts.size());
}

void Profile::fold_loop(Ledger& ledger, std::size_t state) const {
  std::size_t kept = ledger.kept;
  for (std::uint64_t id = ledger.id; id != 0 && kept > 0; id = entries_[id].previous) {
    const auto& [earlier_state, earlier] = *entries_[id].stop;
    for (std::size_t a = 0; earlier_state == state && a < kept; ++a) {
      Ledger::Account& account = ledger.accounts[a];
      for (std::size_t i = 0; i < cost_names.size(); ++i) {
        if (account.counts.at(i) <= earlier[a].counts.at(i)) continue;
        account.counts.at(i) = earlier[a].counts.at(i);
        account.repeats.at(i) = true;
      }
    }
    kept = std::min(kept, entries_[id].kept);
  }
}

void Profile::settle(Ledger& ledger, std::vector<std::uint64_t> state) {
  const auto [numbered, is_new] = states_.try_emplace(std::move(state), states_.size());
  if (!is_new) fold_loop(ledger, numbered->second);
  const auto [stop, added] = ids_.try_emplace({numbered->second, ledger.accounts}, entries_.size());
  if (added) entries_.push_back({&stop->first, ledger.id, ledger.kept});
  ledger.id = stop->second;
  ledger.kept = ledger.accounts.size();
}

Ledger Profile::ledger(std::uint64_t id) const {
  const auto& accounts = entries_.at(id).stop->second;
  return {id, accounts, accounts.size()};
}

}  // namespace flushproof::props
