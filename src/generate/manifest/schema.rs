//! The manifest's JSON Schema, and its verdicts put into words.

use std::sync::LazyLock;

use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::{Map, Value as Json, json};

use super::fields;
use super::reading::{FORMAT_VERSION, fault, rules};
use crate::base::finding::Finding;
use crate::base::remedy::Remedy;
use crate::base::words::{certainly_meant, nearest, shorten, suggest};
use crate::settings::{Online, Policy};
use crate::syntax::yaml::{Document, Value};

pub fn json() -> Json {
    let mut schema = Value::from(Document::of_text("schema.yaml", include_str!("schema.yaml")).root());
    schema.remove("x-anchors");
    let mut schema = schema.to_json();

    // What lies inside a Prow field is checked on the rendered job, against Prow's own schema.
    let mut edits: Map<_, _> = fields::prow_names().map(|name| (name.to_owned(), json!(true))).collect();
    edits.extend(properties(&schema["$defs"]["edits"]));
    let mut layer = edits.clone();
    layer.extend(properties(&schema["$defs"]["layer"]));
    schema["$defs"]["edits"]["properties"] = edits.into();
    add_layer_keys(&mut schema, &layer);
    schema["$defs"]["layer"]["properties"] = layer.into();

    schema["properties"]["policy"] = table_of::<Policy>();
    schema["properties"]["online"] = table_of::<Online>();
    declare_open_tables(&mut schema);
    schema
}

/// A table that may set any of the fields of `T`.
fn table_of<T: schemars::JsonSchema>() -> Json {
    let settings = schemars::generate::SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    json!({"type": "object", "additionalProperties": false, "properties": schema["properties"]})
}

/// Tombi takes a table for closed unless the schema says otherwise.
fn declare_open_tables(schema: &mut Json) {
    let kind = &schema["type"];
    let is_table = kind == "object" || kind.as_array().is_some_and(|kinds| kinds.contains(&json!("object")));
    let Some(table) = schema.as_object_mut() else { return };
    table.values_mut().for_each(declare_open_tables);
    if is_table {
        table.entry("additionalProperties").or_insert(json!(true));
    }
}

/// The part of `root` that describes a key of the table that `schema` describes.
pub fn under<'a>(root: &'a Json, schema: &'a Json, key: &str) -> &'a Json {
    resolved(root, schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]))
}

fn resolved<'a>(root: &'a Json, schema: &'a Json) -> &'a Json {
    schema["$ref"].as_str().and_then(|target| root.pointer(&target[1..])).unwrap_or(schema)
}

fn properties(schema: &Json) -> Map<String, Json> {
    schema["properties"].as_object().cloned().unwrap_or_default()
}

fn add_layer_keys(schema: &mut Json, layer: &Map<String, Json>) {
    let Some(table) = schema.as_object_mut() else { return };
    table.values_mut().for_each(|inner| add_layer_keys(inner, layer));
    if table.shift_remove("x-layer").is_some()
        && let Some(own) = table["properties"].as_object_mut()
    {
        own.extend(layer.clone());
    }
}

pub fn validate(content: &Value) -> Result<(), Vec<Finding>> {
    let version = content.get("version");
    if !version.is_null() && version.text() != FORMAT_VERSION {
        let message = format!("this jobgen reads format version {FORMAT_VERSION}, not `{}`", version.text());
        return Err(vec![*fault(rules::SCHEMA, version, message, "upgrade jobgen, or write `version = 1`")]);
    }
    // A run reads its manifest several times, and compiling the schema is most of the work.
    static COMPILED: LazyLock<(Json, Validator)> = LazyLock::new(|| {
        let schema = json();
        let validator = jsonschema::validator_for(&schema).expect("every test reads the built-in schema");
        (schema, validator)
    });
    let ((schema, validator), instance) = (&*COMPILED, content.to_json());
    let explained = validator.iter_errors(&instance).take(100).flat_map(|error| {
        let described = Described::find(content, schema, error.instance_path().as_str());
        described.explain(error.kind(), &error.masked_with("the value").to_string())
    });
    let faults: Vec<Finding> = explained.collect();
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

/// A value of the manifest, with the part of the schema that describes it.
struct Described<'a> {
    value: &'a Value,
    schema: &'a Json,
    key: String,
}

impl<'a> Described<'a> {
    fn find(content: &'a Value, root: &'a Json, pointer: &str) -> Self {
        let mut described = Self { value: content, schema: root, key: "the manifest".to_owned() };
        for step in pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")) {
            if let Some(item) = step.parse().ok().and_then(|index: usize| described.value.items().get(index)) {
                (described.value, described.schema) = (item, resolved(root, &described.schema["items"]));
            } else {
                described.value = described.value.get(&step);
                described.schema = under(root, described.schema, &step);
                described.key = format!("`{}`", shorten(&step, 80));
            }
        }
        described
    }

    fn explain(&self, kind: &Kind, general: &str) -> Vec<Finding> {
        let (key, advice) = (&self.key, self.schema["x-help"].as_str());
        let (message, help) = match kind {
            Kind::AdditionalProperties { unexpected } => {
                return unexpected.iter().take(100).map(|name| self.unknown(name)).collect();
            }
            Kind::Required { property } => {
                let name = property.as_str().unwrap_or_default();
                // A misspelt key is reported as that, and not again as missing.
                if nearest(name, self.value.keys().filter(|key| self.schema["properties"].get(key).is_none())).is_some()
                {
                    return Vec::new();
                }
                let advice = self.schema["properties"][name]["x-help"].as_str();
                (format!("{key} lacks `{name}`"), advice.map_or_else(|| format!("add `{name} = ...`"), str::to_owned))
            }
            Kind::Enum { .. } => {
                let choices = self.schema["enum"].as_array().into_iter().flatten().filter_map(Json::as_str);
                (format!("{key} cannot be `{}`", self.value.text()), suggest(self.value.text(), choices))
            }
            Kind::Type { .. } => {
                let (name, example) = match self.schema["type"].get(0).unwrap_or(&self.schema["type"]).as_str() {
                    Some("string") => ("text", "put the value in quotes"),
                    Some("boolean") => ("true or false", "write `true` or `false`, without quotes"),
                    Some("array") if self.schema["items"]["type"] == "object" => {
                        ("a list of tables", "start each entry with double brackets: `[[name]]`")
                    }
                    Some("array") => ("a list", "write `[\"one\", \"two\"]`"),
                    Some("object") => ("a table", "write `name.key = value`, or a `[name]` heading"),
                    _ => ("a whole number", "write a number, without quotes"),
                };
                (format!("{key} must be {name}"), advice.unwrap_or(example).to_owned())
            }
            Kind::Pattern { .. } => {
                (format!("{key} cannot be `{}`", shorten(self.value.text(), 80)), advice.unwrap_or_default().to_owned())
            }
            _ => (format!("invalid {key}: {general}"), advice.unwrap_or("see `jobgen schema` for its form").to_owned()),
        };
        vec![*fault(rules::SCHEMA, self.value, message, help)]
    }

    fn unknown(&self, name: &str) -> Finding {
        let known = self.schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str());
        let is_layer = self.schema["properties"].get("flags").is_some();
        let meant = certainly_meant(name, known.clone());
        let help = match nearest(name, known.clone()) {
            _ if name.starts_with(|c: char| c.is_ascii_digit()) => {
                "quote a name that holds a dot, as in `[axis.release.\"1.36\"]`".to_owned()
            }
            None if is_layer && crate::model::prow::schema::shape("PodSpec").field(name).is_some() => {
                format!("write `spec.{name}`")
            }
            None if is_layer => {
                format!("write `vars.{name}` for a template's variable; `jobgen schema` lists the other keys")
            }
            _ => suggest(name, known),
        };
        let mut finding = *fault(
            rules::SCHEMA,
            self.value.get(name),
            format!("unknown key `{}` in {}", shorten(name, 80), self.key),
            help,
        );
        let remedy = meant.map(|meant| Remedy::replace(finding.at.clone(), name, meant));
        finding.remedy(remedy);
        finding
    }
}
