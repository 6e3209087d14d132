//! Describes our parameter and result types in MCP-AQL's flat form, from their JSON Schema.

use schemars::generate::SchemaSettings;
use serde_json::json;

use super::*;

/// A parameter, or a field of a type.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SchemaField {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub required: bool,
    pub description: Option<String>,
    pub default: Option<Value>,
    #[serde(rename = "enum")]
    pub choices: Option<Vec<Value>>,
    pub minimum: Option<serde_json::Number>,
    pub maximum: Option<serde_json::Number>,
    pub min_length: Option<u64>,
    pub max_length: Option<u64>,
    /// The type that a dotted path leads into. For a list, the type of its items.
    #[serde(skip)]
    pub inner: String,
}

/// A named type.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct TypeInfo {
    pub name: String,
    pub kind: &'static str,
    pub description: Option<String>,
    pub fields: Option<Vec<SchemaField>>,
    pub values: Option<Vec<Value>>,
    /// Each variant has more fields than those listed.
    #[serde(skip)]
    pub has_variants: bool,
}

impl SchemaField {
    pub fn optional(name: &str, kind: &str, description: &str) -> SchemaField {
        let description = Some(description.to_owned());
        SchemaField {
            name: name.to_owned(),
            kind: kind.to_owned(),
            description,
            ..SchemaField::default()
        }
    }
}

/// The part of JSON Schema that these descriptions use.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SchemaNode {
    #[serde(rename = "type")]
    kinds: Value,
    #[serde(rename = "$ref")]
    reference: Option<String>,
    #[serde(rename = "$defs")]
    definitions: Params,
    #[serde(rename = "enum")]
    choices: Option<Vec<Value>>,
    any_of: Vec<Value>,
    one_of: Vec<Value>,
    properties: Option<Params>,
    required: Vec<String>,
    items: Option<Value>,
    description: Option<String>,
    default: Option<Value>,
    minimum: Option<serde_json::Number>,
    maximum: Option<serde_json::Number>,
    min_length: Option<u64>,
    max_length: Option<u64>,
}

impl SchemaNode {
    /// The schema `true`, which allows any value, reads as an empty node.
    fn from_schema(schema: &Value) -> SchemaNode {
        SchemaNode::deserialize(schema).unwrap_or_default()
    }

    fn description(&self) -> Option<String> {
        self.description.as_ref().map(|text| text.replace('\n', " "))
    }

    /// Leaves out `null`.
    fn type_name(&self) -> String {
        let kinds = self.kinds.as_array().map_or(std::slice::from_ref(&self.kinds), Vec::as_slice);
        let kinds =
            Vec::from_iter(kinds.iter().filter_map(Value::as_str).filter(|it| *it != "null"));
        match (self.any_of.first(), &self.reference) {
            (Some(first), _) => SchemaNode::from_schema(first).type_name(),
            (_, Some(path)) => path.trim_start_matches("#/$defs/").to_owned(),
            _ if kinds.is_empty() => "any".to_owned(),
            _ => kinds.join(" | "),
        }
    }

    fn fields(&self) -> Option<Vec<SchemaField>> {
        let field = |(name, schema): (&String, &Value)| {
            let node = SchemaNode::from_schema(schema);
            SchemaField {
                name: name.clone(),
                kind: node.type_name(),
                required: self.required.contains(name),
                description: node.description(),
                inner: SchemaNode::from_schema(node.items.as_ref().unwrap_or(schema)).type_name(),
                default: node.default,
                choices: node
                    .choices
                    .map(|all| all.into_iter().filter(|it| !it.is_null()).collect()),
                minimum: node.minimum,
                maximum: node.maximum,
                min_length: node.min_length,
                max_length: node.max_length,
            }
        };
        Some(self.properties.as_ref()?.iter().map(field).collect())
    }
}

impl TypeInfo {
    pub fn brief(&self) -> TypeInfo {
        TypeInfo { fields: None, values: None, ..self.clone() }
    }

    fn new(name: &str, node: &SchemaNode) -> TypeInfo {
        let mut fields = node.fields();
        let has_variants = !node.one_of.is_empty();
        if let Some(fields) = fields.as_mut().filter(|_| has_variants) {
            let kind =
                SchemaField::optional("kind", "string", "It decides which other fields there are.");
            fields.push(SchemaField { required: true, ..kind });
        }
        let kind = match (&node.choices, &fields) {
            (Some(_), _) => "enum",
            (_, Some(_)) => "object",
            _ => "scalar",
        };
        let values = node.choices.clone();
        TypeInfo {
            name: name.to_owned(),
            kind,
            description: node.description(),
            fields,
            values,
            has_variants,
        }
    }
}

pub fn parameters<P: JsonSchema>() -> Vec<SchemaField> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<P>();
    SchemaNode::from_schema(schema.as_value()).fields().unwrap_or_default()
}

/// Describes `R`, then every type nested in it.
pub fn result_types<R: JsonSchema>() -> Vec<TypeInfo> {
    let root = SchemaNode::from_schema(schemars::schema_for!(R).as_value());
    let nested =
        root.definitions.iter().map(|(name, it)| TypeInfo::new(name, &SchemaNode::from_schema(it)));
    [TypeInfo::new(&R::schema_name(), &root)].into_iter().chain(nested).collect()
}

/// The JSON Schemas of every operation and event, from which clients can generate their types.
pub fn api_schemas() -> Value {
    // Requests and replies differ in which fields are optional, so each has its own generator.
    let mut requests =
        SchemaSettings::default().with(|it| it.inline_subschemas = true).into_generator();
    let mut replies = SchemaSettings::default().for_serialize().into_generator();
    let operations = Value::from_iter(all_operations().map(|operation| {
        let [params, result] = operation.schemas;
        (operation.name, json!({"params": params(&mut requests), "result": result(&mut replies)}))
    }));
    let event = replies.subschema_for::<TimedEvent>();
    let status = replies.subschema_for::<ControlStatus>();
    json!({"operations": operations, "event": event, "control_status": status, "$defs": replies.definitions()})
}
