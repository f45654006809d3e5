//! Uses each capability on a target that the test chooses, and shows all that comes back.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::git::{Repository, Scope};
use toolpen_sdk::store::{self, Shelf};
use toolpen_sdk::workspace::{self, Expected};
use toolpen_sdk::{Result, search, syntax};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, OutgoingRequest, Scheme};

/// Use a capability.
#[derive(Deserialize, JsonSchema)]
pub struct Reach {
    with: Capability,
    target: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Capability {
    Read,
    Write,
    WriteThenFail,
    WriteThenPanic,
    Delete,
    Commit,
    MoveToDocs,
    Walk,
    Grep,
    Git,
    GitFile,
    Sources,
    Search,
    Related,
    Index,
    Http,
    Socket,
    Settings,
    StoreGet,
    StoreSet,
}

pub fn reach(Reach { with, target }: Reach) -> Result<String> {
    use Capability::*;
    let shown = |value: &dyn std::fmt::Debug| format!("{value:?}");
    Ok(match with {
        Read => workspace::read_text(&target)?.text,
        Write => workspace::write_text(&target, "written", &Expected::Anything)?.sha256,
        WriteThenFail | WriteThenPanic => {
            workspace::write_text("new/file", "written", &Expected::Anything)?;
            workspace::write_text(&target, "written", &Expected::Anything)?;
            assert!(matches!(with, WriteThenFail), "the probe gave up");
            toolpen_sdk::bail!("the probe failed after writing");
        }
        Delete => workspace::delete(&target)?.path,
        Commit => toolpen_sdk::git::commit(&Repository::open(None)?, &target)?,
        MoveToDocs => shown(&workspace::move_file(&target, "docs/moved", true)?),
        Walk => shown(&workspace::walk(&target, &[], true)?),
        Grep => shown(&workspace::grep(&workspace::Query {
            path: target,
            globs: Vec::new(),
            pattern: ".".into(),
            is_regex: true,
            ignore_case: false,
            offset: 0,
            most_chars: 100_000,
        })?),
        Git => {
            let repository = Repository::open(None)?;
            let diffs = [Scope::Staged, Scope::Unstaged, Scope::Commit("HEAD".into())]
                .map(|scope| repository.diff(&scope));
            let sources = syntax::Project::at(&repository, None).map(|project| project.sources());
            shown(&(diffs, repository.list_folder("HEAD", &target), sources))
        }
        GitFile => shown(&Repository::open(None)?.read_text("HEAD", &target)?),
        Sources => shown(&syntax::Project::open(&target)?.sources()),
        Search => shown(&search::query(&target, "value", 20)?),
        Related => {
            let passage = search::Passage { path: target, start_line: None, end_line: None };
            shown(&search::related(".", &search::Seed::Passage(passage), 20)?)
        }
        Index => shown(&search::index(&target)?),
        Http => fetch(&target)?,
        Socket => shown(&std::net::TcpStream::connect(&target).map_err(|error| error.to_string())?),
        Settings => toolpen_sdk::settings::<serde_json::Value>(&target)?.to_string(),
        StoreGet => shown(&store::get(Shelf::State, &target)?),
        StoreSet => shown(&store::set(Shelf::State, &target, b"kept")?),
    })
}

/// Follows redirects, as a plugin's HTTP library would.
fn fetch(url: &str) -> Result<String, String> {
    let rest = url.trim_start_matches("http://");
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let request = OutgoingRequest::new(Fields::new());
    let aimed = request.set_scheme(Some(&Scheme::Http)).and(request.set_authority(Some(authority)));
    aimed.and(request.set_path_with_query(Some(path))).map_err(|()| "not a URL")?;
    let pending = outgoing_handler::handle(request, None).map_err(|error| error.to_string())?;
    pending.subscribe().block();
    let response = pending
        .get()
        .and_then(Result::ok)
        .expect("it is ready")
        .map_err(|error| error.to_string())?;
    if let Some(location) = response.headers().get("location").pop() {
        return fetch(&String::from_utf8_lossy(&location));
    }
    let body = response.consume().expect("it is read once");
    let bytes = body.stream().expect("it is read once").blocking_read(1000).unwrap_or_default();
    Ok(format!("{} {}", response.status(), String::from_utf8_lossy(&bytes)))
}
