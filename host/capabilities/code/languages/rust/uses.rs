//! `use`, `mod` and `extern crate`.

use crate::capabilities::code::extract::Extractor;
use crate::capabilities::code::facts::{Access, Expr, ExprId, ImportId, ImportKind, Kind, Role};
use crate::capabilities::code::parser::Node;

/// Deeper lists in one `use` are left unread.
const MAX_NESTING: usize = 32;

pub fn declaration(out: &mut Extractor, statement: Node) {
    let tree = statement.field("argument");
    let (import, _) = out.import(ImportKind::Plain, tree.text(), statement.start());
    out.with_role(Role::Import, |out| Use { statement, import }.read(out, tree, &[]));
    out.skip(tree);
}

pub fn extern_crate(out: &mut Extractor, statement: Node) {
    let name = statement.field("name");
    let (_, library) = out.import(ImportKind::Plain, name.text(), statement.start());
    out.skip(name);
    out.alias(statement, statement.field("alias").or(name), library);
}

/// `mod name;`
pub fn module(out: &mut Extractor, node: Node) {
    let name = node.field("name");
    let above = std::iter::successors(Some(node.previous()), |it| Some(it.previous()));
    let attributes = above.take_while(|it| it.kind() == "attribute_item" || it.is_comment());
    let (_, file) = match attributes.map(Node::first).find(|it| it.first().text() == "path") {
        Some(attribute) => {
            out.import(ImportKind::File, attribute.field("value").first().text(), node.start())
        }
        None => out.import(ImportKind::Module, name.text(), node.start()),
    };
    let symbol = out.define(Kind::Module, node, name);
    out.describe(symbol, node, node.absent());
    out.symbol(symbol).value = file;
}

/// The module that `crate`, `self` or a run of `super` names.
pub fn module_named(out: &mut Extractor, names: &[Node]) -> ExprId {
    if names.first().is_some_and(|name| name.text().ends_with("crate")) {
        return out.import(ImportKind::Implied, "crate", 0).1;
    }
    let steps = names.iter().filter(|name| name.kind() == "super").count();
    let inline: Vec<_> =
        out.enclosing().filter(|it| out.facts().symbols[*it].kind == Kind::Module).collect();
    match inline.get(steps) {
        Some(module) => out.expr(Expr::Symbol(*module)),
        None => {
            out.import(ImportKind::Implied, &vec!["super"; steps - inline.len()].join("::"), 0).1
        }
    }
}

struct Use<'t> {
    statement: Node<'t>,
    import: ImportId,
}

impl<'t> Use<'t> {
    /// `prefix` holds the names before the list in which `tree` stands.
    fn read(&self, out: &mut Extractor, tree: Node<'t>, prefix: &[Node<'t>]) {
        let path = match tree.kind() {
            "use_list" => tree.absent(),
            "use_wildcard" => tree.first(),
            "scoped_use_list" | "use_as_clause" => tree.field("path"),
            _ => tree,
        };
        let own = path.descendants().filter(|it| it.is_named() && it.is_leaf() && !it.is_comment());
        let mut names: Vec<_> = prefix.iter().copied().chain(own).collect();
        match tree.kind() {
            "use_list" | "scoped_use_list" if depth_of(tree) < MAX_NESTING => {
                for item in tree.field("list").or(tree).children() {
                    self.read(out, item, &names);
                }
            }
            "use_list" | "scoped_use_list" => {}
            "use_wildcard" => {
                let source = follow(out, &names);
                out.accessed(source, Access::Qualifier);
                out.wildcard(self.statement, source).is_exported = true;
            }
            _ => {
                let is_module =
                    names.len() > 1 && names.pop_if(|name| name.kind() == "self").is_some();
                let target = follow(out, &names);
                if is_module {
                    out.accessed(target, Access::Qualifier);
                }
                let local = tree.field("alias").or(names.last().copied().unwrap_or(tree.absent()));
                out.bind_import(self.import, self.statement, local, target);
            }
        }
    }
}

fn depth_of(tree: Node) -> usize {
    let around = std::iter::successors(Some(tree), |it| Some(it.parent()));
    around.take_while(|it| it.kind().ends_with("use_list")).count()
}

fn follow(out: &mut Extractor, names: &[Node]) -> ExprId {
    let keywords = names.iter().take_while(|name| name.kind() != "identifier").count();
    let mut path = (keywords > 0).then(|| module_named(out, &names[..keywords]));
    for &name in &names[keywords..] {
        path = Some(match path {
            Some(qualifier) => {
                out.accessed(qualifier, Access::Qualifier);
                out.member(qualifier, name)
            }
            None => out.name(name),
        });
    }
    path.unwrap_or(ExprId::UNKNOWN)
}
