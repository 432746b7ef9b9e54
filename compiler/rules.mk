# The compiler, with the runtime embedded in it, as one library.
RUNTIME_FILES := $(call files,runtime,*.nsp)
COMPILER_FILES := $(call files,compiler,*.[ch]) $(call files,compiler,*.def) $(RUNTIME_FILES)
COMPILER_LIBRARY := $(BUILD)/libcompiler.a
COMPILER_LIBS := -ljansson -lpng -lexpat -lz -lnettle -lunistring -lm

EMBEDDER_MAIN := $(BUILD)/compiler/embed_runtime.o

$(BUILD)/embed-runtime: $(EMBEDDER_MAIN) \
    $(call objects,compiler/syntax compiler/diagnostics compiler/base)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(COMPILER_LIBS)

$(BUILD)/generated/runtime.c: $(BUILD)/embed-runtime $(RUNTIME_FILES)
	@mkdir -p $(@D)
	@$^ >$@

$(BUILD)/generated/digest.c: $(COMPILER_FILES)
	@mkdir -p $(@D)
	@echo "const char compiler_digest[] = \"$$(sha256sum $^ | sha256sum | cut -c-64)\";" >$@

$(COMPILER_LIBRARY): $(filter-out $(EMBEDDER_MAIN),$(call objects,compiler)) \
    $(BUILD)/generated/runtime.o $(BUILD)/generated/digest.o

all: $(COMPILER_LIBRARY)
