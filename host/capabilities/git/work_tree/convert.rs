//! Turns a file of the work tree into what git would store, short of running a filter.

use std::path::{Path, PathBuf};

use gix::attrs::Search;
use gix::attrs::search::{MetadataCollection, Outcome};
use gix::bstr::{BStr, ByteSlice};
use gix::config::tree::Core;
use gix::filter::plumbing::pipeline::{CrlfRoundTripCheck, Options};
use gix::filter::plumbing::{Pipeline, eol};
use gix::glob::pattern::Case;
use gix::index::State;

use crate::base::paths::with_slashes;
use crate::capabilities::git::objects::Version;
use crate::capabilities::git::{Repository, Result};
use crate::capabilities::workspace::git_dir;

/// The attributes that apply in one folder.
pub struct Converter<'a> {
    repository: &'a Repository,
    pub folder: PathBuf,
    search: Search,
    names: MetadataCollection,
}

impl<'a> Converter<'a> {
    /// Attribute files above the roots are read too. Like ignore rules, they are never shown.
    pub fn new(repository: &'a Repository, index: &State, folder: &Path) -> Result<Self> {
        let Repository { layout, settings, .. } = repository;
        let mut names = MetadataCollection::default();
        let mut search = Search::new_globals(None::<PathBuf>, &mut Vec::new(), &mut names)?;
        let mut add = |rules: Option<Vec<u8>>, folder: &Path| {
            let is_top = folder.as_os_str().is_empty();
            let source = folder.join(".gitattributes");
            search.add_patterns_buffer(
                &rules.unwrap_or_default(),
                source,
                Some("".as_ref()),
                &mut names,
                is_top,
            )
        };
        add(settings.attributes_file(layout).and_then(|file| git_dir::read(&file)), "".as_ref())?;
        for level in folder.ancestors().collect::<Vec<_>>().into_iter().rev() {
            let file = level.join(".gitattributes");
            // A sparse checkout may have it only in the index.
            let staged = || {
                let entry = index.entry_by_path(with_slashes(&file).as_str().into())?;
                Some(repository.content(&Version::of(entry)).ok()?.ok()?.into_owned())
            };
            add(git_dir::read(&layout.work_tree.join(&file)).or_else(staged), level)?;
        }
        add(layout.info_file("attributes").and_then(|file| git_dir::read(&file)), "".as_ref())?;
        Ok(Self { repository, folder: folder.to_owned(), search, names })
    }

    /// The name of the filter that the path needs, such as `lfs`.
    pub fn filter(&self, path: &BStr) -> Option<String> {
        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&self.names, ["filter"]);
        self.look_up(path, &mut outcome);
        outcome
            .iter_selected()
            .find_map(|found| found.assignment.state.as_bstr().map(BStr::to_string))
    }

    /// Applies line-ending, encoding and `ident` conversions.
    pub fn to_git(
        &self,
        path: &BStr,
        content: Vec<u8>,
        in_index: Option<&Version>,
    ) -> Result<Vec<u8>> {
        let settings = &self.repository.settings.all;
        let auto_crlf = settings
            .string("core.autocrlf")
            .and_then(|value| Core::AUTO_CRLF.try_into_autocrlf(value).ok());
        let options = Options {
            // With no drivers, the pipeline has nothing to run.
            drivers: Vec::new(),
            eol_config: eol::Configuration { auto_crlf: auto_crlf.unwrap_or_default(), eol: None },
            crlf_roundtrip_check: CrlfRoundTripCheck::Skip,
            encodings_with_roundtrip_check: Vec::new(),
        };
        let mut pipeline =
            Pipeline::new(Default::default(), self.repository.git.object_hash(), options);
        let converted = pipeline.convert_to_git(
            &content[..],
            &path.to_path_lossy(),
            &mut |path, outcome| self.look_up(path, outcome),
            &mut |buffer| {
                let stored =
                    in_index.and_then(|version| self.repository.content(version).ok()?.ok());
                Ok(stored.map(|bytes| *buffer = bytes.into_owned()))
            },
        )?;
        let converted = converted.as_bytes().map(<[u8]>::to_vec);
        Ok(converted.unwrap_or(content))
    }

    fn look_up(&self, path: &BStr, outcome: &mut Outcome) {
        let case = if self.repository.settings.flag("core.ignoreCase", false) {
            Case::Fold
        } else {
            Case::Sensitive
        };
        outcome.initialize(&self.names);
        self.search.pattern_matching_relative_path(path, case, Some(false), outcome);
    }
}
