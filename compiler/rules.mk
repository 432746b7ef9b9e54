# The compiler, with the runtime embedded in it, as one library.
RUNTIME_FILES := $(call files,runtime,*.nsp)
COMPILER_FILES := $(call files,compiler,*.[ch]) $(call files,compiler,*.def) $(RUNTIME_FILES)
COMPILER_LIBRARY := $(BUILD)/libcompiler.a
COMPILER_LIBS := -ljansson -lpng -lexpat -lz -lnettle -lunistring -lm

$(BUILD)/generated/runtime.c: compiler/embed.sh $(RUNTIME_FILES)
	@mkdir -p $(@D)
	@compiler/embed.sh embedded_runtime $(RUNTIME_FILES) >$@

$(BUILD)/generated/digest.c: $(COMPILER_FILES)
	@mkdir -p $(@D)
	@echo "const char compiler_digest[] = \"$$(sha256sum $^ | sha256sum | cut -c-64)\";" >$@

$(COMPILER_LIBRARY): $(call objects,compiler) $(BUILD)/generated/runtime.o \
    $(BUILD)/generated/digest.o

all: $(COMPILER_LIBRARY)
