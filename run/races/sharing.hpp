// Which words of memory a race shares, learned from its accesses.
//
// Real kernel code makes thousands of accesses, and few of them race. A word that nothing writes
// after set-up is frozen, and one that a single context uses is kept by that context's thread.
// Neither is in the machine, and an access to them is no step. A counter that nothing reads is not
// kept at all.
//
// A search is made on a guess, at first that nothing is shared. If an access proves the guess
// wrong, the search begins again. One that ends with the guess standing has seen every access,
// because the first unseen one of any run would follow steps that all gave the right values.
#pragma once

#include <span>
#include <unordered_map>

#include "run/system.hpp"

namespace flushproof::props {

class Sharing {
 public:
  /// Thrown to end a search whose guess is wrong.
  struct Changed {};

  /// A task, or one CPU's handlers of one level.
  using Context = std::uint16_t;

  struct Use {
    Context context = 0;
    bool reads = false;
    bool writes = false;
    /// Instruction::counts.
    bool counts = false;
    /// It waits, or orders other accesses, so only the machine can serve it.
    bool needs_machine = false;
  };

  enum class Keeper : std::uint8_t { machine, thread, nobody };

  /// `system` has a start. `shared` is what an earlier search of it has found.
  explicit Sharing(const System& system, std::span<const Address> shared = {});

  /// Notes an access to anything but a local. Within one search the answer is always the same.
  Keeper access(const Extent& at, const Use& use);
  /// Of a local that escapes, all activations are shared or none.
  [[nodiscard]] bool shares_local(std::uint32_t local) const { return shared_locals_[local]; }
  void share_local(std::uint32_t local);
  /// What set-up has left there. access() must have seen it.
  [[nodiscard]] std::uint64_t first_value(const Extent& at) const;

  /// The guess covers primitives too, as the reduction gains from each that is never reached.
  [[nodiscard]] bool uses(Primitive primitive);
  void note(Primitive primitive);

  [[nodiscard]] bool is_wrong() const { return is_wrong_; }
  /// Whether an access may have given a wrong value, which is one way to be wrong.
  [[nodiscard]] bool misleads() const { return misleads_; }
  void require_right() const {
    if (is_wrong_) throw Changed{};
  }
  /// Makes a new guess from all that was seen.
  void renew();
  /// How often that was done.
  [[nodiscard]] unsigned version() const { return version_; }

  /// Takes out what the machine does not need.
  void keep_shared(Cells<Concrete>& cells) const;
  /// Sorted. A local stands as its address in the first frame of CPU 0.
  [[nodiscard]] std::vector<Address> shared() const;

 private:
  static constexpr Context nobody = 0xffff;
  static constexpr Context several = 0xfffe;

  struct Cell {
    std::uint64_t first_value = 0;
    /// The object that it lies in.
    Extent object{};
    Context reader = nobody;
    Context writer = nobody;
    std::uint32_t counts = 0;
    bool is_shared = false;
    bool must_share = false;
    bool is_dropped = false;
  };

  Cell& cell_at(Address word);
  void record(Cell& cell, const Use& use);

  const Program* program_;
  std::shared_ptr<const Start> start_;
  std::unordered_map<Address, Cell> cells_;
  std::vector<bool> shared_locals_;
  std::vector<std::uint32_t> locals_to_share_;
  Primitives used_;
  Primitives denied_;
  unsigned version_ = 0;
  bool is_wrong_ = false;
  bool misleads_ = false;
  std::uint64_t accesses_since_ = 0;
};

}  // namespace flushproof::props
