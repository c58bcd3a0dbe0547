// x86's fences, interrupt flag, control registers and invalidations (R5, R6). A fault is a failed
// assertion.
#include "front/isa/x86.hpp"

namespace flushproof::front::isa {
namespace {

constexpr unsigned interrupt_flag = 9;
constexpr unsigned pge = 7;
constexpr unsigned pcide = 17;
constexpr unsigned no_flush = 63;
constexpr unsigned tce = 15;
constexpr std::uint64_t efer = 0xc000'0080;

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
    code().primitive(Primitive::flush_tlb,
                     {number(every), alu(Alu::bit_and, address(text(0)), number(~(page_size - 1))),
                      alu(Alu::mul, field(read_system("efer"), tce, 1), number(how::tce))});
  } else if (name == "invlpgb") {
    invlpgb();
  } else if (name == "tlbsync") {
    code().primitive(Primitive::flush_wait);
  } else if (name == "rdmsr" || name == "wrmsr") {
    move_efer(name == "wrmsr");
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

void X86::move_efer(bool writes) {
  refuse_if(alu(Alu::ne, read("%ecx"), number(efer)), "of the MSRs, only EFER is modelled");
  if (writes) return write_system("efer", read("%eax"));
  write("%eax", read_system("efer"));
  write("%edx", number(0));
}

/// rAX has the address, and below it what to compare: the address, the PCID, and a guest's ASID.
/// Then it says whether to take global entries, only leaves, and nested ones.
void X86::invlpgb() {
  const Operand request = read("%rax");
  const Operand count = read("%ecx");
  const Operand tags = read("%edx");
  const auto flag = [&](Operand word, unsigned bit, std::uint32_t value) {
    return alu(Alu::mul, field(word, bit, 1), number(value));
  };
  refuse_if(alu(Alu::bit_or, field(request, 5, 1),
                alu(Alu::mul, field(request, 2, 1), field(tags, 0, 16))),
            "INVLPGB names a guest, and the second stage is not modelled");
  const Operand by_address = field(request, 0, 1);
  const Operand flags = alu(
      Alu::bit_or, alu(Alu::bit_or, flag(request, 3, how::globals), flag(request, 4, how::leaf)),
      alu(Alu::bit_or, flag(count, 31, how::large_stride), number(how::broadcast)));
  invalidate(code().select(field(request, 1, 1), field(tags, 16, 12), number(every)),
             code().select(by_address, alu(Alu::bit_and, request, number(~(page_size - 1))),
                           number(every)),
             flags, alu(Alu::mul, by_address, field(count, 0, 16)));
}

void X86::invpcid() {
  const Operand descriptor = address(text(0));
  const Operand type = read(text(1));
  const Operand pcid = load(descriptor, 64);
  const Operand va = load(alu(Alu::add, descriptor, number(word_size)), 64);
  const Operand names_pcid = alu(Alu::ult, type, number(2));
  // CR4 is 0 only if the program has never set it, and then fp_load_root() may give PCIDs.
  const Operand lacks_pcids = code().select(read_system("cr4"), is_zero(has_pcids()), number(0));
  const Operand highest =
      code().select(alu(Alu::bit_and, names_pcid, lacks_pcids), number(0), number(0xfff));
  only_if(alu(Alu::bit_or, alu(Alu::ult, number(3), type), alu(Alu::ult, highest, pcid)),
          [&] { trap(); });
  const Operand page = alu(Alu::bit_and, va, number(~(page_size - 1)));
  code().primitive(Primitive::flush_tlb,
                   {code().select(names_pcid, pcid, number(every)),
                    code().select(is_zero(type), page, number(every)),
                    code().select(alu(Alu::eq, type, number(2)), number(0), number(how::invpcid))});
}

}  // namespace flushproof::front::isa
