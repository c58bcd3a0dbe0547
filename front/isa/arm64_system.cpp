// arm64's barriers, system registers, and maintenance of TLBs and icaches.
#include <llvm/ADT/StringRef.h>

#include "front/isa/arm64.hpp"

namespace flushproof::front::isa {
namespace {

/// In DAIF, and in the immediate of DAIFSet and DAIFClr.
constexpr std::uint64_t irq_mask = 0x80;
constexpr std::uint64_t irq_immediate = 2;

/// Hardware does nothing with these that the model knows of.
bool only_holds_a_value(const std::string& name) {
  return name == "sp_el0" || name.starts_with("tpidr") || name == "contextidr_el1";
}

bool is_ttbr(const std::string& name) { return name == "ttbr0_el1" || name == "ttbr1_el1"; }

}  // namespace

bool Arm64::system() {
  const std::string& name = mnemonic();
  if (name == "dmb" || name == "dsb") return barrier();
  if (name == "tlbi") return invalidate_tlb();
  if (name == "msr") {
    const auto immediate = parse_number(text(1));
    return write_special(text(0), immediate ? number(*immediate) : read(text(1)));
  }
  if (name == "mrs") {
    write(text(0), read_special(text(1)));
  } else if (name == "isb") {
    fence(Barrier::isb);
    synchronise();
  } else if (name == "clrex") {
    drop_reservation();
  } else if (name == "ic" && text(0).starts_with("iallu")) {
    code().primitive(Primitive::flush_icache, {number(text(0) == "iallu" ? 0 : how::broadcast)});
  } else if (name == "yield" || name == "wfe") {
    code().primitive(Primitive::relax);
  } else if (name == "brk" || name == "udf") {
    trap();
  } else {
    return name == "nop" || name == "prfm" || name == "sev" || name == "sevl" || name == "csdb" ||
           name == "bti";
  }
  return true;
}

/// R8: a domain matters only to a full DSB, which finishes broadcasts if that is beyond the CPU's
/// own.
bool Arm64::barrier() {
  const std::string& option = text(0);
  if (parse_number(option)) return false;
  const bool is_dmb = mnemonic() == "dmb";
  if (option.ends_with("ld")) {
    fence(is_dmb ? Barrier::acquire : Barrier::device_read);
  } else if (option.ends_with("st")) {
    fence(is_dmb ? Barrier::write : Barrier::device_write);
  } else if (is_dmb || option.starts_with("nsh")) {
    fence(is_dmb ? Barrier::full : Barrier::device_full);
  } else {
    code().primitive(Primitive::flush_wait);
  }
  return true;
}

/// R5. The operand has 16 bits of ASID, 4 of a hint at the level, and 44 of the page's number.
bool Arm64::invalidate_tlb() {
  llvm::StringRef form = text(0);
  std::uint32_t flags = form.consume_back("is") || form.consume_back("os") ? how::broadcast : 0;
  if (form == "vmalle1") {
    flush_tlb(number(every), number(every), flags);
    return true;
  }
  const bool by_address = form == "vae1" || form == "vale1" || form == "vaae1" || form == "vaale1";
  if (!by_address && form != "aside1") return false;
  const Operand operand = read(text(1));
  const Operand asid = form.starts_with("vaa") ? number(every) : field(operand, 48, 16);
  if (!by_address) {
    flush_tlb(asid, number(every), flags);
    return true;
  }
  if (form.ends_with("le1")) flags |= how::leaf;
  const Operand va = code().sign_extended(alu(Alu::shl, field(operand, 0, 44), number(12)), 56);
  // With a hint that names another granule or level than a small page's, nothing need go.
  constexpr std::uint64_t first_hint = 0b0101;
  constexpr std::uint64_t small_page = 0b0111;
  const Operand hint = field(operand, 44, 4);
  only_if(alu(Alu::bit_or, alu(Alu::ult, hint, number(first_hint)),
              alu(Alu::eq, hint, number(small_page))),
          [&] { flush_tlb(asid, va, flags); });
  return true;
}

Operand Arm64::read_special(const std::string& name) {
  if (name != "daif") return read_system(name, only_holds_a_value(name) || is_ttbr(name));
  // Linux masks FIQs along with IRQs.
  return code().select(code().primitive(Primitive::read_irqs), number(irq_mask | irq_mask >> 1),
                       number(0));
}

bool Arm64::write_special(const std::string& name, Operand value) {
  const auto has = [&](std::uint64_t bit) {
    return alu(Alu::ne, alu(Alu::bit_and, value, number(bit)), number(0));
  };
  if (name == "daif") {
    code().primitive(Primitive::set_irqs, {has(irq_mask)});
  } else if (name == "daifset" || name == "daifclr") {
    only_if(has(irq_immediate),
            [&] { code().primitive(Primitive::set_irqs, {number(name == "daifset")}); });
  } else if (is_ttbr(name)) {
    // R6: as with TCR.A1 set, TTBR0 has the root and TTBR1 the ASID.
    write_system(name, value);
    write_system("awaits_isb", number(1));
    const Operand root = alu(Alu::shl, field(read_system("ttbr0_el1"), 12, 36), number(12));
    code().primitive(Primitive::stage_root, {root, field(read_system("ttbr1_el1"), 48, 16)});
  } else if (only_holds_a_value(name)) {
    write_system(name, value);
  } else {
    return false;
  }
  return true;
}

/// With nothing staged it would do nothing, so it is spared its step.
void Arm64::synchronise() {
  only_if(read_system("awaits_isb"), [&] {
    write_system("awaits_isb", number(0));
    code().primitive(Primitive::synchronise);
  });
}

}  // namespace flushproof::front::isa
