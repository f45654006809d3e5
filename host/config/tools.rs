//! Which tools clients are offered: `--tools`, and the setting `tools`.

use serde::Deserialize;

const ALL: &str = "all";
const AGENT: &str = "agent";

/// Sets and names, applied from left to right. With none, every tool is offered.
#[derive(Clone, Default, Deserialize)]
#[serde(from = "Written")]
pub struct ToolSelection(Vec<Item>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "invalid type, expected a text, or a list of texts")]
enum Written {
    Text(String),
    List(Vec<String>),
}

#[derive(Clone)]
struct Item {
    sign: Option<char>,
    name: String,
}

impl ToolSelection {
    /// Each text may hold several items, with commas between them.
    pub fn parse(texts: &[String]) -> Self {
        let items = texts.iter().flat_map(|text| text.split(',')).map(str::trim);
        let item = |text: &str| Item {
            sign: text.chars().next().filter(|first| matches!(first, '+' | '-')),
            name: text.trim_start_matches(['+', '-']).to_lowercase(),
        };
        Self(items.filter(|text| !text.is_empty()).map(item).collect())
    }

    /// A choice that starts with `+` or `-` changes this one. Any other replaces it.
    pub fn apply(&mut self, other: Self) {
        if other.0.first().is_some_and(|first| first.sign.is_none()) {
            self.0.clear();
        }
        self.0.extend(other.0);
    }

    pub fn includes(&self, tool: &str, is_in_agent_set: bool) -> bool {
        let covers = |item: &&Item| {
            item.name == tool || item.name == ALL || (item.name == AGENT && is_in_agent_set)
        };
        match self.0.iter().rfind(covers) {
            Some(item) => item.sign != Some('-'),
            None => self.0.first().is_none_or(|first| first.sign.is_some()),
        }
    }

    /// The single tools that it names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|item| &*item.name).filter(|name| ![ALL, AGENT].contains(name))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<Written> for ToolSelection {
    fn from(written: Written) -> Self {
        match written {
            Written::Text(text) => Self::parse(&[text]),
            Written::List(texts) => Self::parse(&texts),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flag_and_the_setting_choose_tools() {
        let cases = [
            ("", "", "a b x"),
            ("agent", "", "a b"),
            ("agent", "all", "a b x"),
            ("agent", "+x, -a", "b x"),
            ("", "-a", "b x"),
            ("", "x,a", "a x"),
            ("", "agent,-b,+b", "a b"),
            ("", "all,-agent", "x"),
        ];
        for (setting, flag, expected) in cases {
            let mut selection = ToolSelection::parse(&[setting.into()]);
            selection.apply(ToolSelection::parse(&[flag.into()]));
            let chosen: Vec<_> = ["a", "b", "x"]
                .into_iter()
                .filter(|tool| selection.includes(tool, *tool != "x"))
                .collect();
            assert_eq!(chosen.join(" "), expected, "{setting} {flag}");
        }
    }
}
