// Runs lld's ELF linker, which has no C API.

#include <cstddef>
#include <string>

#include <lld/Common/Driver.h>
#include <llvm/Support/raw_ostream.h>

LLD_HAS_DRIVER(elf)

using Sink = void (*)(void *buffer, const char *bytes, size_t length);

// Passes what lld writes to its standard output and standard error to `sink`, with `output` and
// `messages` as the buffer. Returns whether the link succeeded.
extern "C" bool crosscl_run_lld(const char *const *arguments, size_t count, Sink sink, void *output,
                                void *messages) {
  std::string output_text, message_text;
  llvm::raw_string_ostream output_stream(output_text), message_stream(message_text);
  lld::Result result = lld::lldMain({arguments, count}, output_stream, message_stream,
                                    {{lld::Gnu, &lld::elf::link}});
  sink(output, output_text.data(), output_text.size());
  sink(messages, message_text.data(), message_text.size());
  return result.retCode == 0;
}
