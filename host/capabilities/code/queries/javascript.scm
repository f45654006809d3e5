(function_declaration name: (_) @name) @definition.function
(generator_function_declaration name: (_) @name) @definition.function
(class_declaration name: (_) @name) @definition.class
(class_body (method_definition name: (_) @name) @definition.method)
(lexical_declaration
  (variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)])) @definition.function
(expression_statement
  (assignment_expression
    left: (member_expression property: (_) @name)
    right: [(arrow_function) (function_expression)])) @definition.function
; In `a.x = a.y = function () {}`, both names are the function's.
(expression_statement
  (assignment_expression
    left: (member_expression property: (_) @name)
    right: (assignment_expression right: [(arrow_function) (function_expression)]))) @definition.function
(expression_statement
  (assignment_expression
    right: (assignment_expression
      left: (member_expression property: (_) @name)
      right: [(arrow_function) (function_expression)]))) @definition.function
(program
  (expression_statement
    (assignment_expression
      left: (member_expression object: (identifier) @_object property: (_) @name)
      (#eq? @_object "exports"))) @definition.variable)
(export_statement "default" @name value: [(arrow_function) (function_expression)]) @definition.callback
(program
  (expression_statement
    (call_expression
      function: [(identifier) (member_expression object: (identifier))] @name
      arguments: (arguments [(arrow_function) (function_expression)]))) @definition.callback)
(program [
  (lexical_declaration (variable_declarator name: (identifier) @name))
  (variable_declaration (variable_declarator name: (identifier) @name))
] @definition.variable)
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name)) @definition.variable)

(import_statement source: (string) @import)
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @binding alias: (_)? @alias)))
  source: (string) @import)
(import_statement (import_clause (identifier) @binding) source: (string) @import)
(import_statement (import_clause (namespace_import "*" @binding (identifier) @alias)) source: (string) @import)
(export_statement source: (string) @import)
(export_statement
  (export_clause (export_specifier name: (_) @binding alias: (_)? @alias))
  source: (string) @import)
(call_expression function: (import) arguments: (arguments . (string) @import))
(call_expression
  function: (identifier) @_callee
  arguments: (arguments . (string) @import)
  (#eq? @_callee "require"))
