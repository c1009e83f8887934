// Runs lld's ELF linker, which has no C API.

#include <cstddef>
#include <string>

#include <lld/Common/Driver.h>
#include <llvm/Support/raw_ostream.h>

LLD_HAS_DRIVER(elf)

using Sink = void (*)(void *buffer, const char *bytes, size_t length);

// Passes lld's messages to `sink`, and returns whether the link succeeded.
extern "C" bool crosscl_run_lld(const char *const *arguments, size_t count, Sink sink,
                                void *buffer) {
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  lld::Result result =
      lld::lldMain({arguments, count}, stream, stream, {{lld::Gnu, &lld::elf::link}});
  sink(buffer, messages.data(), messages.size());
  return result.retCode == 0;
}
