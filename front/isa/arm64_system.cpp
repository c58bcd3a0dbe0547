// arm64's barriers, system registers, and maintenance of TLBs and icaches.
#include <llvm/ADT/StringRef.h>

#include "front/isa/arm64.hpp"

namespace flushproof::front::isa {
namespace {

/// In DAIF, and in the immediate of DAIFSet and DAIFClr.
constexpr std::uint64_t irq_mask = 0x80;
constexpr std::uint64_t irq_immediate = 2;
/// 4 KiB, in a TLBI's operand.
constexpr std::uint64_t small_granule = 1;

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
  } else if (name == "ic" || name == "dc") {
    return maintain_cache();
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
  } else if (is_dmb) {
    fence(Barrier::full);
  } else {
    code().primitive(option.starts_with("nsh") ? Primitive::finish_flushes : Primitive::flush_wait);
  }
  return true;
}

/// R16. Data caches are coherent, so cleaning matters only to code. Invalidating one may lose data,
/// which is not modelled.
bool Arm64::maintain_cache() {
  const std::string& form = text(0);
  if (mnemonic() == "ic") {
    code().primitive(Primitive::invalidate_code, {form == "ivau" ? read(text(1)) : number(every),
                                                  number(form == "iallu" ? 0 : how::broadcast)});
    return true;
  }
  if (form != "cvau" && form != "cvac" && form != "civac" && form != "cvap" && form != "cvadp")
    return false;
  code().primitive(Primitive::clean_code, {read(text(1))});
  return true;
}

/// R5. The operand has 16 bits of ASID, 4 of a hint at the granule and the level, and 44 of the
/// page's number.
bool Arm64::invalidate_tlb() {
  llvm::StringRef form = text(0);
  form.consume_back("nxs");
  std::uint32_t flags = form.consume_back("is") || form.consume_back("os") ? how::broadcast : 0;
  if (form == "vmalle1") {
    invalidate(number(every), number(every), number(flags));
    return true;
  }
  const bool is_range = form.consume_front("r");
  const bool by_address = form == "vae1" || form == "vale1" || form == "vaae1" || form == "vaale1";
  if (!by_address && form != "aside1")
    throw NotUnderstood("\"" + now_->text +
                        "\" is not for stage 1 of EL1, which alone is modelled");
  const Operand operand = read(text(1));
  const Operand asid = form.starts_with("vaa") ? number(every) : field(operand, 48, 16);
  if (form.ends_with("le1")) flags |= how::leaf;
  if (is_range) {
    invalidate_range(operand, asid, flags);
  } else if (by_address) {
    const Operand granule = field(operand, 46, 2);
    const Operand level = field(operand, 44, 2);
    const Operand hint = code().select(alu(Alu::eq, granule, number(small_granule)),
                                       alu(Alu::sub, number(4), level), number(Reach::no_level));
    const Operand is_hinted = alu(Alu::ne, alu(Alu::mul, granule, level), number(0));
    invalidate(asid, code().sign_extended(alu(Alu::shl, field(operand, 0, 44), number(12)), 56),
               number(flags), number(0), code().select(is_hinted, hint, number(0)));
  } else {
    invalidate(asid, number(every), number(flags));
  }
  return true;
}

/// R5. Below the ASID come the granule, a scale, a number, the level, and 37 bits of the first
/// page. With another granule, or a start that is not aligned to that level, nothing need go.
void Arm64::invalidate_range(Operand operand, Operand asid, std::uint32_t flags) {
  const Operand level = field(operand, 37, 2);
  const Operand first = field(operand, 0, 37);
  const Operand hint = code().select(level, alu(Alu::sub, number(4), level), number(0));
  const Operand block_bits =
      code().select(level, alu(Alu::mul, alu(Alu::sub, number(3), level), number(9)), number(0));
  const Operand is_aligned = is_zero(alu(Alu::urem, first, alu(Alu::shl, number(1), block_bits)));
  const Operand scale = alu(Alu::add, alu(Alu::mul, field(operand, 44, 2), number(5)), number(1));
  const Operand pages = alu(Alu::shl, alu(Alu::add, field(operand, 39, 5), number(1)), scale);
  only_if(alu(Alu::bit_and, is_aligned, alu(Alu::eq, field(operand, 46, 2), number(small_granule))),
          [&] {
            invalidate(asid, code().sign_extended(alu(Alu::shl, first, number(12)), 49),
                       number(flags), alu(Alu::sub, pages, number(1)), hint);
          });
}

/// R6: TCR.A1 says which TTBR has the ASID. Code that never sets TCR may have it in either.
/// TCR.EPD0 stops the walks from TTBR0, as an empty root does.
void Arm64::write_root_register(const std::string& name, Operand value) {
  constexpr unsigned epd0 = 7;
  constexpr unsigned a1 = 22;
  const auto root_in = [&](Operand ttbr) { return alu(Alu::shl, field(ttbr, 12, 36), number(12)); };
  if (name == "ttbr1_el1") {
    only_if(alu(Alu::ne, root_in(value), root_in(read_system(name))), [&] {
      code().primitive(Primitive::load_root,
                       {root_in(value), number(0), number(how::upper | how::bare)});
    });
  }
  write_system(name, value);
  write_system("awaits_isb", number(1));
  const Operand lower = read_system("ttbr0_el1");
  const Operand control = read_system("tcr_el1");
  const Operand of_upper = field(read_system("ttbr1_el1"), 48, 16);
  const Operand is_in_upper = code().select(control, field(control, a1, 1), of_upper);
  code().primitive(Primitive::stage_root,
                   {code().select(field(control, epd0, 1), number(0), root_in(lower)),
                    code().select(is_in_upper, of_upper, field(lower, 48, 16))});
}

Operand Arm64::read_special(const std::string& name) {
  if (name != "daif")
    return read_system(name, only_holds_a_value(name) || is_ttbr(name) || name == "tcr_el1");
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
    write_root_register(name, value);
  } else if (name == "tcr_el1") {
    refuse_if(field(value, 14, 2), "TCR_EL1 asks for a granule other than 4 KiB");
    write_root_register(name, value);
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
