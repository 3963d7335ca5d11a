# make            builds build/stochsim and the library, and installs nothing
# make demo       segments the sample frames       make test     runs the tests
# make install    with PREFIX and DESTDIR          make dist     packs a tarball
# make wheel      packs the Python package, with the libraries that it needs
# OPENMP=0, OPENCL=0 and TIFF=0 leave a part out, and MPI=1 adds one. tests/tests.mk has the checks.

VERSION := $(shell sed -n 's/^.define STOCHSIM_VERSION "\(.*\)"/\1/p' sim/include/stochsim/base.h)
# The number in the shared library's name. It grows only when the binary interface breaks.
ABI := 1
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O3
PKG_CONFIG ?= pkg-config
MPICC ?= mpicc

TARGET := $(shell $(CC) -dumpmachine 2>/dev/null)
ifneq ($(findstring apple,$(TARGET)),)
shared_name = libstochsim$(1).dylib
NAME_LIBRARY = -Wl,-install_name,@rpath/$(SONAME)
# Its linker has made hidden names local already.
LOCALISE := true
else
shared_name = libstochsim.so$(1)
NAME_LIBRARY = -Wl,-soname,$(SONAME)
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
LOCALISE = $(OBJCOPY) --localize-hidden
endif
SONAME := $(call shared_name,.$(ABI))

has = $(shell $(PKG_CONFIG) --exists $(1) 2>/dev/null && echo 1 || echo 0)
compiles = $(shell printf '\043include <$(1)>\nint main(void) { return 0; }' | \
    $(CC) $(CPPFLAGS) $(LDFLAGS) -x c - $(2) -o /dev/null 2>/dev/null && echo 1 || echo 0)
ifndef OPENMP
OPENMP := $(call compiles,omp.h,-fopenmp)
endif
ifndef OPENCL
OPENCL := $(call compiles,sim/engines/opencl/loader.h,-I.)
endif
ifndef TIFF
TIFF := $(call has,libtiff-4)
endif
MPI ?= 0
on = $(filter 1,$($(1)))
LEFT_OUT := $(strip $(if $(call on,OPENMP),,OpenMP) $(if $(call on,OPENCL),,OpenCL) \
    $(if $(call on,TIFF),,libtiff) $(if $(call on,MPI),,MPI))

# Other versions of Lua differ in their numbers and operators, and so would the circuits.
LUA := $(firstword $(foreach name,lua5.4 lua-5.4 lua54 lua,$(if $(filter 1,$(call has,'$(name) >= 5.4 $(name) < 5.5')),$(name))))
PACKAGES := $(LUA) libpng libisal libjpeg libexif libcjson $(if $(call on,TIFF),libtiff-4)
package_flags = $(shell for package in $(2); do $(PKG_CONFIG) $(1) $$package 2>/dev/null; done)
INCLUDES := -I. -Isim/include \
    $(patsubst -I%,-isystem %,$(call package_flags,--cflags,$(PACKAGES) stb libxxhash))
LIBRARY_LIBS := $(call package_flags,--libs,$(PACKAGES)) $(if $(call on,OPENCL),-ldl) \
    $(if $(call on,OPENMP),-fopenmp) -pthread -lm

# Fused multiply-adds would make the host's thresholds and scores differ between processors.
LANGUAGE := -std=c11 -D_GNU_SOURCE -Wall -Wextra -Wconversion $(INCLUDES) $(CPPFLAGS)
COMPILE = $(LANGUAGE) -ffp-contract=off -fPIC -fvisibility=hidden -pthread \
    $(if $(call on,OPENMP),-fopenmp) $(if $(call on,WERROR),-Werror) $(CFLAGS)

OPENCL_SOURCES := $(filter-out %/absent.c,$(wildcard sim/engines/opencl/*.c))
UNUSED := $(if $(call on,OPENCL),sim/engines/opencl/absent.c,$(OPENCL_SOURCES)) \
    apps/lib/pictures/$(if $(call on,TIFF),tiff_absent,tiff).c apps/cli/sweep/ranks_$(if $(call on,MPI),alone,mpi).c
objects_in = $(patsubst %.c,$(BUILD)/objects/%.o,$(filter-out $(UNUSED),$(sort $(shell find $(1) -name '*.c'))))
VECTOR_PATHS := $(if $(findstring x86_64,$(TARGET)),avx2 avx512)
TILE_OBJECTS := $(patsubst %,$(BUILD)/objects/tile_%.o,scalar $(VECTOR_PATHS))
VECTOR_OBJECTS := $(TILE_OBJECTS) $(VECTOR_PATHS:%=$(BUILD)/objects/items_%.o)
LIBRARY_OBJECTS := $(call objects_in,sim sce apps/lib) $(VECTOR_OBJECTS) $(BUILD)/objects/library_files.o
APP_OBJECTS := $(call objects_in,apps/cli)
LINK_APP = $(if $(call on,MPI),$(MPICC),$(CC)) $(CFLAGS) $(LDFLAGS)

.PHONY: all wheel demo install uninstall dist clean always
.DELETE_ON_ERROR:
all: $(BUILD)/stochsim $(BUILD)/libstochsim.a $(BUILD)/$(SONAME) \
    $(BUILD)/python/stochsim/libstochsim.so $(BUILD)/declarations.py

# Changes when the flags do, so that everything is built again.
$(BUILD)/flags: always
	@mkdir -p $(BUILD)/objects
	@echo '$(CC) $(COMPILE) $(LDFLAGS) $(LEFT_OUT)' | cmp -s - $@ || { \
	    CC='$(CC)' CHECK_FLAGS='$(LANGUAGE)' .ci/packages --check build && \
	    echo '$(CC) $(COMPILE) $(LDFLAGS) $(LEFT_OUT)' > $@ && \
	    echo 'Left out of this build: $(or $(LEFT_OUT),nothing)'; }

$(BUILD)/objects/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo '  CC $<'
	@$(if $(findstring _mpi,$<),$(MPICC),$(CC)) $(COMPILE) $(FILE_FLAGS) -MMD -MP -c $< -o $@

# A JPEG's coefficients can overflow stb_image's transform, so every build defines the result.
$(BUILD)/objects/apps/lib/pictures/stb_library.o: FILE_FLAGS += -fwrapv

$(filter %_scalar.o,$(VECTOR_OBJECTS)): FILE_FLAGS := -fno-tree-vectorize -DVECTOR_UNITS=1
$(filter %_avx2.o,$(VECTOR_OBJECTS)): FILE_FLAGS := -mavx2 -DVECTOR_UNITS=8
$(filter %_avx512.o,$(VECTOR_OBJECTS)): FILE_FLAGS := -mavx512f -DVECTOR_UNITS=16
define COMPILE_FOR_PATH
@echo '  CC $< for $*'
@$(CC) $(COMPILE) $(FILE_FLAGS) -DPATH=$* -MMD -MP -c $< -o $@
endef
$(TILE_OBJECTS): $(BUILD)/objects/tile_%.o: sim/engines/cpu/tile.c $(BUILD)/flags
	$(COMPILE_FOR_PATH)
$(VECTOR_PATHS:%=$(BUILD)/objects/items_%.o): $(BUILD)/objects/items_%.o: sim/engines/layers/items.c $(BUILD)/flags
	$(COMPILE_FOR_PATH)

EMBEDDED := $(wildcard kernels/*.* kernels/*/* sce/lua/*.lua sce/modules/*.v sce/mapping/*.tcl apps/lib/circuits/*.lua apps/circuits/examples/*.lua) apps/bench/digests.txt
$(BUILD)/objects/library_files.o: $(EMBEDDED) Makefile $(BUILD)/flags
	@sim/support/embed.sh embedded_text $(EMBEDDED) | $(CC) $(COMPILE) -x c -c - -o $@

# One object with its inner names made local, so that they cannot clash with a program's.
$(BUILD)/libstochsim.a: $(LIBRARY_OBJECTS)
	@$(CC) -r -nostdlib $^ -o $(BUILD)/objects/stochsim.o
	@$(LOCALISE) $(BUILD)/objects/stochsim.o
	@rm -f $@ && $(AR) rcs $@ $(BUILD)/objects/stochsim.o

$(BUILD)/$(SONAME): $(LIBRARY_OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared $(NAME_LIBRARY) $^ $(LIBRARY_LIBS) -o $@

$(BUILD)/stochsim: $(APP_OBJECTS) $(LIBRARY_OBJECTS)
	@echo '  LD $@'
	@$(LINK_APP) $^ $(LIBRARY_LIBS) -o $@

# The Python package, as links, for use in place with PYTHONPATH.
$(BUILD)/python/stochsim/libstochsim.so: $(BUILD)/$(SONAME) apps/python/stochsim
	@rm -rf $(@D) && mkdir -p $(@D) && ln -s '$(CURDIR)'/apps/python/stochsim/*.* $(foreach part,nn torch,'$(CURDIR)'/apps/python/stochsim/$(part)) $(@D)
	@ln -s ../../declarations.py $(@D)/_declarations.py
	@cp $< $@

# The package's declarations of the library. Nothing else needs Python, so the build goes on without them.
HEADERS := $(wildcard sim/include/stochsim/*.h)
$(BUILD)/declarations.py: apps/python/declare.py $(HEADERS)
	@mkdir -p $(@D) && rm -f $@
	@for python in '$(PYTHON)' python3; do \
	    if "$$python" -c 'import cffi' 2>/dev/null; then exec "$$python" $< $@ $(CC) >/dev/null; fi; \
	done; echo 'Left out of this build: the Python package, which needs Python with cffi'

wheel:
	@.ci/packages build optional wheel
	@$(AGAIN) all
	@apps/python/wheel.sh $(PYTHON) $(BUILD)

demo:
	@.ci/packages build optional
	@$(AGAIN) $(BUILD)/stochsim
	$(BUILD)/stochsim sweep segment images/demo/frames --background images/demo/background.png \
	    --circuit background --source sobol --length 16 --clean none,majority:5 --fault-rate 0,0.003 \
	    --sheet $(BUILD)/demo.png
	@echo 'See $(BUILD)/demo.png: a frame and its masks, before and after cleaning, without faults and with them.'

ROOT = $(DESTDIR)$(PREFIX)
INSTALLED := bin/stochsim include/stochsim.h $(HEADERS:sim/%=%) lib/libstochsim.a lib/$(call shared_name,) lib/$(SONAME) \
    lib/$(call shared_name,.$(ABI).$(VERSION)) lib/pkgconfig/stochsim.pc share/man/man1/stochsim.1 \
    share/bash-completion/completions/stochsim
install: all
	for folder in $(sort $(dir $(INSTALLED))) share/doc/stochsim/figures; do install -d '$(ROOT)'/$$folder; done
	install -m 755 $(BUILD)/stochsim '$(ROOT)/bin'
	install -m 644 sim/include/stochsim.h '$(ROOT)/include'
	install -m 644 $(HEADERS) '$(ROOT)/include/stochsim'
	install -m 644 $(BUILD)/libstochsim.a '$(ROOT)/lib'
	install -m 755 $(BUILD)/$(SONAME) '$(ROOT)/lib/$(call shared_name,.$(ABI).$(VERSION))'
	ln -sf $(call shared_name,.$(ABI).$(VERSION)) '$(ROOT)/lib/$(SONAME)'
	ln -sf $(SONAME) '$(ROOT)/lib/$(call shared_name,)'
	printf '%s\n' 'prefix=$(PREFIX)' 'Name: stochsim' 'Description: Stochastic-computing simulator' \
	    'Version: $(VERSION)' 'Cflags: -I$${prefix}/include' 'Libs: -L$${prefix}/lib -lstochsim' \
	    'Libs.private: $(strip $(LIBRARY_LIBS))' > '$(ROOT)/lib/pkgconfig/stochsim.pc'
	$(BUILD)/stochsim --manual-page > '$(ROOT)/share/man/man1/stochsim.1'
	install -m 644 apps/cli/completion.bash '$(ROOT)/share/bash-completion/completions/stochsim'
	install -m 644 LICENSE CITATION.cff docs/*.md '$(ROOT)/share/doc/stochsim'
	install -m 644 docs/figures/* '$(ROOT)/share/doc/stochsim/figures'

uninstall:
	for file in $(INSTALLED); do rm -f '$(ROOT)'/$$file; done
	rm -rf '$(ROOT)/share/doc/stochsim' '$(ROOT)/include/stochsim'

dist:
	@mkdir -p $(BUILD)
	tar --sort=name --owner=0 --group=0 --exclude='__pycache__' --exclude='.ipynb_checkpoints' \
	    --transform='s,^,stochsim-$(VERSION)/,' -czf $(BUILD)/stochsim-$(VERSION).tar.gz \
	    sim sce kernels apps images tests docs Makefile pyproject.toml README.md LICENSE CITATION.cff .ci .clang-format .clang-tidy .gitattributes .gitignore .ruff.toml

clean:
	rm -rf $(BUILD)

-include tests/tests.mk
-include $(LIBRARY_OBJECTS:.o=.d) $(APP_OBJECTS:.o=.d)
