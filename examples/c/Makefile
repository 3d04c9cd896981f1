# PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make && ./transpose
CFLAGS += -std=c99 $(shell pkg-config --cflags transom)
# The run path finds the library under a prefix that the loader does not search.
LDLIBS += $(shell pkg-config --libs transom) -Wl,-rpath,$(shell pkg-config --variable=libdir transom)

transpose: transpose.c
