(function_definition name: (_) @name) @definition.function
(class_definition name: (_) @name) @definition.class
(module (expression_statement (assignment left: (identifier) @name)) @definition.variable)

(import_statement name: (dotted_name) @import)
(import_statement name: (aliased_import name: (_) @import))
(import_from_statement module_name: (_) @import name: (dotted_name) @binding)
(import_from_statement module_name: (_) @import name: (aliased_import name: (_) @binding alias: (_) @alias))
(import_from_statement module_name: (_) @import (wildcard_import))
