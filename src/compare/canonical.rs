//! The canonical form of a value: two values mean the same to Prow exactly when their forms are equal.
//!
//! Free are the order of keys and of lists that have none, fields that say nothing, and the spelling of
//! numbers, quantities, durations and schedules.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::model::testgrid::annotation;
use crate::syntax::grammar::cron::{self, Cron};
use crate::syntax::grammar::duration::Duration;
use crate::syntax::grammar::quantity::Quantity;
use crate::syntax::yaml::shape::{Scalar, Shape};
use crate::syntax::yaml::{Data, Value, scalar};

/// Fields for which false, 0 or empty is not the same as unset, since Go holds them by pointer.
const ZERO_COUNTS: &str = "activeDeadlineSeconds allowPrivilegeEscalation always_run automountServiceAccountToken \
    blobless_fetch censor_secrets censoring_buffer_size censoring_concurrency compress_file_types cookiefile_secret \
    decorate defaultMode default_memory_request default_service_account_name emptyDir enableServiceLinks \
    exclude_directories expirationSeconds fsGroup fs_group gcs_credentials_secret github_app_private_key_secret \
    grace_period hostUsers include_directories job_states_to_report minimum_secret_length mode oauth_token_secret \
    priority privileged readOnlyRootFilesystem report rerun_auth_config runAsGroup runAsNonRoot runAsUser \
    run_as_group run_as_user s3_credentials_secret set_limit_equals_memory_request shareProcessNamespace \
    skip_cloning spec terminationGracePeriodSeconds timeout tolerationSeconds upload_ignores_interrupts";

/// Lists that are sets.
pub(super) const SETS: [&str; 6] =
    ["branches", "skip_branches", "tags", "tolerations", "job_states_to_report", "dashboard_names"];

/// Where a value stands in a config, which decides what it means.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    /// Empty for the item of a list.
    pub key: &'a str,
    pub shape: Shape<'a>,
    /// Whether `key` is a struct's field, and not a name that the user chose, such as a label's.
    is_field: bool,
}

impl<'a> Position<'a> {
    pub fn new(key: &'a str, shape: Shape<'a>) -> Self {
        Self { key, shape, is_field: true }
    }

    /// The entry `key` of the map that stands here.
    pub fn under(self, key: &'a str) -> Self {
        let entry = Self { key, shape: self.shape.element(), is_field: false };
        self.shape.field(key).map_or(entry, |(name, shape)| Self::new(name, shape))
    }

    /// An item of the list that stands here.
    pub fn item(self) -> Self {
        Self { key: "", shape: self.shape.element(), is_field: false }
    }

    pub fn is_same(self, old: &Value, new: &Value) -> bool {
        old == new || self.canonical(old) == self.canonical(new)
    }

    /// Null for a value that says no more than its absence would.
    pub fn canonical(self, value: &Value) -> Value {
        let form = match &value.data {
            Data::Map(entries) => {
                let forms = entries.iter().map(|(key, entry)| (self.under(key), entry));
                let forms = forms.map(|(position, entry)| (position.key, position.canonical(entry)));
                Value::map(forms.filter(|(_, form)| !form.is_null()).collect::<BTreeMap<_, _>>())
            }
            Data::List(items) => {
                let mut forms: Vec<Value> = items.iter().map(|item| self.item().canonical(item)).collect();
                if forms.len() > 1 && !order_counts(self.key, &forms) {
                    forms.sort_by_cached_key(|form| FxBuildHasher.hash_one(form));
                }
                Value::list(forms)
            }
            Data::Number(number) => self.respelt(Data::Number(scalar::resolve(number).1.into()).into()),
            _ => self.respelt(value.clone()),
        };
        if self.is_unset(&form) { Value::default() } else { form }
    }

    /// Whether Go cannot tell `value` from no value.
    pub(super) fn is_unset(self, value: &Value) -> bool {
        let is_zero = match &value.data {
            Data::Null => return true,
            Data::Bool(flag) => !flag,
            Data::Number(number) => &**number == "0",
            Data::Text(text) => text.is_empty(),
            Data::List(items) => items.is_empty(),
            Data::Map(entries) => entries.is_empty(),
        };
        is_zero && self.is_field && !ZERO_COUNTS.split(' ').any(|pointer| pointer == self.key)
    }

    /// A scalar in the one spelling that its other spellings get too.
    fn respelt(self, scalar: Value) -> Value {
        fn spelt(parsed: impl std::fmt::Debug) -> String {
            format!("{parsed:?}")
        }
        let (text, set) = (scalar.text(), || commas(scalar.text()).collect::<BTreeSet<_>>());
        let duration = || text.parse().ok().or_else(|| text.parse().ok().map(Duration)).map(spelt);
        let spelling = match (self.shape.scalar(), self.key) {
            _ if text.is_empty() => None,
            (Some(Scalar::Quantity), _) => text.parse::<Quantity>().ok().map(spelt),
            (Some(Scalar::Duration | Scalar::DurationOrNanoseconds), _) => duration(),
            (_, "interval" | "minimum_interval") if self.is_field => duration(),
            (_, "cron") if self.is_field => {
                text.parse::<Cron>().ok().map(|cron| spelt((cron::split_zone(text).map(|(zone, _)| zone), cron)))
            }
            // Alerts go out from the first board only, so it keeps its place.
            (_, annotation::DASHBOARDS) => Some(spelt((commas(text).next(), set()))),
            (_, annotation::ALERT_EMAIL | "alert_mail_to_addresses") => Some(spelt(set())),
            _ => None,
        };
        spelling.map_or(scalar, Value::from)
    }
}

/// What tells the items of the list `key` apart, if anything but their position does.
pub fn item_names(key: &str, items: &[Value]) -> Option<Vec<String>> {
    let name = |item: &Value| match key {
        "containers" | "initContainers" => String::new(),
        "extra_refs" => format!("{}/{}", item.get("org").text(), item.get("repo").text()),
        "volumeMounts" => item.get("mountPath").text().to_owned(),
        _ => item.get("name").text().to_owned(),
    };
    let names: Vec<String> = items.iter().map(name).collect();
    let mut seen = FxHashSet::default();
    names.iter().all(|name| !name.is_empty() && seen.insert(name)).then_some(names)
}

/// Whether the list `key` would mean something else in another order. The first repository is the
/// working directory, and a variable can use only those before it.
pub fn order_counts(key: &str, items: &[Value]) -> bool {
    let refers = |variable: &Value| variable.get("value").text().contains("$(");
    match key {
        "extra_refs" => true,
        "env" if items.iter().any(refers) => true,
        _ => !SETS.contains(&key) && item_names(key, items).is_none(),
    }
}

pub fn commas(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim)
}
