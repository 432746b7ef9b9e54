CACHE_LIBRARY := $(BUILD)/libcache.a
CACHE_LIBS := -lsqlite3 -llz4 -pthread

$(CACHE_LIBRARY): $(call objects,cache)

all: $(CACHE_LIBRARY)
