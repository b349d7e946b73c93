# Each target installs the Debian or Ubuntu packages that it lacks, saying so first.

TARGET := $(or $(CARGO_TARGET_DIR),target)
RAIDSWEEP := $(TARGET)/release/raidsweep
CARGO := --release --locked
# `release` builds a quarter of an hour sooner, and gives a larger package.
DEB_PROFILE := dist

GUEST := qemu-system-x86 busybox-static kmod xz-utils zstd mdadm lvm2 bcache-tools thin-provisioning-tools \
	e2fsprogs xfsprogs reiserfsprogs jfsutils btrfs-progs f2fs-tools
PEERS := fio bonnie++
TESTS := udev systemd cryptsetup-bin fdisk dosfstools procps bsdutils smartmontools postgresql \
	nfs-kernel-server slurmctld slurmd slurm-client munge chromium poppler-utils
LINTERS := shellcheck node-typescript

# The guest tests, with this command to boot their guest.
in-guest = cargo test $(CARGO) --test guest --config 'target."cfg(unix)".runner = "$(1)"' -- --test-threads=1 $(LEFT_OUT)
# The longest first.
APART := tiers:: hardware:: recovery:: zfs:: volumes:: build_sh:: repair:: udev:: loads:: ageing:: record::
# `make test` leaves these to `make test-all`. Each takes over a minute.
LONG := production::the_guide vm::striped_mirrors udev::build_sh_makes_each_new_stack \
	ageing::ageing_breaks_up tiers::each_of_a_pools_vdevs zfs::a_pool_reaches_its_fullness \
	repair::zfs_rebuilds recovery::a_kill_after_each_step_of_encrypted
# Those that need ZFS run in Debian 13, unless another kernel is named.
WITH_ZFS := recovery:: tiers:: volumes:: zfs:: udev:: repair::
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/raidsweep
ZFS_GUEST := $(if $(RAIDSWEEP_KERNEL),,$(if $(filter $(WITH_ZFS:=%),$(ONLY)),RAIDSWEEP_KERNEL=$(CACHE)/debian-13/root))
# One emulated processor is about twice as quick as two that share a core. A recording has a buffer
# for each, so its tests get them all, but on one thread: with a thread each, QEMU 7.2 can hang
# while the kernel patches a tracepoint into its running code.
ONE_THREAD := --qemu=-accel --qemu=tcg,thread=single
PROCESSORS := $(if $(filter record%,$(ONLY)),$(ONE_THREAD),--qemu=-smp --qemu=1)

.PHONY: demo test check lint test-host test-guest test-boot test-debian-12 test-deb test-install test-manual test-all rehearse bench deb build compiler guest-tools guest-zfs guest-debian-13
# Guests and builds would disturb each other.
.NOTPARALLEL:

demo: guest-tools build
	$(RAIDSWEEP) run sweeps/demo.yaml

test: export LEFT_OUT := $(LONG:%=--skip=%)
test: lint test-host test-guest

test-all: lint test-host test-guest test-boot test-debian-12 test-manual rehearse test-deb test-install

# What boots no guest, browser or Slurm cluster. `plan` still looks at the guest's kernel and tools.
check: lint guest-tools
	@scripts/install-packages $(PEERS)
	cargo test $(CARGO) --lib --test logic
	cargo test $(CARGO) --test cli -- --skip vm:: --skip power_cut:: --skip production:: --skip old_folders:: --skip browser:: --skip slurm::

lint: compiler
	@scripts/install-packages $(LINTERS)
	@cargo fmt --version >/dev/null && cargo clippy --version >/dev/null || rustup component add rustfmt clippy
	cargo fmt --check
	cargo clippy $(CARGO) --all-targets -- --deny warnings
	cargo clippy $(CARGO) --test guest --test boot --test shipped -- --deny warnings
	shellcheck .ci/run scripts/* src/vm/init.sh tests/guest/hardware/boot benches/figures/peer.sh
	@# These are parts of one script, which the tests check whole: each uses variables of the others.
	shellcheck --exclude=SC2034,SC2153,SC2154 src/production/script/*.sh $(shell find src/stack -name '*.sh')
	tsc --allowJs --checkJs --strict --noUnusedLocals --noEmit --target es2022 reports/*.js tests/cli/browser/*.js

test-host: guest-debian-13
	@scripts/install-packages $(PEERS) $(TESTS) shellcheck
	cargo test $(CARGO) --no-fail-fast -- $(LEFT_OUT)

# Two guests at a time: one for each of the APART modules, and one for the rest.
# ONLY=claims or ONLY=hardware::rig runs the tests so named.
test-guest: guest-debian-13
	@scripts/install-packages $(TESTS)
ifndef ONLY
	printf 'ONLY="%s"\n' '$(APART:%=--skip=%)' $(APART) | \
		xargs --max-lines=1 --max-procs=2 $(MAKE) --no-print-directory test-guest
else ifeq ($(filter hardware%,$(ONLY)),)
	$(ZFS_GUEST) $(call in-guest,$(abspath $(RAIDSWEEP)) guest --disks 10 --size 160M $(PROCESSORS) --) --skip=hardware:: $(ONLY)
else
	$(call in-guest,$(abspath tests/guest/hardware/boot $(RAIDSWEEP))) $(ONLY)
endif

test-boot: guest-debian-13
	cargo test $(CARGO) --test boot

# What `make test` runs in Debian 13, on the host's own distribution: Debian 12 has OpenZFS 2.1.
test-debian-12: export RAIDSWEEP_KERNEL := $(CACHE)/kernel
test-debian-12: guest-zfs
	cargo test $(CARGO) --test cli -- vm::striped_mirrors power_cut::a_pools_labels
	printf 'ONLY=%s\n' $(WITH_ZFS) | xargs --max-lines=1 --max-procs=2 $(MAKE) --no-print-directory test-guest

test-manual: guest-debian-13
	cargo test $(CARGO) --test shipped manual

test-deb: deb guest-debian-13
	cargo test $(CARGO) --test shipped package

# It installs what is committed.
test-install: guest-tools
	cargo test $(CARGO) --test shipped git

rehearse: guest-zfs build
	set -e; for sweep in sweeps/*.yaml; do $(RAIDSWEEP) run $$sweep --rehearse; done

# ONLY="cpu report" runs those parts.
bench: guest-tools $(if $(filter fairness flushes rebuild tiers space draid,$(or $(ONLY),fairness)),guest-zfs guest-debian-13)
	@scripts/install-packages $(PEERS) time
	cargo bench --locked --bench figures -- $(ONLY)

deb: compiler
	@scripts/install-packages dpkg-dev lowdown
	cargo build --profile $(DEB_PROFILE) --locked
	scripts/build-deb $(TARGET)/$(DEB_PROFILE)/raidsweep $(dir $(RAIDSWEEP))

build: compiler
	cargo build $(CARGO)

compiler:
	@scripts/install-packages gcc libc6-dev

guest-zfs: guest-tools
	@scripts/install-packages make libelf-dev
	@scripts/build-zfs

guest-debian-13: guest-tools
	@scripts/install-packages mmdebstrap debian-archive-keyring
	@scripts/build-debian-13

guest-tools: compiler
	@scripts/install-packages $(GUEST)
	@scripts/unpack-kernel --if-needed
