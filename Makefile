# The entry points. The work is done by cargo and by the scripts in ci/.

PREFIX ?= /usr/local
DESTDIR ?=
# Under PREFIX: lib, lib64 or lib/x86_64-linux-gnu.
LIBDIR ?= lib
# The board runtimes that `crosscl package` and `emulated:` devices use. May be empty.
RUNTIMES ?= arm-linux-gnueabihf aarch64-linux-gnu riscv64-linux-gnu x86_64-linux-gnu
export PREFIX DESTDIR LIBDIR RUNTIMES

.PHONY: all release demo test lint test-builtins test-packages test-emulated test-soak test-differential bench install packages vendor clean
# Cargo uses every core by itself.
.NOTPARALLEL:

all: release $(RUNTIMES:%=runtime-%)
	@ci/libraries release

release:
	@ci/setup build
	@ci/release

runtime-%:
	@ci/runtime $*

demo: setup-demo release runtime-arm-linux-gnueabihf
	@ci/demo

test: setup-test lint runtime-arm-linux-gnueabihf runtime-aarch64-linux-gnu
	@ci/test

lint: setup-test
	@ci/lint

# The builtins' accuracy on many more arguments, and every overload, on every CPU target.
test-builtins: setup-test-packages $(addprefix runtime-,arm-linux-gnueabihf aarch64-linux-gnu riscv64-linux-gnu)
	@CROSSCL_TEST_SAMPLES=100000 ci/test --test end_to_end --test compiler -- --include-ignored builtins:: every_overload

# Installs and runs the packages of every format and architecture.
test-packages: export SOURCE_DATE_EPOCH ?= 1790000000
test-packages: setup-test-packages packages
	@ci/test --test end_to_end -- --ignored packaging::
	@ci/time-sdk

# Checks the benchmarks' kernels at full size on emulated ARM.
test-emulated: setup-test release runtime-arm-linux-gnueabihf runtime-aarch64-linux-gnu
	@ci/bench check --devices emulated:cortex-a9,emulated:aarch64 yardstick

# Random calls for ten minutes, 10,000 programs, 1,000 exits with work pending, and valgrind.
test-soak: setup-soak
	@ci/test --test end_to_end -- --ignored --nocapture api::soak_

# Compares generated kernels with an interpreter. Options may follow the range in SEEDS.
SEEDS ?= 0..1000
test-differential: setup-test release runtime-arm-linux-gnueabihf runtime-aarch64-linux-gnu
	@cargo run --locked --release --package crosscl-differential -- run $(SEEDS)

bench: setup-demo release
	@ci/bench $(BENCH)

# Under sudo there is usually no cargo, and what `make` built is installed as it is.
install: $(if $(shell command -v cargo),all)
	@ci/install

# The SDK as a deb, an rpm and a tarball, in target/packages.
packages: all
	@ci/packages

# Copies every crate into vendor/, after which cargo needs no network.
vendor:
	mkdir -p .cargo
	cargo vendor --locked --versioned-dirs >.cargo/config.toml

setup-%:
	@ci/setup $*

clean:
	cargo clean
