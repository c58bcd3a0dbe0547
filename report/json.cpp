#include "report/json.hpp"

#include <fmt/format.h>

#include <charconv>
#include <flushproof/core/refusal.hpp>

#include "report/json_parts.hpp"
#include "report/trace/story.hpp"

namespace flushproof::report {
namespace {

void add_place(Json& object, const Program& program, const Location& where) {
  object["file"] = program.files[where.file];
  object["line"] = where.line;
}

Json event_json(const Moment& moment, const Program& program) {
  Json event{{"text", moment.text}};
  if (moment.statement->function != no_index) {
    event["function"] = program.functions[moment.statement->function].name;
    add_place(event, program, moment.statement->where);
  }
  return event;
}

Json repair_json(const Result& result, const Repair& found) {
  Json json{
      {"text", repair(result)}, {"verdict", name(found.verdict)}, {"barriers", Json::array()}};
  for (const AddedBarrier& added : found.barriers) {
    Json row{{"barrier", added.name},
             {"place", added.is_after ? "after" : "before"},
             {"function", result.program->functions[added.beside.function].name}};
    add_place(row, *result.program, added.beside.where);
    json["barriers"].push_back(std::move(row));
  }
  return json;
}

/// An address is text, as many readers of JSON would round it.
Json start_json(const Result& result, const Counterexample& counterexample) {
  Json shared;
  if (counterexample.shared) {
    shared = Json::array();
    for (const Address word : *counterexample.shared) shared.push_back(fmt::format("{:x}", word));
  }
  return {
      {"answers", counterexample.start->answers}, {"shared", shared}, {"linked", result.linked}};
}

void read_start(StoredTrace& stored, const Json& start) {
  stored.answers = start.at("answers").get<std::vector<std::uint64_t>>();
  stored.linked = start.at("linked").get<std::vector<std::string>>();
  if (start.at("shared").is_null()) return;
  stored.shared.emplace();
  for (const std::string& word : start.at("shared").get<std::vector<std::string>>()) {
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data(), end, stored.shared->emplace_back(), 16).ptr != end)
      throw Refusal("a shared word's address is no hexadecimal number");
  }
}

Json races_json(const Outcome& outcome) {
  Json races = Json::array();
  for (const Race& race : outcome.races) {
    const auto& found = race.outcome.counterexample;
    races.push_back({{"name", race.name},
                     {"verdict", name(race.outcome.verdict())},
                     {"kind", found ? Json(name(found->kind)) : Json()},
                     {"states", race.outcome.stats.states}});
  }
  return races;
}

void add_violation(Json& json, const Result& result, const Counterexample& counterexample) {
  // Set-up is one step, and may be thousands of events.
  constexpr std::size_t most_attached = 100;
  const Story story = tell(result);
  Json& trace = json["trace"];
  for (const Moment& moment : story.moments) {
    if (moment.step == trace.size()) {
      const Action& action = counterexample.steps[moment.step].action;
      trace.push_back(
          {{"cpu", action.cpu}, {"move", name(action.move)}, {"choice", action.choice}});
      trace.back().update(event_json(moment, *result.program));
    } else if (Json& attached = trace.back()["attached"];
               attached.size() < most_attached || &moment == &story.moments.back()) {
      attached.push_back(event_json(moment, *result.program));
    }
  }
  const Layout layout = lay_out(story, *result.program, false);
  json["violation"] = {{"kind", name(counterexample.kind)},
                       {"cpu", story.culprit},
                       {"diagnosis", layout.diagnosis},
                       {"table", layout.table}};
  json["trace_format"] = trace_format;
  json["violation"]["reordered"] = Json::array();
  for (const auto& [cpu, earlier, later, is_early] : reorderings_in(counterexample)) {
    json["violation"]["reordered"].push_back(
        {{"cpu", cpu},
         {"earlier", event_json(story.moments[earlier], *result.program)},
         {"later", event_json(story.moments[later], *result.program)}});
  }
  if (result.repair) json["violation"]["repair"] = repair_json(result, *result.repair);
  if (counterexample.start) {
    json["violation"]["race"] = counterexample.start->race;
    json["start"] = start_json(result, counterexample);
  }
  if (result.alternatives.empty()) return;
  Json& violation = json["violation"];
  const auto needed = needed_memory(result);
  violation.update({{"dependence", dependence(result)},
                    {"needs_memory", needed ? Json(name(*needed)) : Json()},
                    {"hidden_by", Json::object()},
                    {"alternatives", Json::object()}});
  for (const Alternative& alternative : result.alternatives) {
    const std::string changed(
        std::visit([](auto which) { return name(which); }, alternative.change));
    violation["alternatives"][changed] = name(alternative.verdict);
    const auto* assumption = std::get_if<Assumption>(&alternative.change);
    if (assumption != nullptr && alternative.hides()) {
      violation["hidden_by"][changed] = !result.platform.assumed[*assumption];
    }
  }
}

template <class Enum, std::size_t Size>
Enum named(const std::array<std::string_view, Size>& names, const Json& value) {
  const auto found = std::ranges::find(names, value.get<std::string>());
  if (found == names.end()) throw Refusal("unknown name " + value.get<std::string>());
  return static_cast<Enum>(found - names.begin());
}

Json tree_json(const Result& result) {
  Json ran;
  if (result.ran) {
    ran = Json::array();
    for (const auto& [name, file] : *result.ran) ran.push_back({{"name", name}, {"file", file}});
  }
  Json unchecked = result.ran && is_whole(result.outcome) ? Json::array() : Json();
  for (const auto& [file, names] : not_run(result)) {
    for (const std::string& name : names) unchecked.push_back({{"name", name}, {"file", file}});
  }
  Json replaced = Json::array();
  for (const auto& [name, model] : result.models) {
    replaced.push_back({{"name", name}, {"by", model}});
    if (result.erased.contains(name)) replaced.back()["real"] = result.erased.at(name);
  }
  return {{"version", result.kernel_version},
          {"config", result.config.given.empty() ? Json() : Json(result.config.given)},
          {"dot_config", result.config.settled},
          {"files", result.tree_files},
          {"ran", ran},
          {"not_run", unchecked},
          {"replaced", replaced},
          {"left_out", result.left_out.empty() ? Json() : Json(result.left_out)}};
}

std::uint64_t whole_number(const Json& step, const char* key, std::uint64_t most) {
  const Json& value = step.at(key);
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > most) {
    throw Refusal(std::string("a step's ") + key + " is no whole number in range");
  }
  return value.get<std::uint64_t>();
}

}  // namespace

Json result_json(const Result& result) {
  const Outcome& outcome = result.outcome;
  const Platform<>& platform = result.platform;
  Json json{{"schema", json_schema},          {"verdict", name(outcome.verdict())},
            {"violation", nullptr},           {"arguments", result.portable_arguments},
            {"engine", name(outcome.engine)}, {"arch", name(platform.arch)},
            {"memory", name(result.memory)},  {"cpus", platform.cpus()},
            {"cores", platform.cores}};
  for (const auto& known : known_assumptions)
    json["assumptions"][std::string(known.name)] = platform.assumed[known.assumption];
  if (!result.kernel_version.empty()) json["tree"] = tree_json(result);
  json["stats"] = {{"states", outcome.stats.states}, {"transitions", outcome.stats.transitions}};
  if (outcome.engine == Engine::random) {
    json["seed"] = result.seed;
    json["stats"]["runs"] = outcome.stats.runs;
  }
  if (outcome.engine == Engine::exhaustive)
    json["stats"]["strategy"] = name(outcome.stats.strategy);
  if (outcome.engine == Engine::z3) json["stats"]["rounds"] = outcome.stats.rounds;
  json["stopped_by"] = outcome.stopped_by ? Json(*outcome.stopped_by) : Json();
  json["bounds"] = outcome.bounds;
  if (result.memory == MemoryModel::weak)
    json["limits"] = "what a compiler may do to plain racing accesses, or to a dependency";
  json["warnings"] = result.warnings;
  json["covers"] = Json::array();
  for (std::size_t i = 0; i < outcome.cover_hits.size(); ++i) {
    Json cover{{"name", result.program->covers[i].name}, {"hits", outcome.cover_hits[i]}};
    add_place(cover, *result.program, result.program->covers[i].where);
    json["covers"].push_back(std::move(cover));
  }
  if (!outcome.races.empty()) json["races"] = races_json(outcome);
  json["findings"] = findings_json(result.findings);
  json["findings_complete"] = is_whole(outcome) && outcome.engine != Engine::random;
  json["vacuous"] = outcome.counterexample ? std::vector<std::string>{} : vacuity(result);
  if (result.baseline) {
    const auto [fresh, gone, doubt] = acceptance_of(result);
    json["baseline"] = {{"new", findings_json(fresh)},
                        {"gone", findings_json(gone)},
                        {"undecided", doubt.empty() ? Json() : Json(doubt)}};
  }
  json["trace"] = Json::array();
  if (outcome.counterexample) add_violation(json, result, *outcome.counterexample);
  return json;
}

Json condition_json(const Condition& condition) {
  Json json = Json::object();
  for (const auto& [assumption, value] : condition) json[std::string(name(assumption))] = value;
  return json;
}

std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string as_json(const Result& result) { return dump(result_json(result)); }

std::string as_json(const Surveyed& surveyed) {
  const Survey& survey = surveyed.survey;
  Json json{{"schema", json_schema},
            {"holds_when", Json::array()},
            {"summary", summary(surveyed)},
            {"undecided", survey.is_undecided()},
            {"fixed", condition_json(survey.fixed)},
            {"needed_for", Json::object()},
            {"trials", Json::array()}};
  for (const Condition& condition : survey.holds_when)
    json["holds_when"].push_back(condition_json(condition));
  for (const auto& [assumption, trial] : survey.needed_for)
    json["needed_for"][std::string(name(assumption))] = trial;
  for (const Trial& trial : survey.trials)
    json["trials"].push_back(result_json(result_of(surveyed, trial)));
  return dump(json);
}

std::string as_json(const Mutations& mutations) {
  Json json{
      {"schema", json_schema}, {"base", result_json(mutations.base)}, {"mutants", Json::array()}};
  for (const Mutant& mutant : mutations.mutants) {
    const Removal& removal = mutant.removal;
    const Program& program = *mutations.base.program;
    Json row{{"status", name(mutant.need())},
             {"reason", reason_for(mutant)},
             {"removed", name(removal.what)},
             {"function", removal.function}};
    add_place(row, program, removal.where);
    row["source"] = source_line(mutations.base, removal.where);
    row["caller"] = nullptr;
    if (removal.caller) add_place(row["caller"], program, *removal.caller);
    // No command repeats a mutant's check, so it has no arguments and no trace to replay.
    const Json checked = result_json(mutant.result);
    for (const char* field : {"verdict", "violation", "stats", "stopped_by", "bounds"})
      row[field] = checked.at(field);
    json["mutants"].push_back(std::move(row));
  }
  return dump(json);
}

Json parse_result(const std::string& text) {
  const auto shallow = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > 64) throw Refusal("it nests too deeply to be a result");
    return true;
  };
  Json json = Json::parse(text, shallow);
  if (json.at("schema") != json_schema) {
    throw Refusal("its schema is " + json.at("schema").dump() + ", and this version reads " +
                  std::to_string(json_schema));
  }
  return json;
}

StoredTrace parse_trace(const std::string& text) {
  try {
    const Json json = parse_result(text);
    if (json.at("violation").is_null() || !json.at("trace").is_array())
      throw Refusal("it has no trace of a violation");
    StoredTrace stored{json.at("arguments").get<std::vector<std::string>>(),
                       named<Violation>(violation_names, json.at("violation").at("kind")),
                       {}};
    for (const Json& step : json.at("trace")) {
      stored.schedule.push_back({static_cast<Cpu>(whole_number(step, "cpu", max_cpus - 1)),
                                 named<Move>(move_names, step.at("move")),
                                 whole_number(step, "choice", every)});
    }
    stored.format = json.value("trace_format", 1);
    if (stored.format > trace_format)
      throw Refusal("its trace is of a later format than this version reads");
    stored.race = json.at("violation").value("race", "");
    if (json.contains("start")) read_start(stored, json.at("start"));
    return stored;
  } catch (const Json::exception& error) {
    throw Refusal(std::string("it is not the output of check --json: ") + error.what());
  }
}

}  // namespace flushproof::report
