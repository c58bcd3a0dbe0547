// x86's fences, interrupt flag, control registers and invalidations (R5, R6). A fault is a failed
// assertion.
#include "front/isa/x86.hpp"

namespace flushproof::front::isa {
namespace {

constexpr unsigned interrupt_flag = 9;
constexpr unsigned pge = 7;
constexpr unsigned pcide = 17;
constexpr unsigned no_flush = 63;

}  // namespace

bool X86::system() {
  const std::string& name = now_->mnemonic;
  const auto mask_irqs = [&](Operand off) { code().primitive(Primitive::set_irqs, {off}); };
  // Linux's smp_mb() is a locked addition of 0 below the stack pointer.
  if (name == "mfence" || (is_locked() && text(0) == "$0" && text(1).ends_with("(%rsp)") &&
                           (name.starts_with("add") || name.starts_with("or")))) {
    fence(Barrier::full);
  } else if (name == "lfence" || name == "sfence") {
    fence(name == "lfence" ? Barrier::read : Barrier::device_write);
  } else if (name == "cli" || name == "sti") {
    mask_irqs(number(name == "cli"));
  } else if (name == "pushfq") {
    set("top of stack", code().select(code().primitive(Primitive::read_irqs), number(0),
                                      number(1U << interrupt_flag)));
  } else if (name == "popfq") {
    mask_irqs(is_zero(field(variable("top of stack"), interrupt_flag, 1)));
  } else if (name == "pause") {
    code().primitive(Primitive::relax);
  } else if (name == "serialize") {
    code().primitive(Primitive::flush_icache, {number(0)});
  } else if (name == "invlpg") {
    flush_tlb(number(every), alu(Alu::bit_and, address(text(0)), number(~(page_size - 1))));
  } else if (name == "invpcid") {
    invpcid();
  } else if (name.starts_with("ud") || name == "int3") {
    trap();
  } else {
    return name == "movq" && now_->text.find("%cr") != std::string::npos && move_control();
  }
  return true;
}

Operand X86::has_pcids() { return field(read_system("cr4"), pcide, 1); }

bool X86::move_control() {
  if (text(0) == "%cr3" || text(0) == "%cr4") {
    write(text(1), read_system(text(0).substr(1)));
    return true;
  }
  if (text(1) != "%cr3" && text(1) != "%cr4") return false;
  const Operand value = read(text(0));
  if (text(1) == "%cr4") {
    // Changing PGE, or turning PCIDs off, drops everything.
    const Operand old = read_system("cr4");
    const Operand changed = alu(Alu::bit_xor, old, value);
    only_if(
        alu(Alu::bit_or, field(changed, pge, 1), field(alu(Alu::bit_and, changed, old), pcide, 1)),
        [&] { flush_tlb(number(every), number(every)); });
    write_system("cr4", value);
    return true;
  }
  const Operand keeps = field(value, no_flush, 1);
  const Operand tagged = has_pcids();
  only_if(alu(Alu::bit_and, keeps, is_zero(tagged)), [&] { trap(); });
  code().primitive(Primitive::load_root, {alu(Alu::shl, field(value, 12, 40), number(12)),
                                          code().select(tagged, field(value, 0, 12), number(0)),
                                          code().select(keeps, number(0), number(how::flush))});
  write_system("cr3", code().truncated(value, no_flush));
  return true;
}

void X86::invpcid() {
  const Operand descriptor = address(text(0));
  const Operand type = read(text(1));
  const Operand pcid = load(descriptor, 64);
  const Operand va = load(alu(Alu::add, descriptor, number(word_size)), 64);
  const Operand names_pcid = alu(Alu::ult, type, number(2));
  const Operand highest =
      code().select(alu(Alu::bit_and, names_pcid, is_zero(has_pcids())), number(0), number(0xfff));
  only_if(alu(Alu::bit_or, alu(Alu::ult, number(3), type), alu(Alu::ult, highest, pcid)),
          [&] { trap(); });
  const Operand page = alu(Alu::bit_and, va, number(~(page_size - 1)));
  code().primitive(Primitive::flush_tlb,
                   {code().select(names_pcid, pcid, number(every)),
                    code().select(is_zero(type), page, number(every)),
                    code().select(alu(Alu::eq, type, number(2)), number(0), number(how::invpcid))});
}

}  // namespace flushproof::front::isa
