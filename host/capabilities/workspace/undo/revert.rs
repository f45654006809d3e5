//! Takes a record's steps back, the last first. Files are reached as the call reached them: through
//! their root's handle, past its protection, and under their locks.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cap_fs_ext::DirExt;
use tokio_util::sync::CancellationToken;

use super::record::Record;
use super::step::{Content, RootedPath, Step};
use crate::capabilities::workspace::resolve::{Lookup, Resolved};
use crate::capabilities::workspace::write::Attributes;
use crate::capabilities::workspace::{Policy, Roots, Workspace, system};

pub struct Reverter {
    pub policy: Arc<Policy>,
}

/// How much of a step the files show.
#[derive(PartialEq)]
enum Applied {
    /// It never happened, or somebody has taken it back.
    No,
    /// A move has made its copy, but not removed the original.
    CopyOnly,
    Fully,
}

impl Record {
    /// Takes the whole call back, or nothing if a file has changed since.
    pub fn undo(mut self, policy: Arc<Policy>) -> Result<()> {
        ensure!(!self.is_in_use(), "that call is still running");
        let reverter = Reverter { policy };
        if let Err(error) = reverter.check(&self) {
            bail!(
                "nothing was undone: {error:#}. `toolpen undo {} --print FILE` gives a file's old content",
                self.id()
            );
        }
        reverter.revert_to(&mut self, 0)?;
        self.delete()
    }

    /// Whether the call changed a file in these roots.
    pub fn touches(&self, roots: &Roots) -> bool {
        self.steps.iter().flat_map(Step::effects).any(|effect| roots.contains(&effect.file.path))
    }

    /// The files that the call changed.
    pub fn paths(&self) -> HashSet<PathBuf> {
        self.steps.iter().flat_map(Step::effects).map(|effect| effect.file.path.clone()).collect()
    }

    /// What the file held before the call replaced or deleted it.
    pub fn copy_old_content(&self, path: &Path, out: &mut impl io::Write) -> Result<()> {
        let first = self.steps.iter().find(|step| step.file.path == path);
        let Some(step) = first.filter(|step| step.before.is_some()) else {
            bail!("the call {} did not replace or delete {}", self.id(), path.display());
        };
        check_kept(self, step)?;
        self.kept(step)?.copy_to(out)?;
        Ok(())
    }

    /// Each step in words, with paths relative to `folder` where they lie in it.
    pub fn describe(&self, folder: &Path) -> Vec<String> {
        let shown = |file: &RootedPath| {
            file.path.strip_prefix(folder).unwrap_or(&file.path).display().to_string()
        };
        let describe = |step: &Step| {
            let file = shown(&step.file);
            match (&step.moved_from, &step.before, &step.after) {
                (Some(from), None, _) => format!("moved {} to {file}", shown(from)),
                (Some(from), Some(_), _) => format!("moved {} over {file}", shown(from)),
                (None, None, _) => format!("created {file}"),
                (None, Some(_), None) => format!("deleted {file}"),
                (None, Some(_), Some(_)) => format!("changed {file}"),
            }
        };
        self.steps.iter().map(describe).collect()
    }
}

impl Reverter {
    /// Goes through the steps without changing anything.
    fn check(&self, record: &Record) -> Result<()> {
        let mut files = HashMap::new();
        for step in record.steps.iter().rev() {
            let effects = step.effects();
            let mut present = Vec::new();
            for effect in &effects {
                present.push(match files.remove(&effect.file.path) {
                    Some(content) => content,
                    None => self.content_at(effect.file)?,
                });
            }
            how_far_applied(step, &present)?;
            check_kept(record, step)?;
            files.extend(effects.iter().map(|effect| (&effect.file.path, effect.before.cloned())));
        }
        Ok(())
    }

    /// Leaves the record with its first `count` steps.
    pub fn revert_to(&self, record: &mut Record, count: usize) -> Result<()> {
        for index in (count..record.steps.len()).rev() {
            let step = &record.steps[index];
            self.revert(record, step)?;
            self.remove_new_folders(step);
            record.truncate(index)?;
        }
        record.truncate(count)
    }

    fn revert(&self, record: &Record, step: &Step) -> Result<()> {
        let workspace = self.workspace(step.effects().iter().map(|effect| effect.file))?;
        let failed =
            |error| anyhow::anyhow!("cannot put {} back: {error}", step.file.path.display());

        let Some(source) = &step.moved_from else {
            let ([mut place], _locks) = workspace.resolve_locked([exactly(&step.file)])?;
            if how_far_applied(step, &[Content::at(&place)?])? == Applied::Fully {
                restore(record, step, &mut place).map_err(failed)?;
            }
            return Ok(());
        };
        let locked = workspace.resolve_locked([exactly(&step.file), exactly(source)]);
        let ([mut place, mut origin], _locks) = locked?;
        let present = [Content::at(&place)?, Content::at(&origin)?];
        match how_far_applied(step, &present)? {
            Applied::No => return Ok(()),
            Applied::CopyOnly => place.folder.remove_file(&place.name).map_err(failed)?,
            Applied::Fully => place.move_to(&mut origin, false).map_err(failed)?,
        }
        place.metadata = None;
        restore(record, step, &mut place).map_err(failed)
    }

    /// Only those that are empty again.
    fn remove_new_folders(&self, step: &Step) {
        let Ok(workspace) = self.workspace([&step.file]) else { return };
        for folder in step.file.path.ancestors().skip(1).take(step.new_folders) {
            if let Ok(place) = workspace.resolve(&folder.to_string_lossy(), Lookup::EXACT_ENTRY)
                && place.metadata.is_some()
            {
                let _ = place.folder.remove_dir(&place.name);
            }
        }
    }

    fn content_at(&self, file: &RootedPath) -> Result<Option<Content>> {
        let ([place], _locks) = self.workspace([file])?.resolve_locked([exactly(file)])?;
        Ok(Content::at(&place)?)
    }

    /// A workspace with the roots of those files. It is never cancelled.
    fn workspace<'a>(&self, files: impl IntoIterator<Item = &'a RootedPath>) -> Result<Workspace> {
        let roots = Roots::of_folders(files.into_iter().map(|file| &*file.root));
        let roots = roots.context("the call's root is no longer there")?;
        Ok(Workspace::new(self.policy.clone(), Arc::new(roots), CancellationToken::new()))
    }
}

fn exactly(file: &RootedPath) -> (&str, Lookup) {
    (file.path.to_str().expect("it was stored as JSON"), Lookup::EXACT_ENTRY)
}

/// `present` has what is now at the path of each of the step's effects.
fn how_far_applied(step: &Step, present: &[Option<Content>]) -> Result<Applied> {
    let effects = step.effects();
    let is_before = |index: usize| Content::is_same(present[index].as_ref(), effects[index].before);
    let is_after = |index: usize| Content::is_same(present[index].as_ref(), effects[index].after);
    if (0..effects.len()).all(is_before) {
        return Ok(Applied::No);
    }
    match (0..effects.len()).find(|&index| !is_after(index)) {
        None => Ok(Applied::Fully),
        Some(1) if is_before(1) => Ok(Applied::CopyOnly),
        Some(index) => bail!("{} has changed since", effects[index].file.path.display()),
    }
}

/// Records are not flushed to the disk, so a power cut can damage the newest.
fn check_kept(record: &Record, step: &Step) -> Result<()> {
    let Some((content, _)) = &step.before else { return Ok(()) };
    let kept = record.kept(step).and_then(|kept| kept.copy_to(&mut io::sink())).ok();
    ensure!(
        Content::is_same(kept.as_ref(), Some(content)),
        "the kept copy of {} is damaged",
        step.file.path.display()
    );
    Ok(())
}

/// Makes `place` hold what it did before the step.
fn restore(record: &Record, step: &Step, place: &mut Resolved) -> io::Result<()> {
    if step.before.is_none() {
        return match place.metadata {
            Some(_) => place.folder.remove_file_or_symlink(&place.name),
            None => Ok(()),
        };
    }
    let mut kept = record.kept(step)?;
    place.create_folders()?;
    if kept.is_link {
        let mut target = Vec::new();
        kept.bytes.read_to_end(&mut target)?;
        return system::make_link(&place.folder, &place.name, &target);
    }
    // A mode that was set since the call stays.
    let attributes = match place.open_file() {
        Ok((present, _)) => Attributes::of(&present)?,
        Err(_) => kept.attributes,
    };
    let file = place.prepare(kept.bytes)?;
    attributes.apply_to(file.as_file())?;
    file.replace(&place.name)
}
