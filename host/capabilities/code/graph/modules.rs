//! The members of files, packages and namespaces.

use std::cmp::Reverse;

use super::scopes::Wanted;
use super::{Definition, Graph, Value};
use crate::base::file_kind::Family;
use crate::base::paths::{folder_of, name_of, shared_folders};
use crate::capabilities::code::facts::{ImportId, Kind, Role, ScopeId, WHOLE_MODULE, Wildcard};
use crate::capabilities::code::project::File;
use crate::capabilities::code::resolvers::Module;

impl<'p> Graph<'p> {
    pub(super) fn imported(&self, file: File<'p>, import: ImportId) -> Value<'p> {
        let specifier = file.facts.strings.get(file.imports[import].specifier);
        if specifier.is_empty() {
            return Value::File(file);
        }
        match self.project.module_of(file, import) {
            Some(module) => self.module(module),
            // It lies in the project, but was not found.
            None if specifier.starts_with(['.', '~', '#']) || specifier.starts_with("@/") => {
                Value::Unknown
            }
            None if matches!(specifier.split("::").next(), Some("crate" | "super")) => {
                Value::Unknown
            }
            None => Value::foreign("module"),
        }
    }

    pub(super) fn module(&self, module: Module) -> Value<'p> {
        match module {
            Module::File(id) if self.project.file(id).skip().is_some() => Value::Unknown,
            Module::File(id) => Value::File(self.project.file(id)),
            Module::Folder(folder) => Value::Folder(folder),
        }
    }

    /// What a file is as a whole, if it says so.
    pub(super) fn whole_module(&self, file: File<'p>) -> Value<'p> {
        let whole = Value::found(Definition::in_scope(file, ScopeId::EXPORTS, WHOLE_MODULE));
        self.value_of_found(&self.follow(whole))
    }

    /// After `module.exports = View`, a name for the module is one for `View`.
    pub(super) fn as_whole(&self, module: Value<'p>) -> Value<'p> {
        let Value::File(file) = module else { return module };
        match self.follow(Value::found(Definition::in_scope(file, ScopeId::EXPORTS, WHOLE_MODULE)))
        {
            Value::Symbol(whole, _)
                if whole.kind == Kind::Class || whole.kind == Kind::Function =>
            {
                Value::symbol(whole)
            }
            _ => module,
        }
    }

    /// After `exports = module.exports = create`, what is added to `exports` is a member of `create`.
    pub(super) fn exported_beside(
        &self,
        function: Definition<'p>,
        wanted: Wanted<'p>,
    ) -> Value<'p> {
        if self.whole_module(function.file).as_symbol() != Some(function) {
            return Value::Nothing;
        }
        self.exported(function.file, wanted, false)
    }

    /// What a file offers under a name.
    pub(super) fn exported(
        &self,
        file: File<'p>,
        wanted: Wanted<'p>,
        takes_private: bool,
    ) -> Value<'p> {
        let own = |scope| {
            let is_offered = |it: &Definition| {
                it.is_member()
                    && it.can_be_named()
                    && !it.owner.is_known()
                    && (it.is_public || takes_private)
            };
            self.allowed(
                Value::found(Definition::in_scope(file, scope, wanted.word).filter(is_offered)),
                wanted,
            )
        };
        own(ScopeId::EXPORTS)
            .or_else(|| own(ScopeId::FILE))
            .or_else(|| self.passed_on(file, ScopeId::FILE, wanted))
    }

    /// What a module offers through its wildcards. Modules can pass on each other's names in a
    /// circle, so one search tries each only once.
    pub(super) fn passed_on(
        &self,
        file: File<'p>,
        scope: ScopeId,
        wanted: Wanted<'p>,
    ) -> Value<'p> {
        let mut wildcards =
            file.facts.wildcards.iter().filter(|it| it.is_exported && it.scope == scope).peekable();
        let is_outermost = !self.searches.borrow().contains_key(wanted.word);
        if wildcards.peek().is_none()
            || !self.searches.borrow_mut().entry(wanted.word).or_default().insert((file.id, scope))
        {
            return Value::Nothing;
        }
        let found = self.through_wildcards(file, wildcards, wanted);
        if is_outermost {
            self.searches.borrow_mut().remove(wanted.word);
        }
        found
    }

    pub(super) fn file_member(&self, file: File<'p>, wanted: Wanted<'p>) -> Value<'p> {
        let submodule = || match name_of(file.path).starts_with("__init__.") {
            true => self.submodule(folder_of(file.path), wanted),
            false => Value::Nothing,
        };
        let of_whole = || {
            let whole = Value::found(Definition::in_scope(file, ScopeId::EXPORTS, WHOLE_MODULE));
            match wanted.word {
                "default" => whole.or_else(|| Value::File(file)),
                _ => self.member(&self.whole_module(file), wanted),
            }
        };
        self.exported(file, wanted, false).or_else(submodule).or_else(of_whole)
    }

    pub(super) fn folder_member(&self, folder: &str, wanted: Wanted<'p>) -> Value<'p> {
        if wanted.file.rules().package_is_folder {
            self.in_package(folder, wanted, |package| {
                !package.is_some_and(|it| it.ends_with("_test"))
            })
        } else {
            self.submodule(folder, wanted)
        }
    }

    fn submodule(&self, folder: &str, wanted: Wanted<'p>) -> Value<'p> {
        let module = wanted.file.resolver().submodule(self.project.layout(), folder, wanted.word);
        module.map_or(Value::Nothing, |module| self.module(module))
    }

    /// The files directly in a folder that hold all those names.
    pub(super) fn files_in(&self, folder: &str, names: &[&str]) -> Vec<File<'p>> {
        let Some((first, others)) = names.split_first() else { return Vec::new() };
        let range = self.project.layout().files.ids_below(folder);
        let holding = self.project.holding(first, Some(Family::Go));
        let below = holding[holding.partition_point(|&id| id < range.start)..].iter();
        let ids = below.copied().take_while(|id| range.contains(id)).filter(|&id| {
            folder_of(self.project.path_of(id)) == folder
                && others.iter().all(|name| self.project.holds(id, name))
        });
        self.project.files(&ids.collect::<Vec<_>>())
    }

    /// What the files of a folder define at their top, if they belong to the wanted package.
    pub(super) fn in_package(
        &self,
        folder: &str,
        wanted: Wanted<'p>,
        is_package: impl Fn(Option<&str>) -> bool,
    ) -> Value<'p> {
        let mut files = self.files_in(folder, &[wanted.word]);
        files.retain(|file| is_package(file.package.map(|name| file.strings.get(name))));
        let found = files
            .into_iter()
            .flat_map(|file| Definition::in_scope(file, ScopeId::FILE, wanted.word));
        self.allowed(
            Value::found(found.filter(|it| it.kind != Kind::Import && !it.owner.is_known())),
            wanted,
        )
    }

    /// An imported package whose name is not that of its folder.
    pub(super) fn package_named(&self, file: File<'p>, name: &str) -> Value<'p> {
        let has_name = |other: &File| other.package.is_some_and(|it| other.strings.get(it) == name);
        let is_it = |package: &Value| matches!(package, Value::Folder(folder) if self.files_in(folder, &[name]).iter().any(has_name));
        if super::library::is_predeclared(name) {
            return Value::Nothing;
        }
        file.imports
            .ids_from(0)
            .map(|import| self.imported(file, import))
            .find(is_it)
            .unwrap_or(Value::Nothing)
    }

    /// What all files define under a name in one namespace.
    pub(super) fn declared_in(&self, namespace: &str, wanted: Wanted<'p>) -> Vec<Definition<'p>> {
        let is_offered = |it: &Definition| {
            it.namespace_name() == Some(namespace)
                && it.is_member()
                && it.can_be_named()
                && (it.is_public || it.file == wanted.file)
                && (!it.owner.is_known() || wanted.role == Role::Import)
        };
        let mut found: Vec<_> =
            self.namesakes(wanted.file, wanted.word).iter().copied().filter(is_offered).collect();
        if wanted.file.family() == Some(Family::C) {
            keep_nearest_program(&mut found, wanted.file);
        }
        found
    }

    pub(super) fn through_wildcards<'w>(
        &self,
        file: File<'p>,
        wildcards: impl Iterator<Item = &'w Wildcard>,
        wanted: Wanted<'p>,
    ) -> Value<'p> {
        let through = |wildcard: &Wildcard| {
            self.step(|| match self.evaluate(file, wildcard.source) {
                Value::File(source) if wanted.word != "default" => {
                    self.exported(source, wanted, wildcard.takes_private)
                }
                Value::Folder(folder) => self.folder_member(&folder, wanted),
                Value::Namespace(name, _) => {
                    self.allowed(Value::found(self.declared_in(&name, wanted)), wanted)
                }
                Value::Unbound(name) if file.rules().has_namespaces => {
                    self.allowed(Value::found(self.declared_in(name, wanted)), wanted)
                }
                source => {
                    // Of a class and its companion object, the object is meant.
                    let is_object = |it: &&Value| {
                        it.type_definition().is_some_and(|it| it.kind == Kind::Object)
                    };
                    self.defined_member(
                        source.alternatives().iter().find(is_object).unwrap_or(&source),
                        wanted,
                    )
                }
            })
        };
        Value::candidates(wildcards.filter_map(through))
    }

    /// C#'s `global using` holds for every file.
    pub(super) fn through_global_usings(&self, wanted: Wanted<'p>) -> Value<'p> {
        if wanted.file.family() != Some(Family::DotNet) {
            return Value::Nothing;
        }
        let files = self.project.files(&self.project.holding("global using", Some(Family::DotNet)));
        let through = |file: File<'p>| {
            let aliases = Definition::in_scope(file, ScopeId::EXPORTS, wanted.word);
            let wildcards = file.facts.wildcards.iter().filter(|it| it.is_exported);
            Value::found(aliases).or_else(|| self.through_wildcards(file, wildcards, wanted))
        };
        Value::candidates(files.into_iter().map(through))
    }

    /// Rust's `#[macro_use]` offers a macro to other files without an import. The nearest is taken.
    pub(super) fn macro_named(&self, wanted: Wanted<'p>) -> Value<'p> {
        let shared = |it: &Definition| shared_folders(it.file.path, wanted.file.path);
        let namesakes = self.namesakes(wanted.file, wanted.word);
        let macros =
            namesakes.iter().copied().filter(|it| it.kind == Kind::Macro && !it.is_local());
        let Some(nearest) = macros.clone().min_by_key(|it| Reverse(shared(it))) else {
            return Value::Nothing;
        };
        Value::found(macros.filter(|it| it.file == nearest.file))
    }
}

/// One tree may hold several programs or libraries in C that define the same function. A file means
/// the nearest definition, and so does a prototype.
fn keep_nearest_program(found: &mut Vec<Definition>, file: File) {
    let bodies: Vec<_> = found
        .iter()
        .filter(|it| it.kind.is_callable() && !it.is_optional)
        .map(|it| it.file.path)
        .collect();
    let nearest_to = |path: &str| {
        let most = bodies.iter().map(|body| shared_folders(body, path)).max();
        bodies.iter().filter(|body| Some(shared_folders(body, path)) == most).collect::<Vec<_>>()
    };
    let own = nearest_to(file.path);
    if own.len() < bodies.len() {
        found.retain(|it| {
            !it.kind.is_callable() || nearest_to(it.file.path).iter().any(|body| own.contains(body))
        });
    }
}
