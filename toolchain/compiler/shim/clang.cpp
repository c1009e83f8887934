// Runs Clang in process, since it has no C API for generating code. Clang never touches the disk:
// every file that it opens comes from the caller.

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Support/xxhash.h>

#include "spir_target.h"

using namespace llvm;

struct Bytes {
  const char *data;
  size_t size;
};

struct Host {
  void *state;
  // Gives null data if there is no such file. The bytes last until the next call.
  Bytes (*readFile)(void *state, Bytes path);
  void (*log)(void *state, Bytes text);
};

namespace {

vfs::Status makeStatus(StringRef path, StringRef contents, sys::fs::file_type type) {
  // Two spellings of one path must be one file, or `#pragma once` would miss the second.
  SmallString<256> normal(path);
  sys::path::remove_dots(normal, /*remove_dot_dot=*/true);
  sys::fs::UniqueID identity(xxh3_64bits(normal.str()), xxh3_64bits(contents));
  return vfs::Status(path, identity, {}, 0, 0, contents.size(), type, sys::fs::all_read);
}

class HostFile : public vfs::File {
  std::string path;
  std::string contents;

public:
  HostFile(std::string path, std::string contents)
      : path(std::move(path)), contents(std::move(contents)) {}

  ErrorOr<vfs::Status> status() override {
    return makeStatus(path, contents, sys::fs::file_type::regular_file);
  }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool, bool) override {
    return MemoryBuffer::getMemBufferCopy(contents, name);
  }
  std::error_code close() override { return {}; }
};

class HostFileSystem : public vfs::FileSystem {
  const Host &host;

public:
  explicit HostFileSystem(const Host &host) : host(host) {}

  // Clang opens files and asks only about folders. Saying that each exists saves a round trip.
  ErrorOr<vfs::Status> status(const Twine &path) override {
    return makeStatus(path.str(), "", sys::fs::file_type::directory_file);
  }
  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &name) override {
    std::string path = name.str();
    Bytes contents = host.readFile(host.state, {path.data(), path.size()});
    if (!contents.data)
      return std::make_error_code(std::errc::no_such_file_or_directory);
    return std::make_unique<HostFile>(path, std::string(contents.data, contents.size));
  }
  vfs::directory_iterator dir_begin(const Twine &, std::error_code &) override { return {}; }
  ErrorOr<std::string> getCurrentWorkingDirectory() const override { return std::string("."); }
  std::error_code setCurrentWorkingDirectory(const Twine &) override { return {}; }
};

// Unlike Clang's own action, this sets up no pass pipeline.
class GenerateModule : public clang::ASTFrontendAction {
  LLVMContext &context;
  clang::CodeGenerator *generator = nullptr;

public:
  std::unique_ptr<Module> module;

  explicit GenerateModule(LLVMContext &context) : context(context) {}

  bool BeginInvocation(clang::CompilerInstance &compiler) override {
    compiler.setTarget(new SpirWithPtxRegisters(compiler.getTargetPtr()));
    return true;
  }
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        StringRef name) override {
    auto consumer = clang::CreateLLVMCodeGen(compiler, name, context);
    generator = consumer.get();
    return consumer;
  }
  void EndSourceFileAction() override { module = generator->ReleaseModule(); }
};

} // namespace

// Compiles with the arguments of `clang -cc1`. Gives null if there were errors.
extern "C" LLVMModuleRef crosscl_clang_compile(LLVMContextRef context, const char *const *arguments,
                                               size_t count, const Host *host) {
  std::string log;
  raw_string_ostream stream(log);
  GenerateModule action(*unwrap(context));
  clang::CompilerInstance compiler;

  clang::DiagnosticOptions defaults;
  clang::TextDiagnosticPrinter printer(stream, defaults);
  clang::DiagnosticsEngine early(clang::DiagnosticIDs::create(), defaults, &printer, false);
  bool succeeded =
      clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), {arguments, count}, early);
  if (succeeded) {
    compiler.setVerboseOutputStream(stream);
    compiler.setVirtualFileSystem(makeIntrusiveRefCnt<HostFileSystem>(*host));
    compiler.createDiagnostics(new clang::TextDiagnosticPrinter(stream, compiler.getDiagnosticOpts()));
    succeeded = compiler.ExecuteAction(action);
  }
  host->log(host->state, {log.data(), log.size()});
  return succeeded ? wrap(action.module.release()) : nullptr;
}
