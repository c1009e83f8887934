// Clang's SPIR target, which also takes PTX's register constraints in inline assembly.
//
// The SPIR target refuses "=f" and its kin, and its class is not in Clang's headers. So this one
// starts as a copy of its settings, and forwards what that class overrides.

#pragma once

#include <clang/Basic/TargetInfo.h>

class SpirWithPtxRegisters : public clang::TargetInfo {
  llvm::IntrusiveRefCntPtr<TargetInfo> spir;

public:
  explicit SpirWithPtxRegisters(llvm::IntrusiveRefCntPtr<TargetInfo> spir)
      : TargetInfo(*spir), spir(spir) {}

  bool validateAsmConstraint(const char *&name, ConstraintInfo &info) const override {
    if (!llvm::StringRef("chlqfd").contains(*name))
      return false;
    info.setAllowsRegister();
    return true;
  }
  llvm::ArrayRef<const char *> getGCCRegNames() const override { return {}; }
  llvm::ArrayRef<GCCRegAlias> getGCCRegAliases() const override { return {}; }

  void getTargetDefines(const clang::LangOptions &options,
                        clang::MacroBuilder &builder) const override {
    spir->getTargetDefines(options, builder);
  }
  llvm::SmallVector<clang::Builtin::InfosShard> getTargetBuiltins() const override {
    return spir->getTargetBuiltins();
  }
  BuiltinVaListKind getBuiltinVaListKind() const override { return spir->getBuiltinVaListKind(); }
  std::string_view getClobbers() const override { return spir->getClobbers(); }
  std::optional<unsigned> getDWARFAddressSpace(unsigned space) const override {
    return spir->getDWARFAddressSpace(space);
  }
  CallingConvCheckResult checkCallingConvention(clang::CallingConv convention) const override {
    return spir->checkCallingConvention(convention);
  }
  clang::CallingConv getDefaultCallingConv() const override { return spir->getDefaultCallingConv(); }
  bool hasFeature(llvm::StringRef feature) const override { return spir->hasFeature(feature); }
  bool hasBitIntType() const override { return spir->hasBitIntType(); }
  bool hasInt128Type() const override { return spir->hasInt128Type(); }
  bool useFP16ConversionIntrinsics() const override { return spir->useFP16ConversionIntrinsics(); }
  bool checkArithmeticFenceSupported() const override {
    return spir->checkArithmeticFenceSupported();
  }
};
