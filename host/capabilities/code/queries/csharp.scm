(class_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(struct_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.type
(enum_declaration name: (_) @name) @definition.type
(delegate_declaration name: (_) @name) @definition.type
(method_declaration name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.method
(property_declaration name: (_) @name) @definition.property

(using_directive [(qualified_name) (identifier)] @import .)
(namespace_declaration name: (_) @package)
(file_scoped_namespace_declaration name: (_) @package)
