#include "front/isa/assembler.hpp"

#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCObjectWriter.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include <mutex>

#include "front/lower/builder.hpp"

namespace flushproof::front::isa {

struct TargetName {
  const char* triple;
  const char* features;
};

namespace {

constexpr const char* end_symbol = "fp_end_of_text";

/// By Arch. Without RISC-V's C extension, nothing is compressed.
constexpr std::array<TargetName, 3> target_names{
    {{"riscv64-linux-gnu",
      "+m,+a,+zicsr,+zifencei,+zihintpause,+svinval,+experimental-zacas,+zabha,+zawrs,"
      "+zba,+zbb,+zbs,+zicbom,+experimental-zalasr"},
     {"x86_64-linux-gnu", ""},
     {"aarch64-linux-gnu", "+all"}}};

const llvm::Target& find_target(const char* triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmParsers();
    llvm::InitializeAllDisassemblers();
  });
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr) throw Refusal("this LLVM can't assemble: " + problem);
  return *target;
}

/// A patch's text is assembled in this process, so it must not read files or fill memory.
void require_modest(const std::string& text) {
  static const llvm::Regex reads_file(R"(\.(include|incbin))", llvm::Regex::IgnoreCase);
  static const llvm::Regex repeats(
      R"(\.(rept?|fill|space|skip|zero|org|balign|nops)[^;]*([0-9]{5}|0x[0-9a-f]{4}|<<))",
      llvm::Regex::IgnoreCase | llvm::Regex::Newline);
  if (reads_file.match(text)) throw NotUnderstood("it reads a file");
  if (repeats.match(text)) throw NotUnderstood("it repeats something over the limit of 9999 times");
}

Place place_of(const llvm::object::SymbolRef& symbol, const llvm::object::ObjectFile& file) {
  const auto section = llvm::cantFail(symbol.getSection());
  if (section == file.section_end()) return {.symbol = llvm::cantFail(symbol.getName()).str()};
  return {llvm::cantFail(section->getName()).str(), llvm::cantFail(symbol.getValue())};
}

/// RISC-V has two relocations for a difference. Either the second is the field's own place, or the
/// two make a length.
void note_reference(Section& section, llvm::StringRef name, std::uint64_t offset,
                    const Place& place) {
  const auto [first, is_new] = section.references.try_emplace(offset, place);
  if (is_new || place.section == name) return;
  const std::uint64_t length = first->second.offset - place.offset;
  section.bytes.at(offset) = static_cast<char>(length);
  section.bytes.at(offset + 1) = static_cast<char>(length >> 8);
  section.references.erase(first);
}

Assembled read_object(llvm::StringRef bytes) {
  namespace object = llvm::object;
  const auto file = llvm::cantFail(object::ObjectFile::createELFObjectFile({bytes, "asm"}));
  Assembled code;
  for (const object::ELFSectionRef section : file->sections()) {
    if (section.getType() == llvm::ELF::SHT_PROGBITS) {
      code.sections[llvm::cantFail(section.getName()).str()].bytes =
          llvm::cantFail(section.getContents());
    }
  }
  for (const object::ELFSectionRef section : file->sections()) {
    for (const object::ELFRelocationRef relocation : section.relocations()) {
      if (relocation.getSymbol() == file->symbol_end()) continue;
      const auto within = llvm::cantFail(llvm::cantFail(section.getRelocatedSection())->getName());
      const auto addend = static_cast<std::uint64_t>(llvm::cantFail(relocation.getAddend()));
      note_reference(code.sections[within.str()], within, relocation.getOffset(),
                     place_of(*relocation.getSymbol(), *file).plus(addend));
    }
  }
  for (const object::SymbolRef& symbol : file->symbols()) {
    if (llvm::cantFail(symbol.getName()) == end_symbol) code.end = place_of(symbol, *file);
  }
  return code;
}

void split_text(Decoded& decoded, llvm::StringRef text) {
  for (llvm::StringRef word;; decoded.prefixes.push_back(word.str())) {
    std::tie(word, text) = llvm::getToken(text);
    decoded.mnemonic = word;
    if (word != "lock" && !word.starts_with("rep")) break;
  }
  std::string operand;
  for (int depth = 0; const char c : text.trim().str() + ",") {
    if (c == '(' || c == '[') ++depth;
    if (c == ')' || c == ']') --depth;
    if (c != ',' || depth > 0) {
      operand += c;
    } else if (!operand.empty()) {
      decoded.operands.push_back(llvm::StringRef(std::exchange(operand, "")).trim().lower());
    }
  }
}

}  // namespace

std::uint64_t Section::field(std::uint64_t offset, std::uint64_t size) const {
  if (offset + size > bytes.size()) throw NotUnderstood("a table's entry is cut short");
  std::uint64_t value = 0;
  while (size-- > 0) value = value << 8 | static_cast<std::uint8_t>(bytes[offset + size]);
  return value;
}

struct Assembler::Target {
  explicit Target(Arch arch)
      : arch(arch),
        name(target_names.at(static_cast<std::size_t>(arch))),
        target(&find_target(name.triple)),
        registers(target->createMCRegInfo(name.triple)),
        info(target->createMCAsmInfo(*registers, name.triple, options)),
        subtarget(target->createMCSubtargetInfo(name.triple, "", name.features)),
        instructions(target->createMCInstrInfo()),
        context(triple, info.get(), registers.get(), subtarget.get()),
        disassembler(target->createMCDisassembler(*subtarget, context)),
        analysis(target->createMCInstrAnalysis(instructions.get())),
        printer(target->createMCInstPrinter(triple, 0, *info, *instructions, *registers)) {
    // RISC-V's aliases only multiply the forms. arm64's are its manual's names, such as TLBI.
    if (arch == Arch::riscv) printer->applyTargetSpecificCLOption("no-aliases");
  }

  Arch arch;
  TargetName name;
  const llvm::Target* target;
  llvm::Triple triple{name.triple};
  llvm::MCTargetOptions options{};
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCAsmInfo> info;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  std::unique_ptr<llvm::MCInstrInfo> instructions;
  llvm::MCContext context;
  std::unique_ptr<llvm::MCDisassembler> disassembler;
  std::unique_ptr<llvm::MCInstrAnalysis> analysis;
  std::unique_ptr<llvm::MCInstPrinter> printer;
};

Assembler::Assembler(Arch arch) : target_(std::make_unique<Target>(arch)) {}
Assembler::~Assembler() = default;

const Assembled& Assembler::assemble(const std::string& text) {
  if (const auto known = known_.find(text); known != known_.end()) return known->second;
  require_modest(text);
  const Target& t = *target_;
  std::string problem;
  const auto note = [](const llvm::SMDiagnostic& diagnostic, void* first) {
    auto& kept = *static_cast<std::string*>(first);
    if (kept.empty() && diagnostic.getKind() == llvm::SourceMgr::DK_Error)
      kept = diagnostic.getMessage();
  };
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text + "\n" + end_symbol + ":\n"),
                             {});
  sources.setDiagHandler(note, &problem);
  llvm::MCContext context(t.triple, t.info.get(), t.registers.get(), t.subtarget.get(), &sources);
  context.setDiagnosticHandler(
      [&](const llvm::SMDiagnostic& diagnostic, auto&&...) { note(diagnostic, &problem); });
  const std::unique_ptr<llvm::MCObjectFileInfo> files(
      t.target->createMCObjectFileInfo(context, false));
  context.setObjectFileInfo(files.get());

  llvm::SmallString<0> object;
  llvm::raw_svector_ostream output(object);
  std::unique_ptr<llvm::MCAsmBackend> backend(
      t.target->createMCAsmBackend(*t.subtarget, *t.registers, t.options));
  auto writer = backend->createObjectWriter(output);
  const std::unique_ptr<llvm::MCStreamer> streamer(t.target->createMCObjectStreamer(
      t.triple, context, std::move(backend), std::move(writer),
      std::unique_ptr<llvm::MCCodeEmitter>(t.target->createMCCodeEmitter(*t.instructions, context)),
      *t.subtarget));
  const std::unique_ptr<llvm::MCAsmParser> parser(
      llvm::createMCAsmParser(sources, context, *streamer, *t.info));
  const std::unique_ptr<llvm::MCTargetAsmParser> target_parser(
      t.target->createMCAsmParser(*t.subtarget, *parser, *t.instructions, t.options));
  parser->setTargetParser(*target_parser);
  if (parser->Run(false) || !problem.empty()) throw NotUnderstood("the assembler says: " + problem);
  return known_[text] = read_object(object);
}

Decoded Assembler::decode(const Assembled& code, const Place& at) const {
  const auto section = code.sections.find(at.section);
  if (section == code.sections.end() || at.offset >= section->second.bytes.size())
    throw NotUnderstood("it runs past its end");
  const auto bytes = llvm::arrayRefFromStringRef(section->second.bytes).drop_front(at.offset);

  Decoded decoded;
  llvm::MCInst instruction;
  // x86's prefixes may come as instructions of their own.
  while (decoded.mnemonic.empty()) {
    std::uint64_t size = 0;
    instruction = {};
    if (target_->disassembler->getInstruction(instruction, size, bytes.drop_front(decoded.size), 0,
                                              llvm::nulls()) != llvm::MCDisassembler::Success) {
      throw NotUnderstood("it has bytes that are no instruction");
    }
    std::string text;
    llvm::raw_string_ostream stream(text);
    target_->printer->printInst(&instruction, 0, "", *target_->subtarget, stream);
    text.erase(std::min(text.find("//"), text.size()));
    std::ranges::replace(text, '\t', ' ');
    decoded.text += text;
    decoded.size += size;
    split_text(decoded, text);
  }
  decoded.text = llvm::StringRef(decoded.text).trim();

  const auto reference = section->second.references.lower_bound(at.offset);
  const std::uint64_t end = at.offset + decoded.size;
  if (reference != section->second.references.end() && reference->first < end) {
    // x86 counts from the end of the instruction, and its field's addend allows for that.
    const bool is_relative =
        target_->arch == Arch::x86 &&
        (decoded.text.find("%rip") != std::string::npos || decoded.mnemonic.starts_with('j') ||
         (decoded.mnemonic.starts_with("call") && decoded.text.find('*') == std::string::npos));
    decoded.target = reference->second.plus(is_relative ? end - reference->first : 0);
  } else if (std::uint64_t to = 0;
             target_->analysis->evaluateBranch(instruction, at.offset, decoded.size, to)) {
    decoded.target = Place{at.section, to};
  }
  return decoded;
}

}  // namespace flushproof::front::isa
