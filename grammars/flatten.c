// Parses a text with one grammar, and writes the tree as a flat array for the host to read.
// The build names the grammar's entry point in GRAMMAR.

#include <stdint.h>
#include <stdlib.h>
#include <tree_sitter/api.h>

#include "arena.h"

#define EXPORT(name) __attribute__((export_name(#name))) name

const TSLanguage *GRAMMAR(void);

// host/capabilities/code/parser/tree.rs reads this layout.
typedef struct {
  uint16_t kind;
  uint8_t field;
  uint8_t flags;
  uint32_t start_byte;
  uint32_t end_byte;
  // Nodes are in preorder. This is the index of the first node that is no descendant.
  uint32_t next;
} Node;

enum { NAMED = 1, EXTRA = 2, MISSING = 4, HAS_ERROR = 8 };

typedef struct {
  uint32_t count;
  Node nodes[];
} Tree;

uint32_t EXPORT(kind_count)(void) { return ts_language_symbol_count(GRAMMAR()); }

const char *EXPORT(kind_name)(uint32_t kind) { return ts_language_symbol_name(GRAMMAR(), kind); }

// Fields are counted from 1, and 0 stands for none.
uint32_t EXPORT(field_count)(void) { return ts_language_field_count(GRAMMAR()) + 1; }

const char *EXPORT(field_name)(uint32_t field) {
  return field ? ts_language_field_name_for_id(GRAMMAR(), field) : "";
}

// Forgets the last text and its tree, and makes room for the next text.
char *EXPORT(start)(uint32_t length) {
  arena_reset();
  return malloc(length);
}

static Node describe(const TSTreeCursor *cursor) {
  TSNode node = ts_tree_cursor_current_node(cursor);
  uint8_t flags = 0;
  if (ts_node_is_named(node)) flags |= NAMED;
  if (ts_node_is_extra(node)) flags |= EXTRA;
  if (ts_node_is_missing(node)) flags |= MISSING;
  if (ts_node_has_error(node)) flags |= HAS_ERROR;
  return (Node){
      .kind = ts_node_symbol(node),
      .field = ts_tree_cursor_current_field_id(cursor),
      .flags = flags,
      .start_byte = ts_node_start_byte(node),
      .end_byte = ts_node_end_byte(node),
  };
}

Tree *EXPORT(parse)(const char *text, uint32_t length) {
  TSParser *parser = ts_parser_new();
  if (!ts_parser_set_language(parser, GRAMMAR())) abort();
  TSNode root = ts_tree_root_node(ts_parser_parse_string(parser, NULL, text, length));
  Tree *tree = malloc(sizeof(Tree) + ts_node_descendant_count(root) * sizeof(Node));
  tree->count = 0;

  // While a node's descendants are being written, its `next` holds the index of its parent.
  uint32_t open = 0;
  TSTreeCursor cursor = ts_tree_cursor_new(root);
  for (;;) {
    tree->nodes[tree->count] = describe(&cursor);
    tree->nodes[tree->count].next = open;
    open = tree->count++;
    if (ts_tree_cursor_goto_first_child(&cursor)) continue;
    for (;;) {
      uint32_t parent = tree->nodes[open].next;
      tree->nodes[open].next = tree->count;
      open = parent;
      if (ts_tree_cursor_goto_next_sibling(&cursor)) break;
      if (!ts_tree_cursor_goto_parent(&cursor)) return tree;
    }
  }
}
