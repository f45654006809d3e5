//! What a review concentrates on.

use changes::settings::Strictness::{self, Balanced, Lenient, Strict};
use changes::settings::{Profile, Settings};
use toolpen_sdk::Result;

/// A name, how strict it is, a description, and its focus areas separated by `;`.
type Row = (&'static str, Strictness, &'static str, &'static str);

const GENERAL: [Row; 6] = [
    (
        "general",
        Balanced,
        "An all-round review",
        "Bugs and wrong logic; Security; Error handling; Readability",
    ),
    (
        "security",
        Strict,
        "Ways in which the code can be attacked",
        "Injection into SQL, shells and templates; Authentication and authorisation; Secrets and sensitive data; \
         Paths, URLs and deserialisation from untrusted input; Misused cryptography",
    ),
    (
        "performance",
        Balanced,
        "Wasted time and memory",
        "Work that grows faster than its input; Queries and I/O in loops; Needless copies and allocations; \
         Blocking calls on hot paths; Leaks and unbounded caches",
    ),
    (
        "accessibility",
        Balanced,
        "Whether everyone can use the interface",
        "Semantic markup and ARIA; Keyboard use and focus; Labels and text alternatives; Contrast, and meaning carried by colour alone",
    ),
    (
        "educational",
        Lenient,
        "A review that teaches",
        "The principle behind each problem; The language's idioms; Simpler designs; What to test",
    ),
    (
        "strict",
        Strict,
        "Every flaw, tersely",
        "Bugs and edge cases; Unhandled errors; Loose types; Missing tests; Naming and dead code",
    ),
];

const COMPLIANCE: [Row; 6] = [
    (
        "owasp-top10",
        Strict,
        "The OWASP Top 10 risks of web applications",
        "Broken access control; Cryptographic failures; Injection; Insecure design; Security misconfiguration; \
         Vulnerable components; Authentication failures; Software and data integrity; Logging and monitoring; Server-side request forgery",
    ),
    (
        "pci-dss",
        Strict,
        "PCI DSS, for payment card data",
        "Card numbers or security codes stored or logged; Encryption at rest and in transit; Least-privilege access; Audit trails; Default credentials",
    ),
    (
        "gdpr",
        Strict,
        "The GDPR, for personal data",
        "Collecting no more than is needed; Consent and purpose; Retention and erasure; Personal data in logs; Transfers to third parties",
    ),
    (
        "hipaa",
        Strict,
        "HIPAA, for health information",
        "Health information in logs, URLs and errors; Access control; Audit records; Encryption in transit and at rest; The minimum necessary",
    ),
    (
        "soc2",
        Strict,
        "The SOC 2 trust services criteria",
        "Logical access; Change management; Monitoring and audit logs; Availability and recovery; Confidentiality",
    ),
    (
        "nist-csf",
        Strict,
        "The NIST Cybersecurity Framework",
        "Govern and identify: assets and dependencies; Protect: access and data; Detect: logging of anomalies; Respond: containing failures; Recover: restoring state",
    ),
];

/// A custom profile replaces a built-in one of the same name.
pub fn all(settings: &Settings) -> Vec<Profile> {
    let general = GENERAL.iter().map(|row| built_in(row, None));
    let mut profiles: Vec<_> =
        general.chain(COMPLIANCE.iter().map(|row| built_in(row, Some("Compliance")))).collect();
    for custom in &settings.custom_profiles {
        match profiles.iter_mut().find(|profile| profile.name.eq_ignore_ascii_case(&custom.name)) {
            Some(replaced) => *replaced = custom.clone(),
            None => profiles.push(custom.clone()),
        }
    }
    profiles
}

fn built_in(&(name, severity, description, focus_areas): &Row, group: Option<&str>) -> Profile {
    Profile {
        name: name.into(),
        description: description.into(),
        focus_areas: focus_areas.split("; ").map(Into::into).collect(),
        severity,
        include_explanations: Some(name != "strict"),
        group: group.map(Into::into),
        compliance_context: group.map(|_| "Name the requirement that each finding touches.".into()),
    }
}

pub struct Chosen {
    pub profile: Profile,
    /// The profile's part of a prompt. The built-in `general` adds nothing.
    pub text: String,
}

/// The profile of that name, else the one that the user set.
pub fn choose(name: Option<&str>, settings: &Settings) -> Result<Chosen> {
    let name = name.map(str::trim).filter(|name| !name.is_empty()).unwrap_or(&settings.profile);
    let is_named = |profile: &Profile| profile.name.eq_ignore_ascii_case(name);
    let profiles = all(settings);
    let Some(profile) = profiles.iter().find(|profile| is_named(profile)) else {
        let names: Vec<_> = profiles.iter().map(|profile| profile.name.as_str()).collect();
        toolpen_sdk::bail!(
            "there is no profile named {name}. The profiles are: {}",
            names.join(", ")
        );
    };
    let is_plain = profile.name == "general" && !settings.custom_profiles.iter().any(is_named);
    Ok(Chosen {
        profile: profile.clone(),
        text: if is_plain { String::new() } else { describe(profile) },
    })
}

fn describe(profile: &Profile) -> String {
    let strictness = match profile.severity {
        Lenient => "Report only what matters, and be encouraging.",
        Balanced => "Report real problems, and leave matters of taste alone.",
        Strict => "Report every problem, however small.",
    };
    let depth = if profile.include_explanations == Some(false) {
        "Do not explain."
    } else {
        "Say why each matters."
    };
    let focus: String = profile.focus_areas.iter().map(|area| format!("- {area}\n")).collect();
    let context = profile.compliance_context.as_deref().unwrap_or_default();
    format!(
        "## Review profile: {}\n\n{}. Concentrate on:\n{focus}\n{strictness} {depth} {context}",
        profile.name,
        profile.description.trim_end_matches('.')
    )
    .trim_end()
    .into()
}
