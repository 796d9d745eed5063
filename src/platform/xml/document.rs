//! A stream of checked elements, with older spellings turned into today's.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;
use quick_xml::{Reader, XmlVersion};

use crate::diagnostic::excerpt;
use crate::platform::error::{PlatformError, PlatformProblem, bad_quantity, bad_value};
use crate::platform::source::Source;
use crate::units::UnitError;

/// Each element and its attributes.
const GRAMMAR: [(&str, &str); 19] = [
    ("link_ctn", "id direction"),
    ("route", "src dst symmetrical"),
    ("link", "id bandwidth latency sharing_policy bandwidth_file latency_file state_file state"),
    ("host", "id speed core pstate coordinates speed_file state_file availability state"),
    ("prop", "id value"),
    ("router", "id coordinates"),
    ("zone", "id routing"),
    ("zoneRoute", "src dst gw_src gw_dst symmetrical"),
    ("bypassRoute", "src dst"),
    ("bypassZoneRoute", "src dst gw_src gw_dst"),
    (
        "cluster",
        "id prefix suffix radical speed bw lat core sharing_policy topology topo_parameters \
         bb_bw bb_lat bb_sharing_policy router_id limiter_link loopback_bw loopback_lat \
         speed_file state_file",
    ),
    ("host_link", "id up down"),
    ("backbone", "id bandwidth latency"),
    ("cabinet", "id prefix suffix radical speed bw lat"),
    ("peer", "id speed bw_in bw_out coordinates lat speed_file state_file"),
    ("trace", "id periodicity file"),
    ("trace_connect", "trace element kind"),
    ("config", "id"),
    ("platform", "version"),
];

/// Elements that have no bearing on a replay, skipped with all that they hold.
const IGNORED: [&str; 7] =
    ["disk", "random", "storage_type", "storage", "mount", "actor", "process"];

fn modern(name: &str) -> &str {
    match name {
        "AS" => "zone",
        "ASroute" => "zoneRoute",
        "bypassASroute" => "bypassZoneRoute",
        "power" => "speed",
        "availability_file" => "speed_file",
        current => current,
    }
}

/// A start tag.
#[derive(Debug)]
pub struct Element<'a> {
    pub name: &'a str,
    pub attributes: Vec<(&'a str, Cow<'a, str>)>,
    pub offset: usize,
    /// Where its content starts; none if it closes itself.
    pub content: Option<usize>,
}

impl Element<'_> {
    pub fn optional(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(name, _)| *name == key).map(|(_, value)| value.as_ref())
    }

    /// As [`Self::optional`], but a blank value counts as absent.
    pub fn filled(&self, key: &str) -> Option<&str> {
        self.optional(key).map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn required(&self, key: &str) -> Result<&str, PlatformError> {
        self.optional(key).ok_or_else(|| self.lacks(format!("the attribute `{key}`")))
    }

    pub fn lacks(&self, what: impl Into<String>) -> PlatformError {
        PlatformProblem::Missing { owner: format!("<{}>", self.name), what: what.into() }.into()
    }

    pub fn quantity<T: FromStr<Err = UnitError>>(&self, key: &str) -> Result<T, PlatformError> {
        self.required(key)?.parse().map_err(|error| bad_quantity(key, error))
    }

    /// Zero if absent.
    pub fn optional_quantity<T>(&self, key: &str) -> Result<T, PlatformError>
    where
        T: FromStr<Err = UnitError> + Default,
    {
        self.filled(key).map_or(Ok(T::default()), |_| self.quantity(key))
    }

    /// A whole number from `least`, which is also the default. A fraction is dropped.
    pub fn count(&self, key: &str, least: u32) -> Result<u32, PlatformError> {
        let Some(text) = self.filled(key) else { return Ok(least) };
        let range = f64::from(least)..=f64::from(u32::MAX);
        let number = text.parse::<f64>().ok().filter(|number| range.contains(number));
        let error = || bad_value(key, text, format!("a whole number from {least}"));
        number.map(|number| number as u32).ok_or_else(error)
    }

    /// The meaning of one of some words, in any case. The first is the default.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<T, PlatformError> {
        let word = self.filled(key).unwrap_or(choices[0].0);
        let found = choices.iter().find(|(choice, _)| choice.eq_ignore_ascii_case(word));
        found.map(|(_, meaning)| *meaning).ok_or_else(|| {
            let words: Vec<&str> = choices.iter().map(|(choice, _)| *choice).collect();
            bad_value(key, word, format!("one of {}", words.join(", ")))
        })
    }

    /// The error for a `child` that does not belong here.
    pub fn refuses(&self, child: &Element<'_>) -> PlatformError {
        unexpected(format!("<{}>", child.name), self.name)
    }
}

fn unexpected(what: String, parent: &str) -> PlatformError {
    PlatformProblem::Unexpected { what, parent: parent.to_owned() }.into()
}

fn syntax(message: impl ToString) -> PlatformError {
    PlatformProblem::Syntax { language: "XML", message: excerpt(&message.to_string()) }.into()
}

/// Reads elements in the order of the file, and keeps none: a file of routes can be very long.
pub struct Document<'a> {
    pub source: &'a Source,
    reader: Reader<&'a [u8]>,
}

impl<'a> Document<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, reader: Reader::from_str(&source.text) }
    }

    /// Points `error` at `element`, unless it already points somewhere.
    pub fn blame(&self, error: PlatformError, element: &Element<'_>) -> PlatformError {
        if error.lines.is_empty() { error.at(self.source.line(element.offset)) } else { error }
    }

    /// The next child of `parent`, or of the file. It must be read to its end before the next.
    pub fn child(
        &mut self,
        parent: Option<&Element<'_>>,
    ) -> Result<Option<Element<'a>>, PlatformError> {
        if parent.is_some_and(|parent| parent.content.is_none()) {
            return Ok(None);
        }
        let source = self.source;
        loop {
            let offset = self.position();
            let (tag, open) = match self.event()? {
                Event::Start(tag) => (tag, true),
                Event::Empty(tag) => (tag, false),
                Event::End(_) => return Ok(None),
                Event::Eof => return parent.map_or(Ok(None), |open| Err(self.unclosed(open))),
                Event::Text(text) if text.trim().is_empty() => continue,
                Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) => {
                    let start = source.text.len() - source.text[offset..].trim_start().len();
                    return Err(syntax("text outside a tag").at(source.line(start)));
                }
                Event::Comment(_) | Event::Decl(_) | Event::PI(_) | Event::DocType(_) => continue,
            };
            let name_length = tag.name().into_inner().len();
            let inside = &source.text[offset + 1..][..tag.len()];
            if !IGNORED.contains(&&inside[..name_length]) {
                let content = open.then(|| self.position());
                let element = element(inside, name_length, offset, content, parent);
                return element.map(Some).map_err(|error| error.at(source.line(offset)));
            }
            if open {
                let skipped = self.reader.read_to_end(tag.name());
                skipped.map_err(|error| syntax(error).at(source.line(offset)))?;
            }
        }
    }

    /// Reads an element that may hold only `<prop>`s to its end, and returns those.
    pub fn properties(&mut self, parent: &Element<'_>) -> Result<Vec<Property>, PlatformError> {
        let mut properties = Vec::new();
        while let Some(child) = self.child(Some(parent))? {
            let read = || match child.name {
                "prop" => Ok(Property {
                    name: child.required("id")?.to_owned(),
                    value: child.required("value")?.to_owned(),
                    offset: child.offset,
                }),
                _ => Err(parent.refuses(&child)),
            };
            properties.push(read().map_err(|error| self.blame(error, &child))?);
            self.end(&child)?;
        }
        Ok(properties)
    }

    /// Reads an element that may hold nothing to its end.
    pub fn end(&mut self, element: &Element<'_>) -> Result<(), PlatformError> {
        match self.child(Some(element))? {
            Some(child) => Err(self.blame(element.refuses(&child), &child)),
            None => Ok(()),
        }
    }

    /// Reads an element that holds text to its end. Comments are blanked, so offsets still hold.
    pub fn text(&mut self, element: &Element<'_>) -> Result<String, PlatformError> {
        let mut text = String::new();
        let Some(start) = element.content else { return Ok(text) };
        loop {
            match self.event()? {
                Event::Text(part) => text.push_str(&part),
                Event::CData(part) => text.push_str(&part),
                Event::Comment(_) => {}
                Event::End(_) => return Ok(text),
                Event::Eof => return Err(self.unclosed(element)),
                _ => return Err(unexpected("markup".to_owned(), element.name)),
            }
            text.extend(std::iter::repeat_n(' ', self.position() - start - text.len()));
        }
    }

    fn position(&self) -> usize {
        self.reader.buffer_position() as usize
    }

    fn event(&mut self) -> Result<Event<'a>, PlatformError> {
        let event = self.reader.read_event();
        event.map_err(|e| syntax(e).at(self.source.line(self.reader.error_position() as usize)))
    }

    fn unclosed(&self, element: &Element<'_>) -> PlatformError {
        let message = format!("the file ends before <{}> is closed; is it cut off?", element.name);
        self.blame(syntax(message), element)
    }
}

/// A `<prop>`.
pub struct Property {
    pub name: String,
    pub value: String,
    pub offset: usize,
}

/// Checks what stands between `<` and `>` against the grammar.
fn element<'a>(
    inside: &'a str,
    name_length: usize,
    offset: usize,
    content: Option<usize>,
    parent: Option<&Element<'_>>,
) -> Result<Element<'a>, PlatformError> {
    let name = modern(&inside[..name_length]);
    let Some((_, known)) = GRAMMAR.iter().find(|(element, _)| *element == name) else {
        let error = match (name, parent) {
            ("include", _) => PlatformProblem::Unsupported("<include>".to_owned()).into(),
            (_, Some(parent)) => unexpected(format!("<{}>", excerpt(name)), parent.name),
            (_, None) => syntax(format!("expected <platform>, found <{name}>")),
        };
        return Err(error.suggest(name, GRAMMAR.map(|(element, _)| element)));
    };
    let mut element = Element { name, attributes: Vec::new(), offset, content };
    for attribute in Attributes::new(inside, name_length).with_checks(false) {
        let attribute = attribute.map_err(syntax)?;
        let key = modern(attribute.key.into_inner());
        if !known.split(' ').any(|known| known == key) {
            let error = unexpected(format!("attribute `{}`", excerpt(key)), name);
            return Err(error.suggest(key, known.split(' ')));
        }
        if element.optional(key).is_some() {
            return Err(unexpected(format!("second `{key}`"), name));
        }
        let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(syntax)?;
        element.attributes.push((key, value));
    }
    Ok(element)
}
