//! Prints `src/model/prow/pod.schema.json`. It is a package of its own, so that only CI compiles k8s-openapi.

use serde_json::{Map, Value as Json, json};

fn main() {
    let mut generator = schemars::SchemaGenerator::default();
    generator.subschema_for::<k8s_openapi::api::core::v1::PodSpec>();
    let mut types: Vec<_> =
        generator.take_definitions(false).into_iter().map(|(name, schema)| (short(&name).to_owned(), schema)).collect();
    types.sort_by(|a, b| a.0.cmp(&b.0));
    let lines = types.iter().map(|(name, schema)| {
        let schema = match name.as_str() {
            "Quantity" => json!({"type": ["string", "number"], "format": "quantity"}),
            "IntOrString" => json!({"type": ["string", "integer"], "format": "int-or-string"}),
            _ => as_go_decodes(schema),
        };
        format!("{name:?}: {schema}")
    });
    println!("{{\n{}\n}}", lines.collect::<Vec<_>>().join(",\n"));
}

fn short(name: &str) -> &str {
    name.rsplit('.').next().unwrap()
}

/// Keeps types and field names. Prow's loader demands no field, and allows no unknown one.
fn as_go_decodes(schema: &Json) -> Json {
    let mut kept = Map::new();
    for (key, value) in schema.as_object().unwrap() {
        let value = match key.as_str() {
            "$ref" => json!(format!("#/$defs/{}", short(value.as_str().unwrap()))),
            "type" | "format" => value.clone(),
            "items" | "additionalProperties" => as_go_decodes(value),
            "properties" => {
                value.as_object().unwrap().iter().map(|(name, field)| (name, as_go_decodes(field))).collect()
            }
            _ => continue,
        };
        kept.insert(key.clone(), value);
    }
    if kept.contains_key("properties") {
        kept.insert("additionalProperties".to_owned(), json!(false));
    }
    kept.into()
}
