// A new operation compiles only with all of its traits. tests/model/CMakeLists.txt leaves them out.
#include <flushproof/op.hpp>

namespace flushproof::op {

FLUSHPROOF_OP(Nop);
#ifdef ONE_MISSING
constexpr Traits traits(const Nop&, const Context&) {
  return {touches::nothing, moves::both,     HandlerRace::none,
          Buffering::none,  orders::nothing, Waits::never};
}
#elif !defined(ALL_MISSING)
// NOLINTNEXTLINE(misc-use-internal-linkage): as in a header
constexpr Traits traits(const Nop&, const Context&) { return only_reads(touches::nothing); }
#endif

static_assert(std::variant_size_v<OneOperation<Fence, Nop>> == 2);

}  // namespace flushproof::op
