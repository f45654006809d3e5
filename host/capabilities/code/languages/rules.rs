//! How the names of a language find their definitions, as far as languages differ in that.

#[derive(Clone, Copy)]
pub struct Rules {
    /// Other files reach a definition by its dotted name, wherever its file lies. A language with
    /// only global names has one namespace, whose name is empty.
    pub has_namespaces: bool,
    /// Code in the namespace `a.b` sees what is defined in `a`, and in the outermost one.
    pub sees_outer_namespaces: bool,
    /// Definitions with the same dotted name are parts of one thing: a class that is reopened, or a
    /// prototype and its function.
    pub reopens: bool,
    /// The files of a folder share their names.
    pub package_is_folder: bool,
    /// A path can lead to any file without an import.
    pub has_module_paths: bool,
    pub is_public_by_default: bool,
    /// An assignment defines a variable for the whole function.
    pub names_outlive_blocks: bool,
    /// A function returns the last value of its block.
    pub blocks_have_values: bool,
    /// A bare name can mean a member of the enclosing type.
    pub has_implicit_this: bool,
    /// Functions of one name and scope are different ones, and the arguments choose among them.
    pub has_overloads: bool,
    /// Any file can add members to a type.
    pub has_extensions: bool,
    /// A type satisfies an interface by having its members.
    pub is_structural: bool,
    /// A compiler checks each name, so one that the project does not define is a library's.
    pub is_closed: bool,
}

impl Rules {
    pub const PLAIN: Self = Self {
        has_namespaces: false,
        sees_outer_namespaces: false,
        reopens: false,
        package_is_folder: false,
        has_module_paths: false,
        is_public_by_default: true,
        names_outlive_blocks: false,
        blocks_have_values: false,
        has_implicit_this: false,
        has_overloads: false,
        has_extensions: false,
        is_structural: false,
        is_closed: false,
    };

    /// Whether a file can use another without an import that names that file.
    pub fn reaches_files_by_name(&self) -> bool {
        self.has_namespaces || self.package_is_folder || self.has_module_paths
    }
}
