//! A JSON Schema of the sweep file for editors, generated from the axes' declarations.
//!
//! It offers keys and canonical values. The parser takes more spellings, and checks more.

use serde_json::{Map, Value, json};
use strum::VariantNames;

use super::workloads::{recorded, synthetic};
use crate::model::{Allowance, Assumptions, Axis, Domain};

fn scalar() -> Value {
    json!({"type": ["string", "number", "boolean"]})
}

fn described(help: &str) -> Value {
    json!({"type": ["string", "number", "boolean"], "description": help})
}

fn list_of(item: &Value) -> Value {
    json!({"type": "array", "items": item, "minItems": 1})
}

fn one_or_many(item: &Value) -> Value {
    json!({"anyOf": [item, list_of(item)]})
}

fn map_of(value: &Value) -> Value {
    json!({"type": "object", "additionalProperties": value})
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

fn axis(axis: &Axis) -> Value {
    let value = match axis.domain() {
        Domain::Words(words) => json!({"enum": words}),
        Domain::Count(least, most) => json!({"anyOf": [
            {"type": "integer", "minimum": least, "maximum": most},
            {"enum": ["default", "all"]},
        ]}),
        Domain::Parsed(_) | Domain::Setting(_) => scalar(),
    };
    let keyed = map_of(&one_or_many(&value));
    json!({"description": axis.help(), "anyOf": [value, list_of(&value), keyed]})
}

fn workload() -> Value {
    let built_in: Vec<_> = synthetic::built_in_names().collect();
    let (name, text) = (json!({"type": "string", "pattern": "^[A-Za-z0-9_-]+$"}), scalar());
    let command = object(json!({
        "name": name, "beside": name, "command": text, "user": text,
        "prepare": one_or_many(&text), "cleanup": one_or_many(&text),
        "metric": described("A regular expression whose first group is the operations a second"),
        "metrics": map_of(&object(json!({"match": text, "unit": text, "better": {"enum": ["higher", "lower"]}}))),
        "duration": described("How long it runs, for the plan's estimate"),
    }));
    let fio = object(json!({"name": name, "beside": name, "fio": described("A fio job file")}));
    let mut played = json!({"name": name, "beside": name, "recorded": described("A load file")});
    for option in recorded::OPTIONS {
        played[option] = one_or_many(&scalar());
    }
    let mut own = json!({
        "name": name,
        "beside": name,
        "use": {"enum": built_in},
        "pattern": {"enum": ["sequential", "random"]},
        "hot": one_or_many(&object(json!({"data": text, "requests": text}))),
    });
    for option in synthetic::OPTIONS {
        own[option] = one_or_many(&scalar());
    }
    json!({"anyOf": [{"const": "bonnie"}, {"enum": built_in}, object(own), command, fio, object(played)]})
}

pub fn generate() -> Value {
    let axes = Axis::BUILT_IN.iter().filter(|one| **one != Axis::Directory);
    let axes: Map<_, _> = axes.map(|one| (one.name().to_owned(), axis(one))).collect();
    let texts = one_or_many(&json!({"type": "string"}));
    let values = one_or_many(&scalar());
    let (count, size) = (json!({"type": "integer", "minimum": 1}), described("A size, like 512M"));
    let duration = described("A duration, like 20s");
    let paths = json!({"anyOf": [texts, map_of(&texts)]});
    let devices = object(json!({
        "disks": paths,
        "fast": paths,
        "vm": object(json!({
            "count": count, "size": size, "iops": count, "bandwidth": size, "memory": size,
            "model": {"enum": ["hdd"]}, "rpm": count, "seek": duration,
            "fast": object(json!({"count": count, "size": size, "iops": count, "bandwidth": size})),
        })),
        "loop": object(json!({
            "count": count, "size": size, "fast": object(json!({"count": count, "size": size})),
        })),
        "directory": texts,
    }));
    let scalars = |keys: [&str; 4]| -> Map<_, _> {
        keys.map(|key| (key.into(), scalar())).into_iter().collect()
    };
    let mut assume = scalars(Assumptions::OTHERS);
    assume.extend(
        Assumptions::DRIVES
            .map(|role| (role.into(), object(scalars(Assumptions::OF_A_DRIVE).into()))),
    );
    let mut sweep = object(json!({
        "name": described("Names the result folder"),
        "description": {"type": "string"},
        "seed": {"type": "integer", "minimum": 0},
        "timeout": described("The time limit of one step or workload"),
        "devices": devices,
        "matrix": object(axes.into()),
        "parameters": map_of(&json!({"anyOf": [values, map_of(&values)]})),
        "exclude": one_or_many(&map_of(&values)),
        "include": one_or_many(&map_of(&scalar())),
        "benchmark": object(json!({
            "size": size, "duration": duration, "files": count, "max_repeats": count,
            "repeats": {"anyOf": [count, {"const": "auto"}]},
            "workloads": one_or_many(&workload()),
        })),
        "goal": {"anyOf": [map_of(&json!({"type": "number", "minimum": 0})), texts]},
        "baseline": map_of(&scalar()),
        "tolerance": described("A difference that does not matter, like 3%"),
        "require": texts,
        "allow": one_or_many(&json!({"enum": Allowance::VARIANTS})),
        "assume": object(assume.into()),
        "budget": object(json!({"time": duration, "trials": count})),
        "hooks": object(json!({"before_trial": texts, "after_mount": texts, "after_trial": texts})),
    }));
    sweep["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    sweep["title"] = "raidsweep sweep file".into();
    sweep["required"] = json!(["devices"]);
    sweep
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_schema_has_the_parsers_keys() {
        let schema = super::generate();
        let keys: Vec<_> = schema["properties"].as_object().unwrap().keys().collect();
        assert_eq!(keys, crate::sweep::KEYS);
    }
}
