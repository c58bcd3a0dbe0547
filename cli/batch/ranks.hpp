// The processes that mpirun has started, and messages between them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace flushproof::cli {

struct Message {
  /// Where it is from, or is to go.
  int rank = 0;
  std::vector<std::string> fields{};
};

class Ranks {
 public:
  /// Null unless mpirun has started this process and others. Throws Refusal if it has, and they
  /// can't talk: each would run the whole list.
  static std::unique_ptr<Ranks> join();
  /// Of the cores that this process may use, those that fall to it among its machine's ranks.
  static unsigned own_cores();

  Ranks() = default;
  /// Waits for the other ranks.
  virtual ~Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  Ranks(Ranks&&) = delete;
  Ranks& operator=(Ranks&&) = delete;

  [[nodiscard]] virtual int own() const = 0;
  [[nodiscard]] virtual int count() const = 0;
  /// Neither waits for the other side. Messages from one rank to another stay in order.
  virtual void send(const Message& message) = 0;
  virtual std::optional<Message> receive() = 0;
};

}  // namespace flushproof::cli
