#include "cli/batch/ranks.hpp"

#include <fmt/format.h>

#include <charconv>
#include <flushproof/core/refusal.hpp>
#include <thread>

#include "run/workers.hpp"

#ifdef FLUSHPROOF_MPI_LIBRARY
#include <dlfcn.h>
#include <mpi.h>

#include <list>
#endif

namespace flushproof::cli {
namespace {

const char* from_launcher(const char* variable) {
  return std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
}

/// What a launcher has put in the environment, or 1.
unsigned launcher_count(const char* variable) {
  const char* value = from_launcher(variable);
  const std::string_view digits = value != nullptr ? value : "";
  unsigned count = 1;
  std::from_chars(digits.begin(), digits.end(), count);
  return std::max(count, 1U);
}

#ifdef FLUSHPROOF_MPI_LIBRARY

/// Open MPI is loaded only under mpirun. Linking it would slow every start, and make it a
/// dependency of everyone who installs the program. Its errors end all ranks, so none is checked.
class OpenMpi : public Ranks {
 public:
  OpenMpi() {
    symbol<decltype(MPI_Init)>("MPI_Init")(nullptr, nullptr);
    symbol<decltype(MPI_Comm_rank)>("MPI_Comm_rank")(world_, &own_);
    symbol<decltype(MPI_Comm_size)>("MPI_Comm_size")(world_, &count_);
  }
  ~OpenMpi() override {
    for (Sending& each : sending_) wait_(&each.request, MPI_STATUS_IGNORE);
    finalize_();
  }
  OpenMpi(const OpenMpi&) = delete;
  OpenMpi& operator=(const OpenMpi&) = delete;
  OpenMpi(OpenMpi&&) = delete;
  OpenMpi& operator=(OpenMpi&&) = delete;

  [[nodiscard]] int own() const override { return own_; }
  [[nodiscard]] int count() const override { return count_; }

  void send(const Message& message) override {
    Sending& sending = sending_.emplace_back();
    for (const std::string& field : message.fields)
      sending.bytes += fmt::format("{}:{}", field.size(), field);
    isend_(sending.bytes.data(), static_cast<int>(sending.bytes.size()), byte_, message.rank, 0,
           world_, &sending.request);
  }

  std::optional<Message> receive() override {
    sending_.remove_if([&](Sending& each) {
      int is_sent = 0;
      test_(&each.request, &is_sent, MPI_STATUS_IGNORE);
      return is_sent != 0;
    });
    int has_come = 0;
    MPI_Status status{};
    iprobe_(MPI_ANY_SOURCE, 0, world_, &has_come, &status);
    if (has_come == 0) return std::nullopt;
    int size = 0;
    get_count_(&status, byte_, &size);
    std::string bytes(static_cast<std::size_t>(size), '\0');
    recv_(bytes.data(), size, byte_, status.MPI_SOURCE, 0, world_, MPI_STATUS_IGNORE);

    Message message{status.MPI_SOURCE};
    for (std::size_t at = 0; at < bytes.size(); at += message.fields.back().size()) {
      const std::size_t colon = bytes.find(':', at);
      message.fields.push_back(bytes.substr(colon + 1, std::stoul(bytes.substr(at, colon - at))));
      at = colon + 1;
    }
    return message;
  }

 private:
  struct Sending {
    std::string bytes;
    MPI_Request request{};
  };

  /// The one beside the user's mpirun comes before the one that we were built with.
  static void* load() {
    const std::string_view path = FLUSHPROOF_MPI_LIBRARY;
    for (const std::string_view name : {path.substr(path.rfind('/') + 1), path}) {
      if (void* library = dlopen(std::string(name).c_str(), RTLD_NOW | RTLD_GLOBAL)) return library;
    }
    throw Refusal(fmt::format("mpirun has started this batch, but Open MPI can't be loaded: {}",
                              dlerror()));  // NOLINT(concurrency-mt-unsafe)
  }

  template <class Type>
  Type* symbol(const char* name) const {
    void* found = dlsym(library_, name);
    if (found == nullptr) throw Refusal(fmt::format("the MPI library has no {}", name));
    return reinterpret_cast<Type*>(found);
  }

  void* library_ = load();
  // What MPI_COMM_WORLD and MPI_BYTE stand for.
  MPI_Comm world_ = symbol<ompi_communicator_t>("ompi_mpi_comm_world");
  MPI_Datatype byte_ = symbol<ompi_datatype_t>("ompi_mpi_byte");
  decltype(&MPI_Isend) isend_ = symbol<decltype(MPI_Isend)>("MPI_Isend");
  decltype(&MPI_Test) test_ = symbol<decltype(MPI_Test)>("MPI_Test");
  decltype(&MPI_Wait) wait_ = symbol<decltype(MPI_Wait)>("MPI_Wait");
  decltype(&MPI_Iprobe) iprobe_ = symbol<decltype(MPI_Iprobe)>("MPI_Iprobe");
  decltype(&MPI_Get_count) get_count_ = symbol<decltype(MPI_Get_count)>("MPI_Get_count");
  decltype(&MPI_Recv) recv_ = symbol<decltype(MPI_Recv)>("MPI_Recv");
  decltype(&MPI_Finalize) finalize_ = symbol<decltype(MPI_Finalize)>("MPI_Finalize");
  int own_ = 0;
  int count_ = 1;
  std::list<Sending> sending_;
};

#endif

}  // namespace

std::unique_ptr<Ranks> Ranks::join() {
  const auto refusal = [](unsigned ranks, std::string_view why, std::string_view help) {
    return Refusal(fmt::format(
        "this batch is one of {} ranks, but {}, so each would run the whole list\n  help: {}",
        ranks > 0 ? std::to_string(ranks) : "several", why, help));
  };
  if (const unsigned ranks = launcher_count("OMPI_COMM_WORLD_SIZE"); ranks > 1) {
#ifdef FLUSHPROOF_MPI_LIBRARY
    return std::make_unique<OpenMpi>();
#else
    throw refusal(ranks, "flushproof was built without MPI",
                  "install Open MPI's headers (libopenmpi-dev) and run CMake again");
#endif
  }
  // Under Slurm, mpirun's own daemons are the tasks of a step.
  if (from_launcher("OMPI_COMM_WORLD_SIZE") != nullptr) return nullptr;
  unsigned ranks = std::max(launcher_count("PMI_SIZE"), launcher_count("SLURM_STEP_NUM_TASKS"));
  // A job's script has SLURM_NTASKS too, and runs once. PMIx does not say how many ranks there are.
  if (from_launcher("PMIX_RANK") != nullptr && from_launcher("SLURM_STEP_NUM_TASKS") == nullptr)
    ranks = from_launcher("SLURM_NTASKS") != nullptr ? launcher_count("SLURM_NTASKS") : 0;
  if (ranks != 1)
    throw refusal(ranks, "not of Open MPI's mpirun", "start it with that, also within a Slurm job");
  return nullptr;
}

unsigned Ranks::own_cores() {
  const unsigned share =
      std::thread::hardware_concurrency() / launcher_count("OMPI_COMM_WORLD_LOCAL_SIZE");
  return std::clamp(share, 1U, props::available_cores());
}

}  // namespace flushproof::cli
