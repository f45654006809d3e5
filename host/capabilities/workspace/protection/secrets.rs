//! Secrets files: those that exist to hold credentials. No tool reads or changes one, unless the
//! user's config allows it.

use std::path::Path;

use crate::base::glob::{self, Case, GlobSet, name_matches};
use crate::base::{file_kind, text};
use crate::capabilities::workspace::spelling::fold;

const NAMES: [&str; 24] = [
    ".env",
    ".env.*",
    ".env-*",
    ".env_*",
    ".dev.vars",
    ".netrc",
    "_netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".my.cnf",
    ".git-credentials",
    ".htpasswd",
    ".dockercfg",
    ".s3cfg",
    ".boto",
    ".vault-token",
    ".authinfo",
    "id_rsa*",
    "id_dsa*",
    "id_ecdsa*",
    "id_ed25519*",
    "client_secret*.json",
    "credentials.json",
];

const EXTENSIONS: [&str; 11] =
    ["env", "key", "pem", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx", "tfstate"];

/// A hidden folder, and the secrets files directly in it.
const IN_FOLDERS: [(&str, &str); 8] = [
    (".aws", "credentials"),
    (".cargo", "credentials*"),
    (".docker", "config.json"),
    (".gem", "credentials"),
    (".gnupg", "*"),
    (".kube", "config"),
    (".ssh", "id_*"),
    (".streamlit", "secrets.toml"),
];

/// A name that holds one of these words is that of a template, or of the public half of a key.
const PUBLIC_WORDS: [&str; 11] = [
    "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema",
    "pub", "public",
];

/// The same for a `.pem` file alone.
const CERTIFICATE_WORDS: [&str; 8] =
    ["ca", "cacert", "cert", "certs", "certificate", "crt", "chain", "fullchain"];

pub struct SecretsFiles {
    allowed: GlobSet,
}

impl SecretsFiles {
    /// Each of the `allowed` globs is matched against the end of a path.
    pub fn new(allowed: &[String]) -> Result<Self, glob::Error> {
        let at_any_depth =
            |glob: &String| format!("**/{}", glob.trim_start_matches("./").trim_start_matches('/'));
        let globs: Vec<_> = allowed.iter().map(at_any_depth).collect();
        Ok(Self { allowed: GlobSet::new(&globs, Case::Ignored)? })
    }

    /// Whether the path's names make it a secrets file.
    pub fn has_name(&self, path: &Path) -> bool {
        is_secret_name(path) && !self.allowed.matches_path(path)
    }

    /// Whether a file that starts with these bytes is a private key, whatever its name.
    pub fn has_content(&self, path: &Path, bytes: &[u8]) -> bool {
        is_private_key(&bytes[..bytes.len().min(text::SNIFFED_BYTES)])
            && !self.allowed.matches_path(path)
    }
}

fn is_secret_name(path: &Path) -> bool {
    let name = fold(path.file_name().unwrap_or_default());
    // A backup holds the same secrets.
    let name = name.trim_end_matches('~');
    let name = [".bak", ".backup", ".old", ".orig"]
        .iter()
        .find_map(|end| name.strip_suffix(end))
        .unwrap_or(name);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_in_secret_folder = || {
        let folder = fold(path.parent().and_then(Path::file_name).unwrap_or_default());
        IN_FOLDERS.iter().any(|(known, pattern)| *known == folder && name_matches([*pattern], name))
    };
    // A walk asks this of every file, and the first letter rules out nearly all.
    let is_listed = name.starts_with(['.', '_', 'i', 'c']) && name_matches(NAMES, name);
    if !is_listed && !EXTENSIONS.contains(&extension) && !is_in_secret_folder() {
        return false;
    }
    let has_word = |words: &[&str]| name.split(['.', '-', '_']).any(|word| words.contains(&word));
    let is_certificate =
        extension == "pem" && has_word(&CERTIFICATE_WORDS) && !name.contains("key");
    // `.env.ts` describes variables, and `.env.sh` sets them.
    let is_code =
        file_kind::is_source(name.as_ref()) && !(name.starts_with(".env") && extension == "sh");
    !has_word(&PUBLIC_WORDS) && !is_certificate && !is_code
}

fn is_private_key(start: &[u8]) -> bool {
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let begins = |text: &str| start.starts_with(text.as_bytes());
    let holds = |text: &str| memchr::memmem::find(start, text.as_bytes()).is_some();
    let is_pem = begins("-----BEGIN ") || begins("Bag Attributes");
    (is_pem && (holds("PRIVATE KEY-----") || holds("PRIVATE KEY BLOCK-----")))
        || begins("PuTTY-User-Key-File-")
        || begins("AGE-SECRET-KEY-")
        || (begins("# created:") && holds("\nAGE-SECRET-KEY-"))
        // The key of a cloud's service account.
        || (begins("{") && holds(r#""private_key": "-----BEGIN "#))
}
