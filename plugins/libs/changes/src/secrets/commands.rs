//! Passwords that no name marks: a command, a statement or a call takes them in a known place.

use super::assignments::{KIND, QUOTES, quoted, unquoted};
use super::names::Name;
use super::values::{self, Tie};
use super::{Found, Word, start_of};

/// A flag, and the programs to which it gives a password.
const PASSWORD_FLAGS: [(&str, &[&str]); 4] = [
    ("-p", &["sshpass", " login", "mongo", "twine"]),
    ("-P", &["sqlcmd", "mosquitto_", "ipmitool", "zip "]),
    ("-a", &["redis-cli", "valkey-cli"]),
    ("-w", &["ldap"]),
];

/// Calls that take a user's name and then a password, in lower case.
const LOGIN_CALLS: [&str; 7] = [
    "auth",
    "basicauth",
    "credential",
    "credentials",
    "login",
    "getconnection",
    "passwordauthentication",
];

/// Calls that take an address, a user's name and a password, and perhaps more.
const CONNECT_CALLS: [&str; 2] = ["connect", "pdo"];

pub fn find(word: &Word) -> Option<Found> {
    let (password, tie) = if word.text.starts_with('-') {
        (after_flag(word)?, Tie::Setting)
    } else if word.after.starts_with(['(', '=']) || word.after.starts_with(" = (") {
        (in_login_call(word)?, Tie::Literal)
    } else {
        (after_keyword(word)?, Tie::Setting)
    };
    let certainty = values::judge(Name::Password, password, tie, word.origin)?;
    Some(word.found(password, KIND, certainty))
}

fn argument(text: &str) -> Option<&str> {
    let text = text.trim_start();
    quoted(text).or_else(|| unquoted(text, &QUOTES)).filter(|value| !value.starts_with('-'))
}

fn after_flag<'a>(word: &Word<'a>) -> Option<&'a str> {
    let runs_any = |programs: &[&str]| programs.iter().any(|program| word.before.contains(program));
    // MySQL takes the password with no space before it. After a space comes the database.
    if word.text.starts_with("-p") && runs_any(&["mysql", "mariadb"]) && !runs_any(&["docker run"])
    {
        let start = word.line.len() - word.after.len() - word.text.len();
        let attached = &word.line[start + "-p".len()..];
        return if attached.starts_with(' ') { None } else { argument(attached) };
    }
    if matches!(word.text, "-u" | "--user") && runs_any(&["curl"]) {
        return Some(argument(word.after)?.split_once(':')?.1);
    }
    let (_, programs) = PASSWORD_FLAGS.iter().find(|(flag, _)| *flag == word.text)?;
    if runs_any(programs) && !runs_any(&["docker run", "mkdir"]) {
        argument(word.after)
    } else {
        None
    }
}

fn after_keyword<'a>(word: &Word<'a>) -> Option<&'a str> {
    match word.text {
        "BY" if word.before.contains("IDENTIFIED") => argument(word.after),
        "by" if word.before.ends_with("identified ") && word.after.starts_with(" '") => {
            argument(word.after)
        }
        "ConvertTo-SecureString" => quoted(word.after.trim_start().trim_start_matches("-String ")),
        "echo" if start_of(word.after).contains("chpasswd") => {
            Some(argument(word.after)?.split_once(':')?.1)
        }
        _ => None,
    }
}

/// The password in `login("ann", "…")` or `auth=("ann", "…")`.
fn in_login_call<'a>(word: &Word<'a>) -> Option<&'a str> {
    let arguments =
        start_of(["(", "=(", " = ("].iter().find_map(|start| word.after.strip_prefix(start))?);
    let name = word.text.to_lowercase();
    let is_one_of = |calls: &[&str]| calls.iter().any(|call| name.ends_with(call));
    let mut after_first = arguments.split(')').next()?.split(',').skip(1);
    let password = if is_one_of(&LOGIN_CALLS) {
        after_first.last()
    } else if is_one_of(&CONNECT_CALLS) {
        after_first.nth(1)
    } else {
        None
    };
    quoted(password?.trim_start())
}
