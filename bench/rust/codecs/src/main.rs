//! Times serde_json on our types and on typify's. It takes the folder of the official examples.
//! The benchmark adds the module `generated`, the published `schema.json`, and `codecs.rs`.

#![allow(deprecated)]

mod generated;

#[allow(warnings)]
mod peer {
    typify::import_types!("schema.json");
}

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::{env, error::Error, fs, hint::black_box, path::Path, time::Instant};

type Codec = fn(&str) -> serde_json::Result<String>;

/// Each definition that has examples, with our codec and the peer's.
const CODECS: &[(&str, [Codec; 2])] = &include!("codecs.rs");

fn round_trip<T: Serialize + DeserializeOwned>(text: &str) -> serde_json::Result<String> {
    serde_json::to_string(&serde_json::from_str::<T>(text)?)
}

/// The quickest of many alternating rounds, in microseconds for one text.
fn time(cases: &[(String, [Codec; 2])]) -> serde_json::Result<[f64; 2]> {
    let mut best = [f64::INFINITY; 2];
    for side in [0, 1].repeat(200) {
        let start = Instant::now();
        for (text, codecs) in cases {
            black_box(codecs[side](text)?);
        }
        best[side] = best[side].min(start.elapsed().as_secs_f64() * 1e6 / cases.len() as f64);
    }
    Ok(best)
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args().nth(1).ok_or("name the folder of examples")?;
    let (mut examples, mut lists, mut tools) = (Vec::new(), Vec::new(), Vec::new());
    for (name, codecs) in CODECS {
        for file in fs::read_dir(Path::new(&folder).join(name))? {
            let value: Value = serde_json::from_slice(&fs::read(file?.path())?)?;
            // One example lacks the cache hints that its result kind requires.
            if !generated::core::validate(name, &value).is_empty() {
                continue;
            }
            examples.push((value.to_string(), *codecs));
            match *name {
                "Tool" => tools.push(value),
                "ListToolsResult" => lists.push((value, *codecs)),
                _ => {}
            }
        }
    }
    let (mut list, codecs) = lists.pop().ok_or("there is no list of tools")?;
    list["tools"] = tools.iter().cycle().take(1000).cloned().collect();
    let times = json!({
        "the official examples": time(&examples)?,
        "a list of 1,000 tools": time(&[(list.to_string(), codecs)])?,
    });
    println!("{times}");
    Ok(())
}
