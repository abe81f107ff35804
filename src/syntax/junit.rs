//! JUnit XML, as far as it can be read: callers may hold only the head of a file.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

#[derive(Default)]
pub struct Junit {
    /// Those of `<testsuites>`, if the file has that element.
    pub totals: Option<Totals>,
    pub suites: Vec<TestSuite>,
    /// The offset at which it is cut off or stops being XML.
    pub broken_at: Option<usize>,
}

#[derive(Default)]
pub struct TestSuite {
    pub name: String,
    pub totals: Totals,
    /// Only those that are there to their end.
    pub cases: Vec<Case>,
}

/// What an element's attributes claim.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub tests: Option<u64>,
    pub skipped: Option<u64>,
    pub disabled: Option<u64>,
}

#[derive(Default)]
pub struct Case {
    pub name: String,
    pub status: String,
    pub is_skipped: bool,
    pub has_failed: bool,
}

impl Junit {
    pub fn read(xml: &str) -> Self {
        let (mut junit, mut reader) = (Self::default(), Reader::from_str(xml));
        let config = reader.config_mut();
        (config.expand_empty_elements, config.allow_dangling_amp, config.check_end_names) = (true, true, false);
        let (mut case, mut depth) = (Case::default(), 0usize);
        loop {
            match reader.read_event() {
                Ok(Event::Start(tag)) => {
                    depth += 1;
                    junit.open(&tag, &mut case);
                }
                Ok(Event::End(tag)) => {
                    depth = depth.saturating_sub(1);
                    if tag.name().0 == "testcase" {
                        junit.add(std::mem::take(&mut case));
                    }
                }
                Ok(Event::Eof) => return Self { broken_at: (depth > 0).then_some(xml.len()), ..junit },
                Ok(_) => {}
                Err(_) => return Self { broken_at: Some(reader.error_position() as usize), ..junit },
            }
        }
    }

    pub fn is_junit(&self) -> bool {
        self.totals.is_some() || !self.suites.is_empty()
    }

    fn open(&mut self, tag: &BytesStart, case: &mut Case) {
        let text = |name| {
            let found = tag.try_get_attribute(name).ok().flatten();
            let value = found.map(|it| it.normalized_value(XmlVersion::Implicit1_0).unwrap_or(it.value));
            value.unwrap_or_default().into_owned()
        };
        let totals = || {
            let [tests, skipped, disabled] = ["tests", "skipped", "disabled"].map(|name| text(name).parse().ok());
            Totals { tests, skipped, disabled }
        };
        match tag.name().0 {
            "testsuites" => self.totals = Some(totals()),
            "testsuite" => self.suites.push(TestSuite { name: text("name"), totals: totals(), cases: Vec::new() }),
            "testcase" => *case = Case { name: text("name"), status: text("status"), ..Case::default() },
            "skipped" => case.is_skipped = true,
            "failure" => case.has_failed = true,
            _ => {}
        }
    }

    /// Some writers put cases right under `<testsuites>`.
    fn add(&mut self, case: Case) {
        match self.suites.last_mut() {
            Some(suite) => suite.cases.push(case),
            None if self.totals.is_some() => self.suites.push(TestSuite { cases: vec![case], ..TestSuite::default() }),
            None => {}
        }
    }
}
