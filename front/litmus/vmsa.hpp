// herd7's `vmsa` variant: each location has an entry of its own, in tables that every thread has
// loaded, and is accessed through the TLB.
#pragma once

#include "front/litmus/scanner.hpp"
#include "front/litmus/syntax.hpp"
#include "front/lower/builder.hpp"

namespace flushproof::front::litmus {

inline constexpr unsigned vmsa_levels = 4;
inline constexpr Address root_table = static_pages.at(0);
inline constexpr Extent all_locations{location_address(0),
                                      location_address(max_locations) - location_address(0)};

constexpr Address page_of_location(std::size_t index) {
  return static_pages.at(1) + (index * page_size);
}
/// The tests use its physical address.
Address slot_of_location(std::size_t index);

/// A thread's register of this name says where it has faulted.
inline constexpr const char* fault_register = "fault";
/// Its value, for the statement and the address.
constexpr std::uint64_t fault_at(std::size_t statement, Address va) {
  return (statement << 32) | page_of(va) | 1;
}

/// Takes in a list of herd7's variants, and gives the first that is not modelled.
std::optional<std::string> add_variants(Translation& translation, std::string_view list);
/// Of a header line TTHM= or EL0=. False if it is not understood.
bool add_threads(Translation& translation, std::string_view key, std::string_view value);

/// Reads `(oa:PA(x), valid:0)`, past its opening parenthesis. `own` is the location whose
/// entry it is, if that is known.
std::uint64_t read_entry(Scanner& scanner, std::optional<std::uint32_t> own,
                         Translation& translation,
                         const std::function<std::uint32_t(std::string_view)>& location_called);

/// Adds the tables to the program's variables, with an entry for each location that declares none.
void define_tables(const Source& source, Program& program);

/// A walker may set an access flag at any time, for no access at all. This is a thread that does.
Function speculative_walker(const Source& source, Program& program);

/// Throws Refusal if the test may depend on an order that the model does not have.
void require_modelled_order(const Source& source, const std::string& path);

}  // namespace flushproof::front::litmus
