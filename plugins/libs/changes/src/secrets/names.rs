//! What a name says about the value that it is given.

use heck::ToSnakeCase;

use super::origin::is_listed;

const LONGEST: usize = 100;

// Names are often run together, as in `dbpass` and `appsecret`.
const PASSWORD_ENDINGS: [&str; 5] = ["password", "passwd", "passphrase", "pass", "pwd"];
const SECRET_ENDINGS: [&str; 8] = [
    "secret",
    "apikey",
    "secretkey",
    "accesskey",
    "privatekey",
    "authtoken",
    "accesstoken",
    "apitoken",
];
const OTHER_PASSES: &str =
    "bypass compass subpass multipass prepass lowpass highpass bandpass surpass overpass";

const SHORT_PASSWORD_WORDS: &str = "pw psk rootpw bindpw";
const SECRET_WORDS: &str = "masterauth dockerconfigjson dockercfg";
const VAGUE_WORDS: &str = "token tokens secrets passwords auth authorization bearer basic credential credentials salt login";

/// Before `key` or `token`, these make it a secret one.
const SECRET_KINDS: &str = "access account admin api app auth bearer bot client encryption license master private \
    refresh secret shared signing";

/// These may follow the word that matters, as in `DB_PASSWORD_PROD`.
const QUALIFIERS: &str =
    "prod production staging stage dev live old new value base b64 base64 plain data";

/// A name that ends so is about a credential, and holds none.
const DESCRIBING_WORDS: &str = "type url uri name id ids file path field label header endpoint pattern address arn \
    regex prefix version ref";

/// A name with one of these anywhere holds something that all may see, or only refers to a secret.
const PUBLIC_WORDS: &str = "public pub publishable checksum hashed existing";

/// The same, unless the name ends in a password or a secret, as `CACHE_PASSWORD` does.
const LOOKUP_WORDS: &str = "site digest fingerprint thumbprint hash sha cache idempotency partition recv gpg page \
    continuation websocket";

#[derive(Clone, Copy, PartialEq)]
pub enum Name {
    /// People choose it, so it may look like anything.
    Password,
    /// Such as `client_secret` or `api_key`.
    Secret,
    /// Such as `token`, which means other things too.
    Vague,
    /// Such as `OPENAI_KEY`. Most keys only look something up.
    Key,
}

impl Name {
    /// None if the name does not suggest a credential.
    pub fn of(text: &str) -> Option<Self> {
        // In `token.length`, what is assigned is not the token.
        let last_part = text.rsplit('.').next()?;
        if text.len() > LONGEST || !(may_be_in(last_part) || is_listed(QUALIFIERS, last_part)) {
            return None;
        }
        let snake_case = text.to_snake_case();
        let mut words: Vec<_> = snake_case.split('_').collect();
        if words.iter().any(|word| is_listed(PUBLIC_WORDS, word)) {
            return None;
        }
        words
            .iter_mut()
            .for_each(|word| *word = word.trim_end_matches(|c: char| c.is_ascii_digit()));
        while words.pop_if(|word| word.is_empty() || is_listed(QUALIFIERS, word)).is_some() {}
        if is_listed(DESCRIBING_WORDS, words.last()?) {
            return None;
        }
        let names_one_earlier = || {
            (1..words.len())
                .filter_map(|end| Self::by_ending(&words[..end]))
                .any(|name| name != Self::Key)
        };
        let name = Self::by_ending(&words).or_else(|| names_one_earlier().then_some(Self::Key))?;
        let is_lookup = matches!(name, Self::Vague | Self::Key)
            && words.iter().any(|word| is_listed(LOOKUP_WORDS, word));
        (!is_lookup).then_some(name)
    }

    fn by_ending(words: &[&str]) -> Option<Self> {
        let (&last, earlier) = words.split_last()?;
        let is_secret_kind = earlier.last().is_some_and(|kind| is_listed(SECRET_KINDS, kind));
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| last.ends_with(ending));
        if is_listed(OTHER_PASSES, last) {
            None
        } else if ends_in(&PASSWORD_ENDINGS) || is_listed(SHORT_PASSWORD_WORDS, last) {
            Some(Self::Password)
        } else if ends_in(&SECRET_ENDINGS)
            || is_listed(SECRET_WORDS, last)
            || (matches!(last, "key" | "token") && is_secret_kind)
        {
            Some(Self::Secret)
        } else if is_listed(VAGUE_WORDS, last) || ends_in(&["auth", "token"]) {
            Some(Self::Vague)
        } else if matches!(last, "key" | "keys") {
            Some(Self::Key)
        } else {
            None
        }
    }
}

/// Rules out most texts quickly. It looks for three letters, in any case, of each word that can lead
/// to a credential, so a word that is added above or in `commands` needs its letters here.
pub fn may_be_in(text: &str) -> bool {
    text.as_bytes().windows(3).any(|letters| {
        // Setting this bit makes an ASCII letter lower case.
        matches!(
            &[letters[0] | 32, letters[1] | 32, letters[2] | 32],
            b"pas" // password
                | b"psk"
                | b"ecr" // secret
                | b"oke" // token
                | b"key"
                | b"uth" // auth
                | b"bea" // bearer
                | b"sic" // basic
                | b"tia" // credential
                | b"alt" // salt
                | b"tif" // identified
                | b"gin" // login
                | b"nec" // connect
                | b"pdo"
                | b"gjs" // dockerconfigjson
                | b"cfg" // dockercfg
                | [b'p', b'w', _]
                | [_, b'p', b'w']
        )
    })
}
