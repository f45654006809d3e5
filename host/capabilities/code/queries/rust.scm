(function_item name: (_) @name) @definition.function
(function_signature_item name: (_) @name) @definition.function
(struct_item name: (_) @name) @definition.type
(enum_item name: (_) @name) @definition.type
(union_item name: (_) @name) @definition.type
(type_item name: (_) @name) @definition.type
(trait_item name: (_) @name) @definition.type
(impl_item type: [(type_identifier) @name (generic_type type: (_) @name)]) @definition.impl
(mod_item name: (_) @name body: (_)) @definition.module
(const_item name: (_) @name) @definition.variable
(static_item name: (_) @name) @definition.variable
(macro_definition name: (_) @name) @definition.macro

(use_declaration argument: (_) @import)
(extern_crate_declaration name: (_) @import)
(mod_item name: (_) @import.module !body)
(attribute (identifier) @_key value: (string_literal) @import.file (#eq? @_key "path"))
; Macros such as cfg_if! wrap modules.
(token_tree "mod" . (identifier) @import.module . ";")
