//! From a revision, as git takes it, to a commit.

use gix::ObjectId;

use crate::base::text;
use crate::capabilities::git::{Error, Repository, Result};

const MAX_REVISION_BYTES: usize = 1000;

impl Repository {
    pub(in crate::capabilities::git) fn commit_named(&self, revision: &str) -> Result<ObjectId> {
        let revision = revision.trim();
        let unknown = || Error::UnknownRevision(text::excerpt(revision).into());
        // A `:` would search messages or look into trees, which may lie outside the roots.
        if revision.len() > MAX_REVISION_BYTES || revision.contains(':') || revision.contains("^{/")
        {
            return Err(unknown());
        }
        let (start, steps) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
        let start = self.for_gix(start)?.ok_or_else(unknown)?;
        let id = self.git.rev_parse_single(&*format!("{start}{steps}^{{commit}}"));
        Ok(id.map_err(|_| unknown())?.detach())
    }

    /// Whether no setting could send a push elsewhere.
    fn pushes_to_upstream(&self) -> bool {
        let keys = ["pushRemote", "pushDefault", "push"];
        let mut sections = self.settings.all.sections();
        self.settings.text("push.default").is_none_or(|mode| mode == "simple" || mode == "upstream")
            && !sections.any(|section| keys.iter().any(|key| section.contains_value_name(key)))
    }

    /// The start of a revision, in a form that gix can read. It is not shown the settings that name
    /// an upstream, and does not know reftables. None if it names nothing.
    fn for_gix(&self, start: &str) -> Result<Option<String>> {
        let (name, selector) = match start.strip_suffix('}').and_then(|rest| rest.split_once("@{"))
        {
            Some((name, selector)) => (name, Some(selector.to_lowercase())),
            None => (start, None),
        };
        let is_upstream = match selector.as_deref() {
            Some("push") => self.pushes_to_upstream(),
            other => matches!(other, Some("u" | "upstream")),
        };
        // As for git, a whole hash is never taken for the name of a ref.
        let is_hash = ObjectId::from_hex(start.as_bytes()).is_ok();
        if is_hash || (!is_upstream && !self.has_reftable()) {
            return Ok(Some(start.into()));
        }

        let mut refs = self.refs();
        let name = if name == "@" { "HEAD" } else { name };
        let id = match selector {
            None => match refs.full_name(name)? {
                Some(full_name) => refs.resolve(full_name.as_ref())?.id,
                // A hash, or one of the refs that stay files, such as MERGE_HEAD.
                None => return Ok(Some(start.into())),
            },
            Some(_) if is_upstream => {
                let branch =
                    if matches!(name, "" | "HEAD") { self.branch() } else { Some(name.into()) };
                let Some(upstream) = branch.and_then(|branch| self.upstream_of(&branch)) else {
                    return Ok(None);
                };
                refs.resolve(upstream.as_ref())?.id
            }
            Some(number) => {
                let number: usize = number.parse().map_err(|_| Error::ReftableSelector)?;
                let full_name = if name.is_empty() {
                    Some(self.resolve_head()?.name)
                } else {
                    refs.full_name(name)?
                };
                let Some(full_name) = full_name else { return Ok(None) };
                refs.reflog(full_name.as_ref())?.get(number).copied()
            }
        };
        Ok(id.map(|id| id.to_string()))
    }
}
