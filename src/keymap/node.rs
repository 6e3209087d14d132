//! Reads TOML or JSON values and tracks the path to each, so that a mistake can be located. Names
//! ignore letter case and surrounding spaces.

use std::fmt;
use std::ops::RangeInclusive;

use serde_json::Value;

use crate::text::{shorten, suggest_or_list};

#[derive(Clone, Debug, PartialEq)]
pub enum PathSegment {
    Field(String),
    Item(usize),
}

#[derive(Debug, PartialEq)]
pub struct ParseError {
    pub path: Vec<PathSegment>,
    /// The mistake is in the field's name, not its value.
    pub in_name: bool,
    pub message: String,
    pub hint: String,
}

#[derive(Clone)]
pub struct ValueNode<'a> {
    pub value: &'a Value,
    path: Vec<PathSegment>,
}

/// A table whose field names are all known.
pub struct FieldTable<'a>(Vec<(&'static str, ValueNode<'a>)>);

impl<'a> ValueNode<'a> {
    pub fn root(value: &'a Value) -> ValueNode<'a> {
        ValueNode { value, path: Vec::new() }
    }

    fn child(&self, step: PathSegment, value: &'a Value) -> ValueNode<'a> {
        ValueNode { value, path: [self.path.as_slice(), &[step]].concat() }
    }

    pub fn error(&self, message: impl Into<String>, hint: impl Into<String>) -> ParseError {
        let message = message.into();
        let hint = hint.into();
        ParseError { path: self.path.clone(), in_name: false, message, hint }
    }

    pub fn name_error(&self, message: impl Into<String>, hint: impl Into<String>) -> ParseError {
        ParseError { in_name: true, ..self.error(message, hint) }
    }

    fn expected(&self, wanted: &str, hint: impl Into<String>) -> ParseError {
        let found = shorten(&self.value.to_string(), 40);
        self.error(format!("expected {wanted}, found {found}"), hint)
    }

    pub fn text(&self) -> Result<&'a str, ParseError> {
        self.value.as_str().ok_or_else(|| self.expected("text", "put it in double quotes"))
    }

    /// A text or a number, as text.
    pub fn scalar_text(&self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), |text| text.trim().to_owned())
    }

    /// The items of a list, or else the one value.
    pub fn one_or_more(&self) -> Vec<ValueNode<'a>> {
        self.items("").unwrap_or_else(|_| vec![self.clone()])
    }

    pub fn flag(&self) -> Result<bool, ParseError> {
        self.value
            .as_bool()
            .ok_or_else(|| self.expected("true or false", "write it without quotes"))
    }

    pub fn number<T>(&self, range: RangeInclusive<T>) -> Result<T, ParseError>
    where
        T: TryFrom<u64> + PartialOrd + fmt::Display,
    {
        let whole = self.value.as_u64().or_else(|| self.value.as_str()?.trim().parse().ok());
        let number = whole.and_then(|n| T::try_from(n).ok()).filter(|n| range.contains(n));
        let hint = || format!("use a whole number from {} to {}", range.start(), range.end());
        number.ok_or_else(|| self.expected("a number in range", hint()))
    }

    pub fn choice<T: Copy>(&self, kind: &str, choices: &[(&str, T)]) -> Result<T, ParseError> {
        let word = self.text()?.trim();
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        found.map(|&(_, choice)| choice).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
            let message = format!("unknown {kind} `{}`", shorten(word, 40));
            self.error(message, suggest_or_list(word, &names))
        })
    }

    pub fn items(&self, example: &str) -> Result<Vec<ValueNode<'a>>, ParseError> {
        let items = self.value.as_array();
        let items = items.ok_or_else(|| self.expected("a list", format!("write {example}")))?;
        Ok(items
            .iter()
            .enumerate()
            .map(|(i, item)| self.child(PathSegment::Item(i), item))
            .collect())
    }

    /// The fields of a table, whatever their names. A null counts as left out.
    pub fn entries(&self) -> Result<Vec<(&'a str, ValueNode<'a>)>, ParseError> {
        let fields = self.value.as_object();
        let fields = fields.ok_or_else(|| self.expected("a table", "give it named fields"))?;
        let mut seen = std::collections::HashMap::new();
        let mut entries = Vec::new();
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            let node = self.child(PathSegment::Field(name.clone()), value);
            if let Some(twin) = seen.insert(name.trim().to_lowercase(), name) {
                let message = format!("`{twin}` and `{name}` are the same name");
                return Err(
                    node.name_error(message, "names ignore letter case; remove one of them")
                );
            }
            entries.push((name.trim(), node));
        }
        Ok(entries)
    }

    pub fn table(&self, known: &[&'static str]) -> Result<FieldTable<'a>, ParseError> {
        FieldTable::of(self.entries()?, known)
    }
}

impl<'a> FieldTable<'a> {
    pub fn of(
        entries: Vec<(&str, ValueNode<'a>)>,
        known: &[&'static str],
    ) -> Result<FieldTable<'a>, ParseError> {
        let fields = entries.into_iter().map(|(name, node)| {
            match known.iter().find(|known| known.eq_ignore_ascii_case(name)) {
                Some(&known) => Ok((known, node)),
                None => {
                    let message = format!("unknown field `{}`", shorten(name, 40));
                    Err(node.name_error(message, suggest_or_list(name, known)))
                }
            }
        });
        fields.collect::<Result<_, _>>().map(FieldTable)
    }

    pub fn fields(&self) -> impl Iterator<Item = &(&'static str, ValueNode<'a>)> {
        self.0.iter()
    }

    pub fn get(&self, name: &str) -> Option<&ValueNode<'a>> {
        self.fields().find(|(known, _)| *known == name).map(|(_, node)| node)
    }

    pub fn read<T>(
        &self,
        name: &str,
        read: impl FnOnce(&ValueNode<'a>) -> Result<T, ParseError>,
    ) -> Result<Option<T>, ParseError> {
        self.get(name).map(read).transpose()
    }
}

impl fmt::Display for PathSegment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            PathSegment::Field(name) => write!(f, ".{}", shorten(name, 40)),
            PathSegment::Item(index) => write!(f, "[{index}]"),
        }
    }
}
