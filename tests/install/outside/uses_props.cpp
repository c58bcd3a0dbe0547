// Gives both engines a program that is built by hand: fp_assert(cpu != 2).
#include "props/check.hpp"
#include "props/random.hpp"

namespace fp = flushproof;

int main() {
  fp::Program program;
  program.files = {"by hand"};
  program.functions.push_back(
      {.name = "fp_main",
       .parameters = 1,
       .registers = 2,
       .code = {{.opcode = fp::Opcode::compute,
                 .alu = fp::Alu::ne,
                 .result = 1,
                 .results = 1,
                 .operands = {fp::Operand::reg(0), fp::Operand::constant(2)}},
                {.opcode = fp::Opcode::primitive,
                 .primitive = fp::Primitive::check,
                 .operands = {fp::Operand::reg(1)},
                 .live = {1}},
                {.opcode = fp::Opcode::ret}}});
  const fp::props::System two{&program, {.cores = {1, 1}}};
  const fp::props::System three{&program, {.cores = {1, 1, 1}}};
  fp::props::Budget budget;
  const bool right = search(two, budget).verdict() == fp::Verdict::holds &&
                     search(three, budget).verdict() == fp::Verdict::violated &&
                     sample(three, budget).verdict() == fp::Verdict::violated;
  return right ? 0 : 1;
}
