# nescd-client.
CLI_LIBRARY := $(BUILD)/libcli.a
CLIENT := $(BUILD)/nescd-client
TEMPLATE_FILES := $(sort $(shell find clients/cli/template -type f))

$(BUILD)/generated/template.c: compiler/embed.sh $(TEMPLATE_FILES)
	@mkdir -p $(@D)
	@compiler/embed.sh embedded_template $(TEMPLATE_FILES) >$@

$(CLI_LIBRARY): $(filter-out %/main.o,$(call objects,clients/cli)) $(BUILD)/generated/template.o

# Loading these libraries as shared objects would double the time that the client takes to start.
# From archives, a command pays only for the pages that it touches. USE_ARCHIVES=no links them shared.
USE_ARCHIVES ?= yes
ALWAYS_SHARED := -lm -ldl -lpthread -pthread
CLIENT_ARCHIVES := $(filter-out $(ALWAYS_SHARED),$(REPLAY_LIBS) $(SERVICE_LIBS) $(COMPILER_LIBS))
CLIENT_LINKAGE := $(if $(filter yes,$(USE_ARCHIVES)),-Bstatic,-Bdynamic)

$(CLIENT): $(BUILD)/clients/cli/main.o $(CLI_LIBRARY) $(REPLAY_LIBRARY) $(SERVICE_LIBRARY) \
    $(CACHE_LIBRARY) $(COMPILER_LIBRARY)
	@echo "  LD  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< -Wl,--start-group $(filter %.a,$^) \
	    -Wl,$(CLIENT_LINKAGE) $(CLIENT_ARCHIVES) -Wl,-Bdynamic,--end-group $(ALWAYS_SHARED)

all: $(CLIENT)
