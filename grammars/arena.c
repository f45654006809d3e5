// The allocator of the parsers. All memory is freed at once between two texts, so that a leak
// cannot add up, and a tree need not be taken apart node by node.

#include "arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = 65536, STEP = 16, SMALL = 512, CLASSES = 64 };

// It precedes each allocation, and keeps that aligned to 8 bytes.
typedef struct Block {
  uint32_t size;
  struct Block *next_free;
} Block;

// The linker puts this after all static data.
extern char __heap_base;

static uintptr_t top = (uintptr_t)&__heap_base;
static Block *free_blocks[CLASSES];

void arena_reset(void) {
  top = (uintptr_t)&__heap_base;
  memset(free_blocks, 0, sizeof free_blocks);
}

// Small sizes go up in steps, and large ones in powers of two.
static uint32_t rounded(uint32_t size) {
  if (size <= SMALL) return (size + STEP - 1) / STEP * STEP;
  return 1u << (32 - __builtin_clz(size - 1));
}

static Block **free_list(uint32_t size) {
  return &free_blocks[size <= SMALL ? size / STEP : SMALL / STEP + __builtin_ctz(size)];
}

void *malloc(size_t wanted) {
  if (wanted > 1u << 30) abort();
  uint32_t size = rounded(wanted + sizeof(Block));
  Block **list = free_list(size);
  Block *block = *list;
  if (block) {
    *list = block->next_free;
    return block + 1;
  }
  block = (Block *)top;
  top += size;
  size_t pages = __builtin_wasm_memory_size(0);
  if (top > pages * PAGE && __builtin_wasm_memory_grow(0, top / PAGE + 16 - pages) == SIZE_MAX) {
    abort();
  }
  block->size = size;
  return block + 1;
}

void free(void *memory) {
  if (!memory) return;
  Block *block = (Block *)memory - 1;
  Block **list = free_list(block->size);
  block->next_free = *list;
  *list = block;
}

void *calloc(size_t count, size_t size) {
  size_t total;
  if (__builtin_mul_overflow(count, size, &total)) abort();
  return memset(malloc(total), 0, total);
}

void *realloc(void *memory, size_t wanted) {
  if (!memory) return malloc(wanted);
  size_t room = ((Block *)memory - 1)->size - sizeof(Block);
  if (wanted <= room) return memory;
  void *larger = memcpy(malloc(wanted), memory, room);
  free(memory);
  return larger;
}
