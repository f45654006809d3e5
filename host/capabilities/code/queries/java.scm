(class_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.type
(enum_declaration name: (_) @name) @definition.type
(annotation_type_declaration name: (_) @name) @definition.type
(method_declaration name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.method

(import_declaration [(scoped_identifier) (identifier)] @import)
(package_declaration [(scoped_identifier) (identifier)] @package)
