// Streams of runs, side by side.
#include "props/sample.hpp"

#include <rapidcheck.h>

#include "props/random.hpp"
#include "run/engine.hpp"
#include "run/observations.hpp"
#include "run/workers.hpp"

namespace flushproof::props {
namespace {

/// Runs are steered by the earlier ones of their stream, and by nothing else. So the result is the
/// same whichever streams run side by side. Later streams are longer, to be steered further.
std::vector<std::uint32_t> stream_lengths(std::uint32_t runs) {
  constexpr std::uint64_t shortest = 5'000;
  constexpr std::size_t of_each_length = 16;
  std::vector<std::uint32_t> lengths;
  for (; runs > 0; runs -= lengths.back()) {
    const std::uint64_t length = shortest << (lengths.size() / of_each_length);
    lengths.push_back(static_cast<std::uint32_t>(std::min<std::uint64_t>(length, runs)));
  }
  return lengths;
}

struct Stream {
  explicit Stream(const System& system) : observations(system) {}

  Observations observations;
  Outcome outcome;
};

/// RapidCheck's own loop keeps its state in globals, so only its generators and shrinks are used.
void run_until_failure(Runner& runner, Outcome& outcome, rc::Random random, std::uint32_t runs) {
  const rc::Gen<Interleaving> generator = interleavings();
  const auto fails = [&](const Interleaving& each) { return runner.run(each) != Violation::none; };
  const std::uint32_t sizes = std::clamp<std::uint32_t>(runs, 2, rc::kNominalSize + 1);
  for (std::uint32_t run = 0; run < runs; ++run) {
    const auto size = static_cast<int>(run % sizes * rc::kNominalSize / (sizes - 1));
    const auto drawn = generator(random.split().split(), size);
    if (!fails(drawn.value())) continue;
    const Outcome at_failure = outcome;  // shrinking is no part of the figures
    try {
      rc::shrinkable::findLocalMin(drawn, fails);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a failure is in hand
    }
    outcome = at_failure;
    return runner.conclude();
  }
  runner.judge_vacuity();
}

void add_stream(Outcome& total, const Outcome& stream) {
  total.counterexample = stream.counterexample;
  total.add_reach(stream);
  total.stats.runs += stream.stats.runs;
  total.stats.transitions += stream.stats.transitions;
}

}  // namespace

Outcome sample(const System& system, Budget& budget, std::uint64_t seed, std::uint32_t runs) {
  const std::vector<std::uint32_t> lengths = stream_lengths(runs);
  std::vector<std::unique_ptr<Stream>> streams(lengths.size());
  std::atomic<std::uint64_t> begun = 0;

  const auto run_stream = [&](std::size_t index) {
    auto stream = std::make_unique<Stream>(system);
    const System& own = stream->observations.system();
    Budget own_budget = budget;
    stream->outcome = with_room([&] {
      return run_engine(own, own_budget, Engine::random, [&](Outcome& outcome) {
        Runner runner(own, own_budget, outcome, &begun);
        run_until_failure(runner, outcome, rc::Random({seed, seed, seed, seed + index}),
                          lengths[index]);
      });
    });
    streams[index] = std::move(stream);
  };

  return run_engine(system, budget, Engine::random, [&](Outcome& total) {
    const auto add = [&](std::size_t index) {
      const std::unique_ptr<Stream> stream = std::move(streams[index]);
      add_stream(total, stream->outcome);
      stream->observations.pass_on();
      return !total.counterexample && !total.stopped_by;
    };
    spread(streams.size(), system.sharing != nullptr ? 1 : budget.jobs(), run_stream, add);
    if (ran_out_of_memory(total)) return;
    // When time is up, a later stream may have had better luck than the one that it stopped.
    for (std::size_t index = 0; index < streams.size() && !total.counterexample; ++index) {
      if (streams[index]) add(index);
    }
    if (total.counterexample) total.stopped_by.reset();
    if (total.limit && !total.counterexample && !total.stopped_by)
      total.stopped_by = "a limit of " + *total.limit;
  });
}

}  // namespace flushproof::props
