//! The rules for values, on the types of `values.json` and `awkward.json`.

#![allow(deprecated)]

use bindings::{awkward, core, mcpext, values};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

fn decode<T: DeserializeOwned>(text: &str) -> T {
    serde_json::from_str(text).unwrap()
}

fn encode(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap()
}

fn describe(issues: Vec<mcpext::Issue>) -> Vec<String> {
    issues.iter().map(ToString::to_string).collect()
}

#[test]
fn values_come_back_unchanged() {
    for text in [
        r#"{"id":9223372036854775807,"ratio":0.1}"#,
        r#"{"id":-9223372036854775808,"ratio":9007199254740993}"#,
        r#"{"id":1,"ratio":1,"keepDays":null,"opaque":null}"#,
        r#"{"id":0,"ratio":1.0,"dryRun":false,"opaque":[18446744073709551615]}"#,
        r#"{"id":1,"ID":2,"unknown":null}"#,
    ] {
        assert_eq!(encode(&decode::<values::Account>(text)), text);
    }
    assert_eq!(decode::<awkward::Wide>("18446744073709551615"), u64::MAX);
}

#[test]
fn every_float_comes_back_unchanged() {
    let mut bits = 2026_u64;
    for _ in 0..2000 {
        bits = bits.wrapping_mul(6364136223846793005).wrapping_add(1);
        let float = f64::from_bits(bits);
        if float.is_finite() {
            let number: mcpext::Number = decode(&encode(&float));
            assert_eq!(number.as_f64(), float);
        }
    }
    assert!(serde_json::to_string(&mcpext::Number::from(f64::NAN)).is_err());
}

#[test]
fn an_integer_may_be_written_as_a_float() {
    let account: values::Account = decode(r#"{"id":2.0,"keepDays":1e1}"#);
    assert_eq!((account.id, account.keep_days()), (2, Some(10)));
    let largest: values::Account = decode(r#"{"id":9007199254740991.0}"#);
    assert_eq!(largest.id, (1 << 53) - 1);
    let nested: awkward::Default = decode(r#"{"extra":[2.0],"new":2.0,"clone":2.0,"other":2.0}"#);
    assert_eq!(
        encode(&nested),
        r#"{"extra":[2],"new":2,"clone":2,"other":2}"#
    );
}

#[test]
fn an_integer_that_does_not_fit_is_an_error() {
    for id in [
        "9223372036854775808",
        "-9223372036854775809",
        "1e30",
        "1.5",
        "9007199254740993.0",
        "-9007199254740993.0",
    ] {
        let text = format!(r#"{{"id":{id}}}"#);
        let value: Value = decode(&text);
        let cause = serde_json::from_value::<values::Account>(value.clone()).unwrap_err();
        let issue = mcpext::Issue::from_decoding(cause, &value);
        assert_eq!(issue.path, [mcpext::Step::Key("id".into())], "{issue}");
    }
}

#[test]
fn an_absent_field_reads_as_its_default() {
    let account = values::Account::new(1);
    assert!(account.dry_run() && account.dry_run.is_none());
    assert_eq!(account.keep_days(), Some(30));
    assert_eq!(encode(&account), r#"{"id":1}"#);
    let cleared: values::Account = decode(r#"{"id":1,"keepDays":null}"#);
    assert_eq!(cleared.keep_days(), None);

    let empty = awkward::Default::default();
    assert_eq!(empty.self_(), "\"me\"");
    assert_eq!(empty.r#gen().as_i64(), Some(5_000_000_000));
    assert_eq!(empty.r#type().as_str(), "a_b");
    assert_eq!(empty.extra_2(), [1]);
    assert_eq!(empty.clone_2(), awkward::Serialize::Auto);
    assert_eq!(empty.note_id(), u64::MAX);
    let unfit = awkward::Unfit::default();
    assert_eq!(unfit.most(), i64::MAX);
    assert_eq!(unfit.floats(), [1e30.into()]);
}

#[test]
fn a_value_that_is_built_in_code_sends_its_tag() {
    let movement = values::Movement::from(values::Withdrawal::new(5));
    let text = r#"{"kind":"withdrawal","amount":5}"#;
    assert_eq!(encode(&movement), text);
    assert_eq!(decode::<values::Movement>(text), movement);
    let untagged = r#"{"amount":5}"#;
    assert_eq!(encode(&decode::<values::Deposit>(untagged)), untagged);
    let block = core::ContentBlock::from(core::TextContent::new("tea"));
    assert_eq!(json!(block), json!({"type": "text", "text": "tea"}));
}

#[test]
fn an_item_never_takes_the_place_of_an_absent_one() {
    let mut tuple: awkward::Value = decode(r#"["a",1,true]"#);
    tuple.item2 = None;
    assert!(serde_json::to_string(&tuple).is_err());
    assert!(serde_json::from_str::<awkward::Value>(r#"["a",1,true,2]"#).is_err());
}

#[test]
fn a_newer_peer_may_have_unknown_keys() {
    let settings = json!({"port": 1, "newer": true});
    let issues = awkward::validate("Settings", &settings);
    assert_eq!(describe(issues), ["newer is not allowed"]);
    assert_eq!(awkward::validate_peer("Settings", &settings), []);
    assert_eq!(
        encode(&decode::<awkward::Settings>(&encode(&settings))),
        r#"{"port":1}"#
    );
    let wrong = json!({"port": "1", "newer": true});
    assert_ne!(awkward::validate_peer("Settings", &wrong), []);
}

#[test]
fn issues_name_the_place_and_the_cause() {
    let deep = (0..1000).fold(json!([]), |inner, _| Value::Array(vec![inner]));
    for (definition, value, expected) in [
        (
            "Shard",
            json!(9007199254740992_i64),
            "it must be 9007199254740993",
        ),
        (
            "Account",
            json!({"id": 1, "tier": "gold"}),
            r#"tier must be one of "free", "paid""#,
        ),
        ("Account", json!({"ID": 1}), "id is required"),
        (
            "Acount",
            json!({}),
            r#"it cannot be checked, since there is no definition "Acount""#,
        ),
        (
            "Nested",
            deep,
            "it must not be nested more than 512 levels deep",
        ),
    ] {
        assert_eq!(describe(values::validate(definition, &value)), [expected]);
    }
    assert_eq!(values::validate("Shard", &json!(9007199254740993_i64)), []);
}

#[test]
fn a_pattern_cannot_hang() {
    let text = json!("a".repeat(64) + "!");
    assert_eq!(values::validate("Slow", &text).len(), 1);
    assert_eq!(awkward::validate("Greedy", &text).len(), 1);
}

#[test]
fn the_patterns_of_one_value_share_their_time() {
    // Each of these is far from the limit of one match, and together they would take minutes.
    let texts = (0..100_000).map(|index| format!("{}!{index}", "a".repeat(15)));
    let list = Value::from_iter(texts.clone());
    assert_eq!(awkward::validate("Lazy", &json!([list[0]])), []);
    for value in [list, texts.map(|key| (key, 0)).collect()] {
        assert_eq!(
            describe(awkward::validate("Lazy", &value)),
            ["it takes too long to match against a pattern"]
        );
    }
    assert_eq!(awkward::validate("Lazy", &json!({"a!": 0})), []);
}

#[test]
fn the_key_that_serde_json_reserves_is_refused_with_its_place() {
    let expected = ["opaque.0.$serde_json::private::RawValue is a key that serde_json reserves"];
    for key in ["$serde", r"\u0024serde"] {
        let text = format!(r#"{{"id":1,"opaque":[{{"{key}_json::private::RawValue" :"1"}}]}}"#);
        assert_eq!(describe(vec![mcpext::parse(text).unwrap_err()]), expected);
    }
    let value = json!({"id": 1, "opaque": [{"$serde_json::private::RawValue": "1"}]});
    assert_eq!(describe(values::validate("Account", &value)), expected);
    let harmless = json!(["$serde_json::private::RawValue", "\"[".repeat(300)]);
    assert_eq!(mcpext::parse(harmless.to_string()), Ok(harmless));
}

#[test]
fn a_failure_deep_in_a_value_is_found_quickly() {
    let text = format!("{}[1e30]{}", "[1.0,".repeat(60), "]".repeat(60));
    assert!(serde_json::from_str::<awkward::Chain>(&text).is_err());
}
