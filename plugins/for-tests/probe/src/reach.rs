//! Uses each capability on a target that the test chooses, and shows all that comes back.

use schemars::JsonSchema;
use serde::Deserialize;
use toolpen_sdk::git::{Repository, Scope};
use toolpen_sdk::store::{self, Shelf};
use toolpen_sdk::workspace::{self, Expected};
use toolpen_sdk::{Result, file_kinds, models, search, syntax};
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
    Stage,
    Commit,
    MoveToDocs,
    Walk,
    Grep,
    Git,
    GitFile,
    Sources,
    Symbols,
    Search,
    Related,
    Index,
    Http,
    Socket,
    Settings,
    StoreGet,
    StoreSet,
    StoreKeys,
    StoreDelete,
    ReadRange,
    GrepWith,
    ChatWith,
    Classify,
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
        Stage => shown(&toolpen_sdk::git::stage(&Repository::open(None)?, &[target])?),
        Commit => toolpen_sdk::git::commit(&Repository::open(None)?, &target)?,
        MoveToDocs => shown(&workspace::move_file(&target, "docs/moved", true)?),
        Walk => shown(&workspace::walk(&target, &[], true)?),
        Grep => shown(&workspace::grep(&query(&target, "."))?),
        GrepWith => grep_with(&target)?,
        ReadRange => String::from_utf8_lossy(&workspace::read_range(&target, 2, 3)?).into_owned(),
        ChatWith => chat_with(target)?,
        Classify => shown(&file_kinds::classify(&target)),
        Git => {
            let repository = Repository::open(None)?;
            let diffs = [Scope::Staged, Scope::Unstaged, Scope::Commit("HEAD".into())]
                .map(|scope| repository.diff(&scope));
            let sources = syntax::Project::at(&repository, None).map(|project| project.sources());
            shown(&(diffs, repository.list_folder("HEAD", &target), sources))
        }
        GitFile => shown(&Repository::open(None)?.read_text("HEAD", &target)?),
        Sources => shown(&syntax::Project::open(&target)?.sources()),
        Symbols => {
            let project = syntax::Project::open(".")?;
            let query =
                syntax::ReferenceQuery { kind: None, path: String::new(), offset: 0, limit: 100 };
            let symbols = project.find_symbols(&target, "")?.symbols;
            shown(
                &symbols
                    .iter()
                    .map(|it| (it, project.find_references(&it.place, &query)))
                    .collect::<Vec<_>>(),
            )
        }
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
        StoreKeys => store::keys(Shelf::State)?.join(" "),
        StoreDelete => shown(&store::delete(Shelf::State, &target)?),
    })
}

fn query(path: &str, regex: &str) -> workspace::Query {
    workspace::Query {
        path: path.into(),
        globs: Vec::new(),
        pattern: regex.into(),
        is_regex: true,
        ignore_case: false,
        offset: 0,
        most_chars: 100_000,
    }
}

/// The files that hold `word`, ignored ones too, but for those that end in `.skip`.
fn grep_with(word: &str) -> Result<String> {
    let options = workspace::GrepOptions::new();
    options.set_whole_word(true);
    options.set_include_ignored(true);
    options.set_exclude(&["**/*.skip".into()]);
    let found = workspace::grep_with(&query(".", word), &options)?;
    Ok(found.hits.into_iter().map(|hit| hit.path).collect::<Vec<_>>().join(" "))
}

/// Asks `model` twice, alone and in a batch, and has it kept loaded for 90 seconds.
fn chat_with(model: String) -> Result<String> {
    let options = models::ChatOptions::new();
    options.set_keep_alive(90);
    let messages = vec![models::Message::new(models::Role::User, "hello")];
    let request = models::Request {
        connection: None,
        model,
        messages,
        format: None,
        think: None,
        options: None,
    };
    let alone = models::chat_with(&request, &options)?;
    let batch = models::Batch::new();
    batch.submit_with(0, &request, &options);
    let (_, batched) = batch.next().expect("one was submitted");
    Ok(format!("{} {}", alone.text, batched?.text))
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
