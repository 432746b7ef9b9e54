# The service, which the client links too, lies in this folder. What faces the network is in server/.
SERVICE_SOURCES := $(filter-out daemon/main.c,$(sort $(wildcard daemon/*.c)))
SERVICE_LIBRARY := $(BUILD)/libservice.a
SERVICE_LIBS := -ljansson -lnettle $(CACHE_LIBS)

$(BUILD)/generated/openrpc.c: compiler/embed.sh daemon/openrpc.json
	@mkdir -p $(@D)
	@compiler/embed.sh embedded_openrpc daemon/openrpc.json >$@

$(BUILD)/generated/service_digest.c: $(SERVICE_SOURCES)
	@mkdir -p $(@D)
	@echo "const char service_digest[] = \"$$(sha256sum $^ | sha256sum | cut -c-16)\";" >$@

$(SERVICE_LIBRARY): $(SERVICE_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/generated/openrpc.o \
    $(BUILD)/generated/service_digest.o

SERVER_LIBRARY := $(BUILD)/libserver.a
SERVER_LIBS := -lmicrohttpd -lseccomp

$(SERVER_LIBRARY): $(call objects,daemon/server) $(BUILD)/generated/page.o

$(BUILD)/nescd: $(BUILD)/daemon/main.o $(SERVER_LIBRARY) $(SERVICE_LIBRARY) $(CACHE_LIBRARY) \
    $(COMPILER_LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) -Wl,-z,relro,-z,now -o $@ $^ $(SERVER_LIBS) $(SERVICE_LIBS) \
	    $(COMPILER_LIBS)

all: $(BUILD)/nescd
