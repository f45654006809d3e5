//! The repository's remotes, without their credentials.

use gix::bstr::BStr;

use super::Repository;

pub struct Remote {
    pub name: String,
    /// Without credentials.
    pub url: String,
}

impl Repository {
    pub fn remotes(&self) -> Vec<Remote> {
        let mut remotes = Vec::new();
        for section in self.settings.all.sections_by_name("remote").into_iter().flatten() {
            let name = section.header().subsection_name().unwrap_or_default().to_string();
            let urls = ["url", "pushurl"].into_iter().flat_map(|key| section.values(key));
            remotes.extend(
                urls.map(|url| Remote {
                    name: name.clone(),
                    url: without_credentials(url.as_ref()),
                }),
            );
        }
        remotes
    }
}

/// A token may stand in for the user or sit in the query, so both go. The `git@` of SSH stays.
fn without_credentials(url: &BStr) -> String {
    let url = url.to_string();
    let Some((scheme, rest)) = url.split_once("://") else {
        return url;
    };
    let (user, place) = rest.rsplit_once('@').unwrap_or(("", rest));
    let user = if scheme == "ssh" && !user.is_empty() && !user.contains(':') {
        format!("{user}@")
    } else {
        String::new()
    };
    format!("{scheme}://{user}{}", place.split(['?', '#']).next().unwrap_or_default())
}
