//! Who commits, and when, as git works it out.

use anyhow::Context;
use gix::actor::Signature;
use gix::date::{Time, ZonedDateTime};

use crate::capabilities::git::{NotCommitted, Repository, Result};

impl Repository {
    /// `role` is `author` or `committer`.
    pub(super) fn identity(&self, role: &'static str) -> Result<Signature> {
        let is_given = |value: &String| !value.trim().is_empty();
        let variable = |name: &str| std::env::var(name.to_uppercase()).ok().filter(is_given);
        let field = |field: &'static str, last_resort: Option<String>| {
            let setting = |table| self.settings.text(&format!("{table}.{field}")).filter(is_given);
            let value = variable(&format!("GIT_{role}_{field}"));
            let value = value.or_else(|| setting(role)).or_else(|| setting("user")).or(last_resort);
            let value = value.ok_or(NotCommitted::NoIdentity { role, field })?;
            Ok::<_, NotCommitted>(value.replace(['<', '>', '\n'], "").trim().into())
        };
        let time = variable(&format!("GIT_{role}_DATE"))
            .map(|date| gix::date::parse(&date, Some(ZonedDateTime::now())))
            .transpose()
            .context("the date in the environment is invalid")?;
        Ok(Signature {
            name: field("name", None)?,
            email: field("email", variable("EMAIL"))?,
            time: time.unwrap_or_else(Time::now_local_or_utc),
        })
    }
}
