// The parts of LLVM that its C API does not reach.

#include <llvm/IR/FMF.h>
#include <llvm/IR/Instruction.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>

using namespace llvm;

using Report = void (*)(void *state, const char *name, bool isFeature, bool isOn);

// Reports each processor, and each feature with whether `cpu` and `features` turn it on.
extern "C" void crosscl_describe_subtarget(const char *tripleName, const char *cpu,
                                           const char *features, Report report, void *state) {
  Triple triple(tripleName);
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return;
  std::unique_ptr<MCSubtargetInfo> info(target->createMCSubtargetInfo(triple, cpu, features));
  for (const auto &processor : info->getAllProcessorDescriptions())
    report(state, processor.Key, false, false);
  for (const auto &feature : info->getAllProcessorFeatures())
    report(state, feature.Key, true, info->hasFeature(feature.Value));
}

// Changes the default of an unsigned option. A value from a command line would not last, since lld
// resets every option when it links.
extern "C" bool crosscl_set_tunable(const char *name, unsigned value) {
  cl::Option *option = cl::getRegisteredOptions().lookup(name);
  if (option)
    static_cast<cl::opt<unsigned> *>(option)->setInitialValue(value);
  return option != nullptr;
}

// LLVMSetFastMathFlags can only add flags.
extern "C" void crosscl_clear_fast_math_flags(LLVMValueRef instruction) {
  unwrap<Instruction>(instruction)->copyFastMathFlags(FastMathFlags());
}
